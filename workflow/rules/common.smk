# The plan, and what all rules share.
#
# The wildcard `step` names a stage or a step of the plan, and ends in its key: a digest of its
# settings, code, libraries and inputs. A file that exists is so up to date, and inputs are `ancient`.

import os
import pickle
import shlex
import sys
from pathlib import Path

from phoneloop.experiment.history import note_finished
from phoneloop.experiment.plan import Plan
from phoneloop.experiment.project import PROJECT
from phoneloop.experiment.start import PLAN, STEP, start_here
from phoneloop.kaldi.programs import BY_CONDA
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.ivector import IVector
from phoneloop.pipeline.stored import LISTING, Stored, learnt_files
from phoneloop.steps.ivector import FitExtractor


def literal(path):
    """So that braces in it are not taken for wildcards."""
    return path.replace("{", "{{").replace("}", "}}")


KALDI = lambda _: literal(f"{PROJECT}/workflow/envs/kaldi.yaml")
JOB = literal(shlex.quote(sys.executable)) + (
    " -P -m phoneloop.steps.job {input.settings} --threads {threads}"
    " --input {input} --output {output} > {log} 2>&1"
)

if not config:

    workdir: "runs/demo"


wildcard_constraints:
    step="[^/]+",
    shard="[0-9a-f]{16}",


def load_plan() -> Plan:
    """`phoneloop run` brings a plan, and a cluster's jobs read it. Plain Snakemake makes it."""
    if "plan" in config or not workflow.is_main_process:
        return pickle.loads(Path(config.get("plan", PLAN)).read_bytes())
    if "conda" in map(str, workflow.deployment_settings.deployment_method):
        os.environ[BY_CONDA] = "1"
    return start_here(
        workflow.overwrite_configfiles,
        workflow.config_settings.config,
        workflow.resource_settings.cores,
        workflow.output_settings.dryrun,
    )


plan = load_plan()


def step(wildcards):
    return plan.nodes[wildcards.step]


def of_step(files):
    """An input: a function of the step that the wildcard names."""
    return ancient(lambda wildcards: files(step(wildcards)))


def on_shard(stages):
    """An input: what it takes to apply some of the step's stages to the job's shard."""
    return ancient(
        lambda w: [
            file
            for stage in stages(step(w))
            for file in Stored(stage, (w.shard,), fresh=stage is step(w)).files
        ]
    )


def sized(base, per_hour=0):
    """A resource that grows with the hours of audio in a job, and doubles with each retry."""

    def resource(wildcards, attempt):
        shard = wildcards.get("shard")
        owner = step(wildcards) if wildcards.get("step") else plan.report
        hours = plan.shard_hours[shard] if shard else owner.hours
        return int((base + per_hour * hours) * 2 ** (attempt - 1))

    return resource


def encoder_memory(wildcards, attempt):
    encoders = step(wildcards).find(Encoder)
    needed = max((encoder.weights.memory_mb(encoder.device) for encoder in encoders), default=0)
    return sized(1000 + needed, 100)(wildcards, attempt)


def encoder_minutes(wildcards, attempt):
    encoders = step(wildcards).find(Encoder)
    needed = max(
        (encoder.weights.cpu_seconds(3600, encoder.device) / 60 for encoder in encoders), default=0
    )
    return sized(5, 8 + needed)(wildcards, attempt)


def embedder_memory(wildcards, attempt):
    extractors = plan.find(FitExtractor) if isinstance(step(wildcards), IVector) else ()
    return sized(next((one.memory_mb for one in extractors), 1000), 100)(wildcards, attempt)


def gpus(wildcards):
    return int(any(encoder.device == "cuda" for encoder in step(wildcards).find(Encoder)))


def extractor_group(wildcards):
    """With one part, a cluster runs all the rounds as one job."""
    return "extractor" if step(wildcards).parts == 1 else None


def extractor_memory(wildcards, attempt):
    return sized(step(wildcards).memory_mb)(wildcards, attempt)


def part_minutes(wildcards, attempt):
    return sized(5, 2 / step(wildcards).parts)(wildcards, attempt)


def last_extractor(wildcards):
    return step(wildcards).model(int(wildcards.round) - 1)
