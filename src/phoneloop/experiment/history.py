"""What a run has planned and finished: to explain a rerun, to read results, and to prune."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phoneloop.files import digest, read_json, write_json
from phoneloop.model.folder import to_json
from phoneloop.pipeline.graph import CACHE, EARLIER, Learnt, Node
from phoneloop.pipeline.ngram_vector import NgramVector
from phoneloop.pipeline.stage import FrontEnd, Stage
from phoneloop.pipeline.stored import Stored
from phoneloop.steps.cache import Cache
from phoneloop.steps.step import Listing

if TYPE_CHECKING:
    from phoneloop.experiment.plan import Plan

FORMAT = 2
PLANNED, FINISHED = "work/planned.json", "work/finished.json"


def read(path: Path) -> dict[str, Any]:
    """Nothing, if it is missing, damaged or of another format."""
    with suppress(OSError, ValueError, AttributeError):
        if (found := read_json(path)).get("format") == FORMAT:
            return found
    return {}


def last_shards(out: Path) -> list[str]:
    return read(out / PLANNED).get("shards", [])


def note_planned(plan: "Plan", cache: Cache) -> None:
    """In the run's folder, and in a shared cache, which so knows who needs what."""
    planned = {
        "format": FORMAT,
        "run": str(cache.run.absolute()),
        "cache": cache.shared and str(cache.shared),
        "steps": [*plan.nodes, *(listing.key for listing in plan.find(Listing))],
        "shards": list(plan.shard_hours),
    }
    write_json(cache.run / PLANNED, planned)
    if cache.shared:
        write_json(cache.shared / "runs" / f"{digest(planned['run'])}.json", planned)


def note_finished(plan: "Plan", folder: Path = Path()) -> None:
    """In the working folder, or one under it."""
    finished = {
        "format": FORMAT,
        "steps": [[node.rule, node.name, causes_of(node)] for node in plan.nodes.values()],
        "shards": list(plan.shard_hours),
        "data": plan.report.survey.sets.file,
        "systems": {
            step.member: _system(step.embedder.decode, step.copies[0].shards)
            for step in plan.report.fitted.backends
            if isinstance(step.embedder, NgramVector)
        },
    }
    write_json(folder / FINISHED, finished, indent=None)
    for inner, run in plan.runs.items():
        for shared in (CACHE, "work/lists"):  # so that each of a sweep's runs opens as any other
            with suppress(FileExistsError):
                (inner / shared).symlink_to(os.path.relpath(shared, (inner / shared).parent))
        note_finished(run, inner)


def causes_of(node: Node) -> dict[str, str]:
    """A digest for each of its causes, and of those of the unstored stages that its jobs run."""
    found: dict[str, list[Any]] = defaultdict(list)
    pending = [node]
    while pending:
        own = pending.pop()
        if isinstance(own, Listing | Learnt):
            found["its data" if isinstance(own, Listing) else EARLIER].append(own.key)
            continue
        for name, value in own.causes.items():
            found[name.rpartition(".")[2]].append(value)
        pending += (before for before in own.inputs(keyed=True) if not before.rule)
    return {name: digest(values) for name, values in found.items()}


def _system(decode: Stage, shards: tuple[str, ...]) -> dict[str, Any]:
    features = [path for own in decode.find(FrontEnd)[-1:] for path in Stored(own, shards).stores]
    return {
        "stages": to_json(decode),
        "decoded": Stored(decode, shards).stores,
        "features": features,
    }
