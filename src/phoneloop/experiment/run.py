"""`phoneloop run`, as a function."""

import os
import pickle
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.experiment import history, launch
from phoneloop.experiment.config import Config
from phoneloop.experiment.project import PROJECT
from phoneloop.experiment.reasons import explain
from phoneloop.experiment.start import PLAN, start
from phoneloop.files import write_bytes
from phoneloop.kaldi.programs import BY_CONDA
from phoneloop.steps.job import DAMAGED

LOG = "logs/snakemake.log"
MOST_SHARDS_AT_ONCE = 100  # on a cluster, where the cores of this machine say nothing
DRAWINGS = {"--dag", "--rulegraph", "--filegraph", "--d3dag", "--summary", "--list-rules"}


def run(
    config: Config,
    out: Path,
    cores: int,
    profile: str | None = None,
    extra: Sequence[str] = (),
    on_planned: Callable[[], None] = lambda: None,
) -> bool:
    """The caller holds the folder's lock. Returns whether the run got as far as its report."""
    options, at_once = _options(cores, profile, extra)
    for after_damage in (False, True):
        plan = start(config, out, at_once, deep=after_damage)
        on_planned()
        try:
            submits = _submits(profile, extra)
            events = launch.snakemake(out, Path(PLAN), options, out / LOG, submits=submits)
            with closing(events):
                launch.show_progress(events)
            break
        except PhoneloopError as error:
            if after_damage or DAMAGED not in str(error):
                raise
    _, last = plan.published[-1]
    return last.is_current(out)


def preview(
    config: Config, out: Path, cores: int, profile: str | None = None, extra: Sequence[str] = ()
) -> str:
    """What would run, and why. Nothing is decoded, and no result changes."""
    (options, at_once), draws = _options(cores, profile, extra), not DRAWINGS.isdisjoint(extra)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        out = out if (out / "work").is_dir() else scratch
        plan = start(config, out, at_once, dry_run=True)
        write_bytes(scratch / PLAN, pickle.dumps(plan))
        options += [] if draws else ["--dry-run"]
        events = list(launch.snakemake(out, scratch / PLAN, options, scratch / LOG, draws))
        jobs: dict[str, int] = next((e["stats"] for e in events if e["event"] == "run_info"), {})
        return "" if draws else explain(jobs, plan, history.read(out / history.FINISHED)) + "\n"


def _options(cores: int, profile: str | None, extra: Sequence[str]) -> tuple[list[str], int]:
    """For Snakemake, and the number of jobs that can run at once."""
    if {"conda", "--use-conda", "--sdm=conda"} & {*extra}:
        os.environ[BY_CONDA] = "1"
    if not _submits(profile, extra):
        return ["--cores", str(cores), *extra], cores
    options = ["--local-cores", str(cores), *extra]
    if profile:
        folders = Path(profile).absolute(), PROJECT / "workflow/profiles" / profile
        options = ["--profile", str(next(filter(Path.is_dir, folders), profile)), *options]
    return options, MOST_SHARDS_AT_ONCE


def _submits(profile: str | None, extra: Sequence[str]) -> bool:
    """Whether jobs may go to a cluster."""
    named = {option.partition("=")[0] for option in extra}
    return bool(profile or named & {"--executor", "-e", "--profile"})
