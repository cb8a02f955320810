"""The migration of a model in format 1, which listed its systems and held no pipeline."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from phoneloop.decoding.settings import Decoder, Lattices
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import find_weights
from phoneloop.features.settings import Features
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.front_ends import FrontEnds
from phoneloop.pipeline.gmm import GmmScorer, chain
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.identify import Classifier, Identifier
from phoneloop.pipeline.ngram_vector import NgramVector
from phoneloop.pipeline.registry import class_of
from phoneloop.pipeline.speech import Speech
from phoneloop.pipeline.transcribe import NonNativeTranscriber, Transcriber
from phoneloop.pipeline.whole import Pipeline
from phoneloop.systems.definitions import Adaptation, System


def migrate(folder: Path, description: dict[str, Any], encoder: str) -> Pipeline:
    """`encoder` says where the weights are now, if they have moved."""
    front_ends, scorers = _front_ends(description, encoder), {}
    for name, about in description["recognizers"].items():
        given = about["front_end"]  # a recognizer from elsewhere has no description of its own
        own = replace(front_ends, features=Features(given["sample_rate"], given["normalization"]))
        parts = [own.gmm(folder / "recognizers" / part, part) for part in about["parts"]]
        scorers[name] = GmmScorer(parts[0].front_end, tuple(part.parts[0] for part in parts))
    plain = Transcriber(next(iter(scorers.values())))
    if "languages" not in description:
        return Pipeline(None, plain)

    def inline(name: str, value: Any) -> Learnt:
        return Learnt(name, description["digest"], value=value)

    def classifier(member: str) -> Classifier:
        (family, system), path = member.split("/"), folder / "classifiers" / f"{member}.npz"
        with np.load(path) as arrays:
            if "ngrams" in arrays:
                decode = _decode(description, scorers[family], system)
                embedder = NgramVector(decode, float(arrays["power"]))
            else:
                embedder = class_of(system).configure(front_ends)
            weights = Learnt(member, description["digest"], str(path))
            return Classifier(embedder, weights, float(arrays["half_worth"]))

    classifiers = tuple(map(classifier, description["members"]))
    identifier = Identifier(classifiers, inline("calibration", description))
    if not (about := description.get("transcriber")):
        return Pipeline(identifier, plain)
    parts = [scorers[name] for name in about["languages"].values()]
    transcriber = NonNativeTranscriber(
        parts[0].front_end,
        tuple(about["languages"]),
        tuple(part.parts[0] for part in parts),
        identifier,
        inline("correspondence", about["correspondence"]),
        about["prior_frames"],
    )
    return Pipeline(identifier, transcriber, inline("penalties", about["penalties"]))


def _front_ends(description: dict[str, Any], moved_to: str) -> FrontEnds:
    given = [about["front_end"] for about in description["recognizers"].values()]
    speech = Speech(
        segment_seconds=given[0]["segment_seconds"],
        remove_silence=any(front_end["remove_silence"] for front_end in given),
        keep_bursts=True,
    )
    if not (about := description["encoder"]):
        return FrontEnds(speech)
    revision = None if moved_to else about["revision"]
    weights = find_weights(moved_to or about["name"], revision, about["front_end"]["encoder"])
    return FrontEnds(speech, weights=weights, taps=Taps.of_format_1(weights))


def _decode(description: dict[str, Any], scorer: GmmScorer, name: str) -> Decode:
    given, system = description["decoding"], description["systems"][name]
    decoder, lattices = Decoder(**given["decoder"]), Lattices(**given["lattices"])
    first = Decode(scorer, given["engine"], decoder, lattices)
    steps = System(system["model"], tuple(system["steps"]))
    return chain(first, steps, Adaptation(**given["adaptation"]))
