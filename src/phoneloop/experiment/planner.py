"""What the parts of a plan share: the configuration, the data, its shards and the front ends."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from phoneloop.acoustic import folder
from phoneloop.encoders.spectrogram import RATE
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import Weights
from phoneloop.experiment.config import Config
from phoneloop.experiment.data import Data, Item
from phoneloop.experiment.shards import Shards
from phoneloop.pipeline.front_ends import FrontEnds
from phoneloop.pipeline.speech import Speech, Waveform
from phoneloop.pipeline.stage import Stage
from phoneloop.pipeline.stored import Stored, store_of, stored_inputs
from phoneloop.speech import detection_rate
from phoneloop.steps.step import Listing

TRANSCRIPT = ("language", "speaker", "text", "phones")
Value = TypeVar("Value")


@dataclass
class Planner:
    config: Config
    data: Data
    shards: Shards
    front_ends: FrontEnds

    def stored(self, stage: Stage[Value], items: Sequence[Item]) -> Stored[Value]:
        return Stored(stage, self.cover(items, stage))

    def cover(self, items: Sequence[Item], *stages: Stage) -> tuple[str, ...]:
        """The shards on which these stages are applied to these items."""
        from_audio = [
            store_of(node, "{shard}")
            for stage in stages
            for node in stage.find(Stage)
            if node.rule and any(isinstance(one, Waveform) for one in stored_inputs(node))
        ]
        speech = self.front_ends.speech
        return self.shards.cover(items, [speech.path("{shard}.json"), *from_audio])


def front_ends_of(config: Config, data: Data, weights: Weights | None) -> FrontEnds:
    """Speech is found, and the encoder runs, once for all that need them."""
    described = [folder.read_description(folder.find(given)) for given in config.folders]
    trained_on = [about.get("front_end") or vars(config.features) for about in described]
    new = config.new_recognizers.values()
    trained_on += [vars(config.features) for one in new if not (one.encoder_frames or one.neural)]
    rate = min((front_end["sample_rate"] for front_end in trained_on), default=RATE)
    removes = [front_end["remove_silence"] for front_end in trained_on]
    speech = Speech(
        config.speech_detection,
        detection_rate(config.speech_detection, rate),
        config.features.segment_seconds,
        any(removes) if removes else config.features.remove_silence,
    )
    wants_frames = any(one.encoder_frames for one in new)
    wants_frames |= any(front_end.get("kind") == "encoder" for front_end in trained_on)
    taps = _taps(config, weights, wants_frames) if weights else Taps()
    if weights:
        taps = _with_networks(taps, weights, config, trained_on)
    languages = tuple(sorted({item.utterance.language for item in usable(data.training)}))
    return FrontEnds(speech, config.features, weights, taps, config.device, languages)


def _taps(config: Config, weights: Weights, wants_frames: bool) -> Taps:
    taps = Taps.fast(weights)
    if wants_frames or config.encoder_setup == "full":
        full = Taps.of_format_1(weights)
        frames = full.frames if wants_frames else ()
        taps = Taps(full.pooled, frames, weights.has_detector)
    if {"detector", "whisper"} & {*config.named_systems}:
        taps = replace(taps, detector=True, stand_ins=Taps().stand_ins)
    return replace(taps, pooled=tuple(sorted({*config.encoder_layers})) or taps.pooled)


def _with_networks(
    taps: Taps, weights: Weights, config: Config, front_ends: Sequence[Mapping[str, Any]]
) -> Taps:
    """With the frames of each network that can share these passes."""
    layers = {*config.network.layers} if config.neural else set()
    for one in front_ends:
        if one.get("encoder") == weights.digest and one.get("passes") == taps.passes:
            layers.update(one["layers"])
    return replace(taps, frames=(*taps.frames, *sorted(layers - {*taps.frames})))


def usable(items: Iterable[Item]) -> list[Item]:
    return [item for item in items if not item.fault]


def hours(items: Iterable[Item]) -> float:
    return sum(item.seconds for item in items) / 3600


def listing(items: Iterable[Item], *labels: str) -> Listing:
    return Listing([row(item, *labels) for item in items])


def row(item: Item, *labels: str) -> dict[str, str]:
    return {"key": item.key} | {name: getattr(item.utterance, name) for name in labels}
