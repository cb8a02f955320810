# The files that users see of a sweep: each run's in runs/NAME, and one table.


wildcard_constraints:
    run="runs/[^/]+",


IN_RUN = JOB.replace("--threads", "--folder {wildcards.run} --threads")
run_of = lambda wildcards: plan.runs[Path(wildcards.run)]


rule model:
    """A run's fitted pipeline."""
    input:
        settings=lambda w: f"{w.run}/{STEP.format(step=run_of(w).model.id)}",
        learnt=ancient(lambda w: learnt_files(run_of(w).model)),
    output:
        "{run}/model/model.json",
    log:
        "logs/{run}/model.log",
    localrule: True
    conda:
        KALDI
    resources:
        mem_mb=sized(500),
        runtime=sized(3),
    shell:
        IN_RUN


rule report:
    """A run's tables, and its page."""
    input:
        settings=lambda w: f"{w.run}/{STEP.format(step=run_of(w).report.id)}",
        results=ancient(lambda w: run_of(w).report.results),
    output:
        expand("{{run}}/{name}", name=plan.report.outputs),
    log:
        "logs/{run}/report.log",
    conda:
        KALDI
    resources:
        mem_mb=sized(1500, 4),
        runtime=sized(5, 0.02),
    shell:
        IN_RUN


rule compare:
    """The runs side by side, with paired intervals."""
    input:
        settings=STEP.format(step=plan.comparison.id),
        results=ancient([f"{run}/results/record.json" for run in plan.runs]),
    output:
        plan.comparison.outputs,
    log:
        "logs/compare.log",
    conda:
        KALDI
    resources:
        mem_mb=sized(1500, 4),
        runtime=sized(5, 0.02),
    shell:
        JOB
