# The pipeline's costly stages, a shard at a time.


rule speech:
    """Where each utterance's speech is, or why it is unusable."""
    input:
        settings=ancient(STEP),
        audio=ancient(LISTING),
    output:
        segments="work/cache/speech/{step}/{shard}.store",
        index="work/cache/speech/{step}/{shard}.json",
    log:
        "logs/speech/{step}-{shard}.log",
    group:
        shard_group("speech")
    conda:
        KALDI
    resources:
        share=share,
        mem_mb=sized(1000),
        runtime=sized(3, 1),
    shell:
        JOB


rule features:
    """A front end's features."""
    input:
        settings=ancient(STEP),
        audio=ancient(LISTING),
        earlier=on_shard(lambda stage: [stage]),
    output:
        "work/cache/features/{step}/{shard}.store",
    log:
        "logs/features/{step}-{shard}.log",
    group:
        shard_group("features")
    conda:
        KALDI
    resources:
        share=share,
        mem_mb=sized(1000),
        runtime=sized(3, 2),
    shell:
        JOB


# A pretrained encoder's pass, for all its users.
use rule features as encode with:
    output:
        "work/cache/encode/{step}/{shard}.store",
    log:
        "logs/encode/{step}-{shard}.log",
    group:
        shard_group("encode")
    resources:
        share=share,
        mem_mb=encoder_memory,
        runtime=encoder_minutes,
        gpu=gpus,


# A neural recognizer's network, on an encoder's frames.
use rule features as bottleneck with:
    output:
        "work/cache/bottleneck/{step}/{shard}.store",
    log:
        "logs/bottleneck/{step}-{shard}.log",
    group:
        shard_group("bottleneck")


# One pass of a system: transforms, best paths and n-gram counts.
use rule features as decode with:
    output:
        "work/cache/decode/{step}/{shard}.store",
    log:
        "logs/decode/{step}-{shard}.log",
    group:
        shard_group("decode")
    resources:
        share=share,
        mem_mb=sized(1000, 100),
        runtime=sized(2, 2),


# An embedder's vectors.
use rule features as embed with:
    output:
        "work/cache/embed/{step}/{shard}.store",
    log:
        "logs/embed/{step}-{shard}.log",
    group:
        shard_group("embed")
    resources:
        share=share,
        mem_mb=embedder_memory,
        runtime=sized(3, 5),


rule label:
    """All of a trained model's pipeline at once, on a shard of an archive."""
    input:
        settings=ancient(STEP),
        audio=ancient(LISTING),
    output:
        index="work/cache/label/{step}/{shard}.json",
    log:
        "logs/label/{step}-{shard}.log",
    conda:
        KALDI
    resources:
        mem_mb=encoder_memory,
        runtime=encoder_minutes,
        gpu=gpus,
    shell:
        JOB


rule survey:
    """What was left out, and a digest of the rest. It stops the run if too much is unusable."""
    input:
        settings=ancient(STEP),
        sets=of_step(lambda survey: survey.sets.file),
        indexes=of_step(lambda survey: survey.indexes),
    output:
        "work/cache/survey/{step}/survey.json",
    log:
        "logs/survey/{step}.log",
    localrule: True
    conda:
        KALDI
    resources:
        mem_mb=sized(500, 1),
        runtime=sized(3, 0.01),
    shell:
        JOB
