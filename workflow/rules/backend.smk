rule backend:
    """A system's classifier, and its margins on speech that it has not seen."""
    input:
        settings=ancient(STEP),
        trials=of_step(lambda backend: backend.trials.file),
        embeddings=of_step(lambda b: [f for copy in b.copies + b.by_fold for f in copy.files]),
        surveyed=of_step(
            lambda backend: [] if Path(backend.margins).exists() else plan.report.survey.found
        ),
    output:
        multiext("work/cache/backend/{step}/", "classifier.npz", "margins.npz", "telling.json"),
    log:
        "logs/backend/{step}.log",
    conda:
        KALDI
    resources:
        mem_mb=sized(2000, 8),
        runtime=sized(5, 0.1),
    shell:
        JOB


rule fuse:
    """Calibrate margins as log-likelihood ratios, and fuse them (Eq. 5)."""
    input:
        settings=ancient(STEP),
        margins=of_step(lambda fuse: [backend.margins for backend in fuse.backends]),
    output:
        multiext("work/cache/fuse/{step}/", "scores.npz", "calibration.json"),
    log:
        "logs/fuse/{step}.log",
    conda:
        KALDI
    resources:
        mem_mb=sized(1000, 4),
        runtime=sized(3, 0.02),
    shell:
        JOB


rule diversity:
    """Eq. 9 for each pair of a recognizer's systems, on each utterance of a shard."""
    input:
        settings=ancient(STEP),
        decoded=on_shard(lambda diversity: diversity.passes),
    output:
        "work/cache/diversity/{step}/{shard}.json",
    log:
        "logs/diversity/{step}-{shard}.log",
    group:
        shard_group("diversity")
    conda:
        KALDI
    resources:
        share=share,
        mem_mb=sized(1000),
        runtime=sized(2, 0.5),
    shell:
        JOB


rule outside:
    """A lab's own scores, embeddings or phones, checked and filed by their audio."""
    input:
        settings=ancient(STEP),
        utterances=of_step(lambda outside: outside.utterances.file),
    output:
        multiext("work/cache/outside/{step}/", "entries.store", "phones.json"),
    log:
        "logs/outside/{step}.log",
    priority: 1  # so that a fault in the files stops the run at once
    conda:
        KALDI
    resources:
        mem_mb=sized(1500, 4),
        runtime=sized(5, 0.05),
    shell:
        JOB
