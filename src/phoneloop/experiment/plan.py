"""From a configuration and its data to the stages and steps of a run."""

import functools
import platform
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import metadata
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from phoneloop.corpus import audio
from phoneloop.encoders.encoder import check_runtime
from phoneloop.encoders.weights import Weights, find_weights
from phoneloop.experiment.config import Config
from phoneloop.experiment.data import Data, Item
from phoneloop.experiment.plan_languages import plan_diversities, plan_languages
from phoneloop.experiment.plan_non_native import plan_non_native
from phoneloop.experiment.plan_recognizers import plan_recognizers
from phoneloop.experiment.plan_world import on_top_of_world, with_worlds_encoder, world
from phoneloop.experiment.planner import Planner, front_ends_of, hours, row
from phoneloop.experiment.shards import Shards
from phoneloop.files import digest
from phoneloop.kaldi import programs
from phoneloop.model.api import Model
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.gmm import GmmScorer
from phoneloop.pipeline.graph import Node
from phoneloop.pipeline.network import finest, gmm_of
from phoneloop.pipeline.outside import Entries
from phoneloop.pipeline.transcribe import Transcriber
from phoneloop.pipeline.whole import Pipeline
from phoneloop.steps.label import Label
from phoneloop.steps.model import SaveModel
from phoneloop.steps.publishing import Publisher
from phoneloop.steps.report import LABELS, Fitted, Report
from phoneloop.steps.step import Listing
from phoneloop.steps.survey import Survey, refuse_too_many
from phoneloop.systems.definitions import MULTPR

LIBRARIES = ("phoneloop", "av", "espeakng-loader", "numba", "numpy", "scikit-learn", "scipy")
DIGESTED = attrgetter(
    "id", "language", "dialect", "native_language", "speaker", "text", "phones", "split", "fold"
)
Kind = TypeVar("Kind", bound=Node)


@dataclass
class Plan:
    report: Report
    model: SaveModel | None
    shard_hours: dict[str, float]
    repairs: Sequence[str] = ()  # files that were damaged
    runs: dict[Path, "Plan"] = field(default_factory=dict)  # of a sweep, by their folders

    @functools.cached_property
    def nodes(self) -> dict[str, Node]:
        """All that have a rule, by the id in their files' names."""
        return {node.id: node for node in self.find(Node) if node.rule}

    @property
    def published(self) -> list[tuple[Path, Publisher]]:
        """The steps whose files users see, the last one last, each with its folder."""
        return [(Path(), step) for step in (self.model, self.report) if step]

    @property
    def targets(self) -> list[str]:
        shown = (str(folder / path) for folder, step in self.published for path in step.outputs)
        return [*shown, *self.repairs]

    def find(self, kind: type[Kind]) -> Iterator[Kind]:
        return (node for _, own in self.published for node in own.find(kind))


def make_plan(config: Config, data: Data, shards: Shards) -> Plan:
    for name, items in data.sets().items():
        faults = [item.fault for item in items if item.fault]
        refuse_too_many(name, faults, len(items), config.most_left_out)
    weights = find_weights(config.encoder) if config.encoder else None
    if weights:
        check_runtime(weights, config.device)
    model, fitted = None, Fitted()
    decoder: Node  # the first to decode the audio
    if config.label:
        given, energy = config.label.model, config.speech_detection == "energy"
        loaded = Model(given, device=config.device)
        names = loaded.pipeline.names
        decoder = Label(loaded.identifier, names, given, config.open_set, energy, config.device)
        shards.cover(data.archive, [decoder.path("{shard}.json")])
    else:
        front_ends = front_ends_of(config, data, weights)
        if config.add_world:
            front_ends = with_worlds_encoder(front_ends)
        planner = Planner(config, data, shards, front_ends)
        decoder = planner.front_ends.speech
        model, fitted = _plan_model(planner)
    sets = data.sets()
    survey = Survey(
        Listing({name: list(map(_surveyed, items)) for name, items in sets.items()}),
        decoder,
        tuple(sorted(shards.used)),
        config.most_left_out,
        config.data_digest,
        hours=sum(map(hours, sets.values())),
    )
    nodes = [node for root in (fitted, decoder, model) if root for node in root.find(Node)]
    uses_kaldi = any(node.uses_kaldi for node in nodes)
    encoders = {node.digest: node.weights for node in nodes if isinstance(node, Encoder)}.values()
    for used in encoders:
        _prepare_encoder(used, config.device)
    record = {
        "title": config.title,
        "notes": list(dict.fromkeys([*config.notes, *data.notes])),
        "config": config.model_dump(mode="json"),
        "versions": _versions(uses_kaldi, encoders, config.device),
    }
    tests = {name: [row(i, "id", *LABELS) for i in items] for name, items in data.tests.items()}
    report = Report(Listing(record), Listing(tests), survey, fitted, hours=survey.hours)
    return Plan(report, model, {name: shard.hours for name, shard in shards.used.items()})


def _prepare_encoder(weights: Weights, device: str) -> None:
    """Fetched and built once, now: jobs may have no network."""
    check_runtime(weights, device)
    if not weights.needs_torch(device):
        from phoneloop.encoders.onnx_runtime import cached_graph

        cached_graph(weights)


def _plan_model(planner: Planner) -> tuple[SaveModel, Fitted]:
    config, (scorers, fitted) = planner.config, plan_recognizers(planner)
    gmms = [gmm for gmm in map(gmm_of, scorers.values()) if isinstance(gmm, GmmScorer)]
    kept = tuple(dict.fromkeys(part for scorer in gmms for part in scorer.parts))
    first = next(iter(config.neural or config.new_recognizers or config.recognizers), None)
    transcriber = Transcriber(finest(scorers[first])) if first else None
    named = dict(world().names if config.add_world else ()) | config.language_names
    pipeline = Pipeline(None, transcriber, None, kept, tuple(named.items()))
    if config.train:
        used = [scorers[name] for name in config.recognizers]
        fuse = plan_languages(planner, used)
        if config.add_world:
            fuse = on_top_of_world(fuse)
        fitted = replace(fitted, fuse=fuse, diversities=tuple(plan_diversities(planner, used)))
        pipeline = replace(pipeline, identifier=fuse.identifier)
        if names := tuple(dict.fromkeys(own.name for own in fuse.identifier.find(Entries))):
            pipeline = replace(pipeline, identifier=None, outside=names)
            planner.data.notes.append(
                f"The system default takes {', '.join(names)} from outside files, so model/ cannot "
                "identify new audio. For one that can, list only other systems in default_systems."
            )
        if config.non_native:
            phones = plan_non_native(planner, config.non_native, scorers[MULTPR], fuse.identifier)
            fitted = replace(fitted, phones=phones)
            pipeline = replace(
                pipeline, transcriber=phones.transcribed.transcriber, penalties=phones.penalties
            )
    return SaveModel.of(pipeline), fitted


def _surveyed(item: Item) -> dict[str, Any]:
    source = item.utterance.source
    return row(item, "id", "language", "speaker") | {
        "labels": digest(source.start, source.end, source.channel, DIGESTED(item.utterance)),
        "digest": source.command or item.sha256,
        "path": source.path,
        "part": [source.start, source.end, source.channel],
        "source": audio.describe(source),
        "seconds": item.seconds,
        "fault": item.fault,
    }


def _versions(uses_kaldi: bool, encoders: Collection[Weights], device: str) -> dict[str, str]:
    libraries = [*LIBRARIES, "snakemake"]
    for weights in encoders:
        libraries += ["torch", "transformers"] if weights.needs_torch(device) else ["onnxruntime"]
    versions = {name: metadata.version(name) for name in libraries}
    for weights in encoders:
        versions[weights.name] = weights.revision or weights.digest
    kaldi = programs.version() if uses_kaldi else "not used"
    return versions | {"Kaldi": kaldi, "Python": platform.python_version()}
