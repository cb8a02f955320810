"""The kinds of stage, and the batch of segments that they are applied to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from phoneloop.pipeline.graph import Node
from phoneloop.speech.segments import FRAMES_A_SECOND
from phoneloop.store import Record

if TYPE_CHECKING:
    from phoneloop.acoustic.loop import PhoneLoop
    from phoneloop.acoustic.recognizer import Recognizer
    from phoneloop.pipeline.front_ends import FrontEnds


Value = TypeVar("Value")


@dataclass(frozen=True)
class Stage(Node, Generic[Value]):
    """Gives a value for each segment of speech. The workflow stores them if it has a `rule`."""

    runners = ("phoneloop.pipeline.stored",)

    def apply(self, batch: "Batch") -> Iterable[Value]:
        """A value for each of the batch's segments. `batch[self.input]` has an input's values."""
        raise NotImplementedError

    def pack(self, value: Value) -> Record:
        return {"value": value}

    def unpack(self, record: Record) -> Value:
        return record["value"]

    @property
    def per_speaker(self) -> bool:
        """Whether a value depends on the speaker's other segments."""
        return any(node.per_speaker for node in self.inputs() if isinstance(node, Stage))


class Segment(NamedTuple):
    """About 30 s of an utterance's speech, or all of a shorter one's."""

    frames: np.ndarray  # [frame]: its place in the utterance
    given: Mapping[Stage, Any]  # its samples, or what the workflow has stored of it
    key: str = ""  # of its utterance, when the workflow applies a stage to a shard

    @property
    def seconds(self) -> float:
        return len(self.frames) / FRAMES_A_SECOND


class Batch:
    """Segments on their way through a pipeline. Each stage is applied to them at most once."""

    def __init__(self, speakers: Sequence[Sequence[Segment]]) -> None:
        self.segments = [segment for own in speakers for segment in own]
        ends = pairwise(accumulate(map(len, speakers), initial=0))
        self.speakers = [slice(start, end) for start, end in ends]  # each one's segments
        self._values: dict[Stage, list[Any]] = {
            stage: [segment.given[stage] for segment in self.segments]
            for stage in self.segments[0].given
        }

    def __getitem__(self, stage: Stage[Value]) -> list[Value]:
        if (values := self._values.get(stage)) is None:
            values = self._values[stage] = list(stage.apply(self))
        return values


@dataclass(frozen=True)
class FrontEnd(Stage[np.ndarray]):
    """Gives features [frame, dimension]."""

    rule = "features"

    def describe(self) -> dict[str, Any]:
        """For a recognizer's description, from which `FrontEnds` builds this stage again."""
        raise NotImplementedError


class Scores(NamedTuple):
    log_likelihoods: np.ndarray  # [frame, pdf]
    # Of an adapted model: its transforms, and the best path's log-likelihood in the first pass.
    feature_transform: np.ndarray | None = None
    mean_transform: np.ndarray | None = None
    unadapted: float | None = None
    log_posteriors: np.ndarray | None = None  # [frame, pdf], of a network


@dataclass(frozen=True)
class FrameScorer(Stage[Scores]):
    """Gives a score for each frame and each state of its phone loop."""

    @classmethod
    def configure(cls, front_ends: "FrontEnds") -> Self:
        """The scorer that a configuration means by its name in the registry."""
        raise NotImplementedError

    @property
    def loop(self) -> "PhoneLoop":
        return self.recognizer.loop

    @property
    def recognizer(self) -> "Recognizer":
        """Kaldi's model of the loop. Only the lattice engine needs it, if there is a `loop`."""
        raise NotImplementedError(f"{self.name} has no Kaldi model")


@dataclass(frozen=True)
class Embedder(Stage[np.ndarray]):
    """Gives a vector for the back end."""

    rule = "embed"
    family: ClassVar[str] = "embedder"  # as in FAMILY/SYSTEM
    gives_margins: ClassVar[bool] = False  # one for each language, so that it needs no classifier
    exact_up_to: ClassVar[int] = 6144  # training vectors, unless `backend.subspace` is set

    @classmethod
    def configure(cls, front_ends: "FrontEnds") -> Self:
        """The embedder that a configuration means by its name in the registry."""
        raise NotImplementedError

    @property
    def duration_shrinkage(self) -> float:
        """The seconds of speech at which a margin has half its full weight."""
        return 0.0

    @property
    def augmentation(self) -> tuple[str, ...]:
        """The perturbed copies that help its back end on a small corpus."""
        return ()

    def label(self, dimension: int) -> str:
        """What a dimension stands for, if it has a meaning that the report can show."""
        return ""
