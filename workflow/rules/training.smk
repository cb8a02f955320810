# A new recognizer. `mono` and `sat` run all their rounds, with a thread for each part of the speech.


rule projection:
    """The principal axes of an encoder's frames."""
    input:
        settings=ancient(STEP),
        encoded=of_step(lambda projection: projection.encoded.files),
    output:
        "work/cache/projection/{step}/projection.npy",
    log:
        "logs/projection/{step}.log",
    conda:
        KALDI
    resources:
        mem_mb=sized(1000),
        runtime=sized(5),
    shell:
        JOB


rule network:
    """The network of the neural recognizers, on another recognizer's alignments."""
    input:
        settings=ancient(STEP),
        speech=of_step(lambda network: network.files),
    output:
        "work/cache/network/{step}/network.npz",
    log:
        "logs/network/{step}.log",
    conda:
        KALDI
    threads: lambda wildcards: 1 if step(wildcards).hours < 3 else 4
    resources:
        mem_mb=sized(3000, 20),
        runtime=sized(10, 5),
    shell:
        JOB


rule lang:
    """Pronunciations, the lexicon transducer and the flat model."""
    input:
        settings=ancient(STEP),
        transcripts=of_step(lambda training: training.transcripts.file),
    output:
        multiext("work/cache/training/{step}/", "phones.txt", "tree", "L.fst", "flat.mdl"),
        multiext("work/cache/training/{step}/", "words.json", "missing.json"),
    log:
        "logs/lang/{step}.log",
    group:
        "mono"
    conda:
        KALDI
    resources:
        share=share,
        mem_mb=sized(1000, 5),
        runtime=sized(5, 0.1),
    shell:
        JOB


rule mono:
    """Align, accumulate and update, from a flat start."""
    input:
        settings=ancient(STEP),
        lang=ancient(rules.lang.output),
        parts=of_step(lambda training: training.parts.file),
        features=of_step(lambda training: [f for copy in training.copies for f in copy.files]),
    output:
        multiext("work/cache/training/{step}/", "final.mdl", "recognizer.json", "mono.json"),
    log:
        "logs/mono/{step}.log",
    group:
        "mono"
    conda:
        KALDI
    threads: lambda wildcards: training_threads(step(wildcards))
    resources:
        mem_mb=sized(2000, 100),
        runtime=sized(15, 10),
    shell:
        JOB


# Speaker-adaptive training, and the alignment model for its first pass.
use rule mono as sat with:
    input:
        settings=ancient(STEP),
        model=ancient(rules.mono.output),
        lang=ancient(rules.lang.output),
        parts=of_step(lambda training: training.parts.file),
        features=of_step(lambda training: [f for copy in training.copies for f in copy.files]),
    output:
        multiext("work/cache/training/{step}/", "sat.mdl", "sat.alimdl", "sat.json"),
    log:
        "logs/sat/{step}.log",
    group:
        "sat"


rule accuracy:
    """A new recognizer's phone accuracy on held-out speakers."""
    input:
        settings=ancient(STEP),
        recognizer=of_step(lambda accuracy: accuracy.training.recognizer.paths),
        features=of_step(lambda accuracy: accuracy.files),
    output:
        multiext("work/cache/accuracy/{step}/", "accuracy.json", "notes.json"),
    log:
        "logs/accuracy/{step}.log",
    group:
        "accuracy"
    conda:
        KALDI
    resources:
        mem_mb=sized(1500, 100),
        runtime=sized(5, 2),
    shell:
        JOB
