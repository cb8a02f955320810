# How jobs are grouped for a cluster, and what becomes of them when a run is stopped.

import atexit
import math

from snakemake.jobs import GroupJob
from snakemake.utils import available_cpu_count

from phoneloop.experiment.cluster import Submissions
from phoneloop.experiment.start import hold_for_jobs
from phoneloop.steps.accuracy import Accuracy
from phoneloop.steps.recognizer import FitRecognizer

# A local run has all cores by default. A cluster's jobs are not bound by this machine's.
if workflow.resource_settings.cores is None and workflow.resource_settings.nodes is None:
    workflow.resource_settings.cores = available_cpu_count()
    workflow.register_resource("_cores", available_cpu_count())

trainings = list(plan.find(FitRecognizer))
is_projected = any(training.basis for training in trainings)
training_of = {shard: one for one in trainings for copy in one.copies for shard in copy.shards}
held_out = {shard for one in plan.find(Accuracy) for shard in one.features.shards}


def shard_group(name):
    """A shard's stages are one job, unless a training has to come between them.

    A recognizer's MFCCs are made in the job that first needs them, whatever their shards.
    """

    def group(wildcards):
        if name == "embed" and isinstance(step(wildcards), IVector):
            return name
        if not trainings or name in ("decode", "diversity"):
            return "shard"
        if is_projected:
            return name
        if name in ("speech", "features") and wildcards.shard in training_of:
            return "mono"
        if name in ("speech", "features") and wildcards.shard in held_out:
            return "accuracy"
        return "audio"

    return group


# Snakemake would give a group a core for each of its members that could run at the same time.
resource_scopes:
    share="local",


workflow.register_resource("share", 100)


def share(wildcards):
    """The percentage of its group's job that a member takes: all, or one of mono's threads."""
    if workflow.is_main_process and workflow.local_exec:
        return 0
    training = training_of.get(wildcards.get("shard"))
    if training and shard_group(step(wildcards).rule)(wildcards) == "mono":
        return math.ceil(100 / training_threads(training))
    return 100


def training_threads(training):
    return min(training.part_count, 16)


def log_members_errors(group, msg=None, **details):
    """Snakemake's own method drops `msg`, which is all that the scheduler said."""
    for member in group.jobs:
        member.log_error(msg, **details)


GroupJob.log_error = log_members_errors
submissions = Submissions(Path.cwd())
if workflow.is_main_process:
    logger.addHandler(submissions)


onstart:
    if workflow.non_local_exec:
        hold_for_jobs(Path.cwd())
        cancel_command = getattr(workflow.executor_settings, "cancel_cmd", None)
        atexit.register(submissions.cancel, cancel_command)
