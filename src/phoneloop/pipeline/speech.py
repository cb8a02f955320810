"""Where a pipeline starts: the speech in an utterance, and its samples at a front end's rate."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from phoneloop.corpus.recording import Recording
from phoneloop.corpus.utterance import Source
from phoneloop.pipeline.graph import Node
from phoneloop.pipeline.stage import Stage
from phoneloop.speech import RATE, Detection, Segment, find_speech, gather, no_speech


@dataclass(frozen=True)
class Speech(Node):
    """Found once for an utterance. Every front end takes the same segments."""

    detection: Detection = "neural"
    rate: int = RATE
    segment_seconds: float = 30.0
    remove_silence: bool = True
    keep_bursts: bool = False  # breaths beside speech, for a model that learnt from the energy rule

    rule, runners = "speech", ("phoneloop.steps.speech",)

    def detect(
        self, blocks: Iterable[np.ndarray], name: str, transcribed: bool = False
    ) -> list[Segment]:
        """`blocks` are at `rate`. An utterance that is `transcribed` is sure to hold speech."""
        settings = self.detection, self.segment_seconds, self.remove_silence
        if found := find_speech(blocks, self.rate, *settings, transcribed, self.keep_bursts):
            return found
        raise no_speech(name)


class Clip(NamedTuple):
    samples: np.ndarray  # of the speech, with the context that its windows and deltas need
    kept: np.ndarray  # [frame]: its place among the frames of those samples
    frames: np.ndarray  # [frame]: its place in the utterance


@dataclass(frozen=True)
class Waveform(Stage[Clip]):
    """A batch is given this stage's values, from `clips`."""

    speech: Speech
    rate: int

    @property
    def name(self) -> str:
        return f"{self.rate // 1000}k"

    def clips(self, recording: Recording, segments: Sequence[Segment]) -> Iterator[Clip]:
        gathered = gather(recording.blocks(self.rate), self.rate, segments)
        for segment, samples in zip(segments, gathered, strict=True):
            yield Clip(samples, segment.kept, segment.frames)

    def describe(self) -> dict[str, Any]:
        return {"sample_rate": self.rate, "remove_silence": self.speech.remove_silence}


def speech_check(stage: Speech, transcribed: Collection[Source]) -> Callable[[Source], list[Any]]:
    """A function that raises for the audio that a run would leave out."""

    def check(source: Source) -> list[Any]:
        recording = Recording(source)
        return stage.detect(recording.blocks(stage.rate), recording.name, source in transcribed)

    return check
