"""From a configuration to the plan that the Snakefile's rules look things up in."""

import os
import platform
from dataclasses import dataclass
from importlib import metadata
from operator import attrgetter
from pathlib import Path
from typing import Any

from phoneloop.corpus.check import Decode, Findings
from phoneloop.corpus.utterance import Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config import Config
from phoneloop.experiment.data import Data, Item, load_data
from phoneloop.experiment.folder import LAST_FILES, stamp
from phoneloop.experiment.inspection import Inspector
from phoneloop.experiment.left_out import refuse_too_many
from phoneloop.experiment.plan_labels import plan_labels
from phoneloop.experiment.plan_languages import decoding_of, plan_languages
from phoneloop.experiment.plan_non_native import plan_non_native
from phoneloop.experiment.plan_recognizers import plan_recognizers
from phoneloop.experiment.planner import Planner
from phoneloop.experiment.shards import SHARDS, Shards
from phoneloop.features.weights import Weights, find_weights
from phoneloop.files import digest
from phoneloop.kaldi import programs

LIBRARIES = (
    "phoneloop",
    "av",
    "espeakng-loader",
    "numba",
    "numpy",
    "scikit-learn",
    "scipy",
    "snakemake",
)

LABELS = attrgetter(
    "id", "language", "dialect", "native_language", "speaker", "text", "phones", "split", "fold"
)


@dataclass
class Plan:
    content: dict[str, Any]
    documents: dict[str, Any]  # the lists that it refers to, by path


def check_experiment(
    config: Config, deep: Decode | None
) -> tuple[dict[str, list[Utterance]], Findings]:
    """The utterances of each set, and all that would stop the run or be left out of it."""
    inspector = Inspector(deep=deep)
    data = load_data(config, inspector)
    try:
        make_plan(
            config.model_copy(update={"most_left_out": 1}), data, Shards(Path(os.devnull), 1, 1, ())
        )
    except (PhoneloopError, OSError) as error:
        inspector.errors.append(str(error))
    return {name: [item.utterance for item in own] for name, own in data.sets().items()}, inspector


def make_plan(config: Config, data: Data, shards: Shards) -> Plan:
    """Writes nothing."""
    for name, items in data.sets().items():
        faults = [item.fault for item in items if item.fault]
        refuse_too_many(name, faults, len(items), config.most_left_out)
    weights = find_weights(config.encoder) if config.encoder else None
    planner = Planner(config, data, shards, weights)
    (plan_labels if config.label else _plan_model)(planner)
    _plan_survey(planner)
    _plan_report(planner)
    steps = planner.steps
    lists = planner.shards.lists
    content = {
        "targets": [
            file
            for rule, last in LAST_FILES.items()
            if rule in steps.by_rule
            for file in (last, stamp(rule))
        ],
        "steps": steps.by_rule,
        "shards": {name: shard["hours"] for name, shard in lists.items()},
    }
    return Plan(content, steps.documents | {f"{SHARDS}/{n}.json": lists[n] for n in lists})


def _plan_model(planner: Planner) -> None:
    config, recognizers = planner.config, plan_recognizers(planner)
    used = [recognizers[name] for name in config.recognizers]
    fused = [plan_languages(planner, used)] if config.train else []
    phones = [plan_non_native(planner, recognizers, fused[0])] if config.non_native else []
    kept, weights = recognizers.values(), planner.weights
    planner.steps.add(
        "model",
        "model/",
        settings={
            "decoding": decoding_of(config),
            "speech_detection": config.speech_detection,
            "systems": config.definitions,
            "encoder": weights
            and {
                "name": weights.name,
                "revision": weights.revision,
                "front_end": planner.encoder_front_end,
            },
            "recognizers": {
                r.name: {"front_end": r.front_end, "parts": [*r.folders]} for r in kept
            },
        },
        after={"fuse": fused, "phones": phones, "recognizers": [r.key for r in kept]},
        recognizers={r.name: r.details() for r in kept},
    )


def _plan_report(planner: Planner) -> None:
    config, data, earlier = planner.config, planner.data, planner.steps.by_rule
    uses_kaldi = any(step["Kaldi"] for steps in earlier.values() for step in steps.values())
    planner.steps.add(
        "report",
        "report.html",
        settings={
            "title": config.title,
            "notes": [*config.notes, *data.notes],
            "config": config.model_dump(mode="json"),
            "versions": _versions(uses_kaldi, planner.weights),
        },
        data={name: list(map(_trial, items)) for name, items in data.tests.items()},
        after={rule: list(steps) for rule, steps in earlier.items() if rule != "model"},
        hours=sum(map(planner.hours, data.tests.values())),
    )


def _plan_survey(planner: Planner) -> None:
    def row(item: Item) -> dict[str, Any]:
        u = item.utterance
        labels = digest(u.source.start, u.source.end, u.source.channel, LABELS(u))
        return _trial(item) | {"labels": labels, "path": u.source.path, "seconds": item.seconds}

    sets = planner.data.sets()
    planner.steps.add(
        "survey",
        "data",
        settings=planner.config.model_dump(include={"most_left_out", "data_digest"}),
        data={name: list(map(row, items)) for name, items in sets.items()},
        after={
            "features": sorted({features for features, _ in planner.indexes}),
            "label": list(planner.steps.by_rule.get("label", ())),
        },
        indexes=sorted(planner.indexes),
        hours=sum(map(planner.hours, sets.values())),
    )


def _trial(item: Item) -> dict[str, Any]:
    labels = ("id", "language", "native_language", "speaker", "nominal_duration")
    return {"key": item.key, "fault": item.fault} | {n: getattr(item.utterance, n) for n in labels}


def _versions(uses_kaldi: bool, weights: Weights | None) -> dict[str, str]:
    kaldi = programs.version() if uses_kaldi else "not used"
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    if weights:
        libraries |= {name: metadata.version(name) for name in ("torch", "transformers")}
        libraries[weights.name] = weights.revision or weights.digest
    return libraries | {"Kaldi": kaldi, "Python": platform.python_version()}
