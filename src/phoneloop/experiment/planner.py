"""What the parts of a plan share: the data, its shards, and the steps so far."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from phoneloop.experiment.config import Config
from phoneloop.experiment.data import FOLDS, Data, Item
from phoneloop.experiment.shards import Shards
from phoneloop.experiment.steps import Steps
from phoneloop.features.settings import EncoderFrontEnd, FrontEnd
from phoneloop.features.weights import Weights


class Projection(NamedTuple):
    """From an encoder's frames to a recognizer's features."""

    key: str
    path: str
    planned: bool  # a step of this run makes it


@dataclass
class Planner:
    config: Config
    data: Data
    shards: Shards
    weights: Weights | None  # of the encoder
    keep_frames: bool = False  # whether a recognizer takes the encoder's frames
    steps: Steps = field(default_factory=Steps)
    indexes: set[tuple[str, str]] = field(default_factory=set)  # each (features, shard) in use

    def features(
        self,
        front_end: FrontEnd,
        recipe: str = "",
        projection: Projection | None = None,
        transcribed: bool = False,
    ) -> str:
        """An encoder runs once an utterance, whether its frames are pooled, projected or both.

        What is `transcribed`, or a non-native test, is used whole if no speech is found in it.
        """
        known = []
        if self.config.non_native:
            known += [own for name, own in self.data.tests.items() if name != FOLDS]
        if self.keep_frames and isinstance(front_end, EncoderFrontEnd):  # one pass serves all
            known, transcribed = [*known, *self.data.transcribed.values()], False
        settings: dict[str, Any] = {
            "front_end": asdict(front_end),
            "recipe": recipe,
            "speech_detection": self.config.speech_detection,
            "whole_if_none": transcribed or sorted({item.key for own in known for item in own}),
        }
        name = recipe or "audio"
        if not isinstance(front_end, EncoderFrontEnd):
            return self.steps.add("features", name, settings=settings, weights="")
        assert self.weights
        settings["keep_frames"] = self.keep_frames
        key = self.steps.add(
            "features", f"encoded {name}", settings=settings, weights=self.weights.folder
        )
        if projection is None:
            return key
        return self.steps.add(
            "project",
            name,
            settings={"normalization": front_end.normalization},
            after={"features": key, "projection": projection.key},
            projection=projection._asdict(),
        )

    @property
    def encoder_front_end(self) -> EncoderFrontEnd:
        assert self.weights
        shared = asdict(self.config.features)
        del shared["sample_rate"]
        return EncoderFrontEnd(**shared, encoder=self.weights.digest)

    def shards_of(self, items: Sequence[Item], *features: str) -> list[str]:
        """The shards that hold these items. The survey reads what those `features` make of them."""
        groups = defaultdict(set)
        for item in self.usable(items):
            groups[item.group].add(item.key)
        shards = self.shards.cover(
            (tuple(sorted(keys)) for keys in groups.values()),
            {item.key: item.utterance.source for item in items},
            {item.key: item.seconds for item in items},
        )
        projected = self.steps.by_rule.get("project", {})
        indexed = (
            projected[key]["after"]["features"] if key in projected else key for key in features
        )
        self.indexes |= {(key, shard) for key in indexed for shard in shards}
        return shards

    @staticmethod
    def usable(items: Iterable[Item]) -> list[Item]:
        return [item for item in items if not item.fault]

    @staticmethod
    def hours(items: Iterable[Item]) -> float:
        return sum(item.seconds for item in items) / 3600
