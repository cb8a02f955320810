rule correspondence:
    """The phone of each source language that stands for each target phone."""
    input:
        settings=ancient(STEP),
        recognizers=of_step(learnt_files),
    output:
        "work/cache/correspondence/{step}/pairs.json",
    log:
        "logs/correspondence/{step}.log",
    localrule: True
    conda:
        KALDI
    resources:
        mem_mb=sized(1000),
        runtime=sized(3),
    shell:
        JOB


rule transcribe:
    """A shard's phones by each of the seven systems, for each insertion penalty."""
    input:
        settings=ancient(STEP),
        earlier=on_shard(lambda transcribe: [transcribe.transcriber]),
    output:
        "work/cache/transcribe/{step}/{shard}.store",
    log:
        "logs/transcribe/{step}-{shard}.log",
    conda:
        KALDI
    resources:
        mem_mb=sized(1500),
        runtime=sized(3, 5),
    shell:
        JOB


rule phones:
    """Choose each system's penalty on the dev speakers, and score the others."""
    input:
        settings=ancient(STEP),
        hypotheses=of_step(lambda phones: phones.transcribed.stores),
        recognizers=of_step(learnt_files),
    output:
        multiext("work/cache/phones/{step}/", "penalties.json", "tables.json"),
    log:
        "logs/phones/{step}.log",
    conda:
        KALDI
    resources:
        mem_mb=sized(1000, 20),
        runtime=sized(3, 0.5),
    shell:
        JOB
