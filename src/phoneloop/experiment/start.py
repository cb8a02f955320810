"""Starting a run: take the folder, plan, and put the plan where the rules and jobs find it."""

import atexit
import json
import os
import pickle
import shutil
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from phoneloop.errors import PhoneloopError
from phoneloop.experiment import history
from phoneloop.experiment.cluster import PATIENCE, QUEUED, cancel_queued
from phoneloop.experiment.config import Config
from phoneloop.experiment.config_file import read_config
from phoneloop.experiment.data import Data, load_data
from phoneloop.experiment.inspection import Inspector
from phoneloop.experiment.plan import Plan, make_plan
from phoneloop.experiment.plan_sweep import plan_sweep
from phoneloop.experiment.shards import Shards
from phoneloop.files import write_bytes
from phoneloop.pipeline.graph import CACHE, Node
from phoneloop.pipeline.stored import LISTING, Stored, store_of
from phoneloop.steps import publishing
from phoneloop.steps.cache import Cache
from phoneloop.steps.step import Listing

PLAN = "work/plan.pickle"
STEP = "work/steps/{step}.pickle"  # a job's settings
HEADERS = "work/headers.json"
JOBS_LOCK = "work/jobs.lock"  # Snakemake holds it, as it outlives a killed command to cancel jobs
NOTED = 5  # of the check's warnings, beside the results


@contextmanager
def lock(out: Path) -> Iterator[None]:
    """Hold the folder until the block or this process ends, however it ends."""
    with _held(out, "work/run.lock", 1):
        if (out / QUEUED).exists():
            print("Waiting for the last run's jobs to be cancelled.", file=sys.stderr)
        with _held(out, JOBS_LOCK, 2 * PATIENCE):
            cancel_queued(out)
        yield


def hold_for_jobs(out: Path) -> None:
    """Keep the next run waiting until this process ends."""
    held = ExitStack()
    held.enter_context(_held(out, JOBS_LOCK, 1))
    atexit.register(held.close)


@contextmanager
def _held(out: Path, name: str, seconds: float) -> Iterator[None]:
    path = out / name
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with warnings.catch_warnings(action="ignore"):  # that the file system has no flock
            held = FileLock(path).acquire(timeout=seconds)
    except Timeout:
        raise PhoneloopError(
            f"{out} is in use by another run. Wait for it to end, or choose another folder."
        ) from None
    with held:
        try:
            yield
        finally:
            path.unlink(missing_ok=True)  # with no flock, a copy of it would pass for a lock


def start(config: Config, out: Path, cores: int, dry_run: bool = False, deep: bool = False) -> Plan:
    """Unless this is a dry run, the caller holds the folder's lock. `deep` reads all the cache."""
    _refuse_other_kind(config, out)
    data = {name: _load(own, out, dry_run) for name, own in (config.runs or {"": config}).items()}
    cache = Cache(out, Path(config.cache) if config.cache else None)
    if (out / CACHE).is_symlink():  # all of a shared cache, in a run of format 1
        (out / CACHE).unlink()
    damaged = set() if dry_run else set(cache.drop_damaged(deep))
    items = (item for own in data.values() for item in chain(*own.sets().values()))
    shards = Shards(cache, items, config.shard_hours, cores, history.last_shards(out))
    plan: Plan
    if config.runs:
        plan = plan_sweep(config.runs, data, shards)
    else:
        plan = make_plan(config, data[""], shards)
    for folder, step in plan.published:
        publishing.refuse_foreign(out / folder, step.outputs)
    plan.repairs = sorted(damaged & _stores(plan))
    if not dry_run:
        shards.save()
        history.note_planned(plan, cache)
        for folder in (Path(), *plan.runs):
            for stage in (out / folder).glob("work/.partial-*/"):  # of a run that was killed
                shutil.rmtree(stage, ignore_errors=True)
    for node in plan.nodes.values():
        cache.link_folder(node.path(""))
    _write_inputs(plan, shards, cache, dry_run)
    return plan


def start_here(
    files: Sequence[str], overrides: Mapping[str, Any], cores: int | None, dry_run: bool
) -> Plan:
    """For plain Snakemake, in its working folder. With no configuration, that is the demo."""
    try:
        if len(files) > 1:
            raise PhoneloopError("Give one configuration file.")
        if not dry_run:
            held = ExitStack()
            held.enter_context(lock(Path.cwd()))
            atexit.register(held.close)
        if not files:
            from phoneloop.experiment.demo import write_demo

            files = [str(write_demo(Path.cwd()))]
        config = read_config(Path(files[0]), overrides)
        return start(config, Path.cwd(), cores or os.cpu_count() or 1, dry_run)
    except PhoneloopError as error:
        raise SystemExit(f"Error: {error}") from None


def _load(config: Config, out: Path, dry_run: bool) -> Data:
    inspector = Inspector(out / HEADERS, estimate=dry_run)
    data = load_data(config, inspector)
    inspector.refuse_errors()
    data.notes += inspector.warnings[:NOTED]
    if not dry_run:
        inspector.save()
    return data


def _refuse_other_kind(config: Config, out: Path) -> None:
    """A run replaces the folder's results, which must not be those of another job."""
    written = {*publishing.written_by(out, "report"), *publishing.written_by(out, "model")}
    if written if config.runs else publishing.written_by(out, "compare"):
        what = "a single run, and this is a sweep" if config.runs else "a sweep"
        raise PhoneloopError(f"{out} holds {what}. Choose another folder.")
    kinds = {
        "results/labels.tsv": ("an archive's labels", config.label),
        "results/metrics.tsv": ("a trained model and its scores", config.train),
        "model/model.json": ("a trained model", not config.label),
    }
    for name, (what, is_kept) in kinds.items():
        if name in written and (out / name).exists() and not is_kept:
            raise PhoneloopError(
                f"{out} holds {what}, which this run would delete. Choose another folder."
            )


def _stores(plan: Plan) -> set[str]:
    return {
        store_of(node, shard)
        for stored in plan.find(Stored)
        for node in stored.find(Node)
        for shard in stored.shards
        if node.rule
    }


def _write_inputs(plan: Plan, shards: Shards, cache: Cache, dry_run: bool) -> None:
    """A dry run adds what Snakemake must see, and changes nothing that a running job may read."""
    files = {listing.file: _json(listing.rows) for listing in plan.find(Listing)}
    files |= {LISTING.format(shard=name): _json(shards.members(name)) for name in shards.used}
    for name, node in plan.nodes.items():
        files[STEP.format(step=name)] = pickle.dumps((node, cache.shared))
    if not dry_run:
        files[PLAN] = pickle.dumps(plan)
    for name, content in files.items():
        if not dry_run or not (cache.run / name).exists():
            write_bytes(cache.run / name, content)
    # The published files have no key in their names, so it takes a changed input to renew them.
    for folder, step in plan.published:
        name = STEP.format(step=step.id)
        own = cache.run / folder / name
        if step.is_current(cache.run / folder):
            write_bytes(own, files[name])
            os.utime(own, (1, 1))
        else:
            write_bytes(own, files[name] + os.urandom(8))


def _json(value: object) -> bytes:
    return json.dumps(value).encode()
