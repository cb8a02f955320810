# A UBM and an i-vector extractor. Each round has a job for each part of the speech, and one update.

from phoneloop.steps.ivector import FEATURES, POSTERIORS, STATISTICS


wildcard_constraints:
    part=r"\d+",
    round=r"[1-9]\d*",


rule ubm:
    """A diagonal UBM from a sample of the frames, and a random extractor to start from."""
    input:
        settings=ancient(STEP),
        listed=of_step(lambda extractor: extractor.keys.file),
        features=of_step(lambda extractor: extractor.features.files),
    output:
        multiext("work/cache/extractor/{step}/", "final.dubm", "0.ie"),
    log:
        "logs/ubm/{step}.log",
    group:
        extractor_group
    conda:
        KALDI
    resources:
        mem_mb=extractor_memory,
        runtime=sized(10, 0.1),
    shell:
        JOB


rule posteriors:
    """A part's features, and each frame's posteriors for the UBM's Gaussians."""
    input:
        settings=ancient(STEP),
        ubm=of_step(lambda extractor: extractor.ubm),
        listed=of_step(lambda extractor: extractor.keys.file),
        features=of_step(lambda extractor: extractor.features.files),
    output:
        features=temp(FEATURES),
        posteriors=temp(POSTERIORS),
    log:
        "logs/posteriors/{step}-{part}.log",
    group:
        extractor_group
    conda:
        KALDI
    resources:
        mem_mb=sized(1000),
        runtime=part_minutes,
    shell:
        JOB


rule statistics:
    """The E step, on a part."""
    input:
        settings=ancient(STEP),
        extractor=ancient(last_extractor),
        features=ancient(FEATURES),
        posteriors=ancient(POSTERIORS),
    output:
        temp(STATISTICS),
    log:
        "logs/statistics/{step}-{part}-{round}.log",
    group:
        extractor_group
    conda:
        KALDI
    resources:
        mem_mb=extractor_memory,
        runtime=part_minutes,
    shell:
        JOB


rule extractor:
    """The M step, from all the parts' statistics."""
    input:
        settings=ancient(STEP),
        extractor=ancient(last_extractor),
        statistics=ancient(lambda wildcards: step(wildcards).statistics(int(wildcards.round))),
    output:
        "work/cache/extractor/{step}/{round}.ie",
    log:
        "logs/extractor/{step}-{round}.log",
    group:
        extractor_group
    conda:
        KALDI
    resources:
        mem_mb=extractor_memory,
        runtime=sized(10, 0.2),
    shell:
        JOB
