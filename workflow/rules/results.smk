# The files that users see.


if plan.model:

    rule model:
        """The fitted pipeline: all that identify and transcribe need."""
        input:
            settings=STEP.format(step=plan.model.id),
            learnt=ancient(learnt_files(plan.model)),
        output:
            plan.model.outputs,
        log:
            "logs/model.log",
        localrule: True
        conda:
            KALDI
        resources:
            mem_mb=sized(500),
            runtime=sized(3),
        shell:
            JOB


rule report:
    """The tables in results/, and the page."""
    input:
        settings=STEP.format(step=plan.report.id),
        results=ancient(plan.report.results),
    output:
        plan.report.outputs,
    log:
        "logs/report.log",
    conda:
        KALDI
    resources:
        mem_mb=sized(1500, 4),
        runtime=sized(5, 0.02),
    shell:
        JOB
