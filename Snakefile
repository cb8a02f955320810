# snakemake --configfile CONFIG --directory DIR is the same as phoneloop run CONFIG --out DIR.
from snakemake.utils import min_version

min_version("9.10")


include: "workflow/rules/common.smk"
include: "workflow/rules/cluster.smk"
include: "workflow/rules/pipeline.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/ivector.smk"
include: "workflow/rules/backend.smk"
include: "workflow/rules/non_native.smk"
include: "workflow/rules/sweep.smk" if plan.runs else "workflow/rules/results.smk"


onsuccess:
    note_finished(plan)
    submissions.ids.clear()


rule all:
    default_target: True
    input:
        plan.targets,
