"""Where the language changes in a long recording: each chunk of speech is scored by itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phoneloop.backend import turns
from phoneloop.errors import PhoneloopError
from phoneloop.pipeline.identify import Identifier, SegmentScore
from phoneloop.pipeline.speech import Speech
from phoneloop.speech import FRAMES_A_SECOND, Segment, no_speech, speech_activity
from phoneloop.speech.chunks import activity_of, chunks
from phoneloop.speech.segments import MARGIN

SHORTEST_TURN = 0.5  # seconds, by default
OVERCONFIDENCE = 2.0  # of the posteriors' odds, on joined recordings of commonvoice-extra
LONGEST_PAUSE = 1.0  # seconds: a pause as long ends a row


class Stretch(NamedTuple):
    start: float  # seconds
    end: float
    language: str
    probability: float  # that most of it is in this language


@dataclass(frozen=True)
class Chunks(Speech):
    """The same speech, in chunks of 2 s at most."""

    @classmethod
    def of(cls, speech: Speech) -> "Chunks":
        return cls(**{field.name: getattr(speech, field.name) for field in fields(speech)})

    def detect(
        self, blocks: Iterable[np.ndarray], name: str, transcribed: bool = False
    ) -> list[Segment]:
        if self.detection == "neural":
            activity = speech_activity(blocks)
        else:
            activity = activity_of(super().detect(blocks, name))
        if found := chunks(activity):
            return found
        raise no_speech(name)


@dataclass(frozen=True, eq=False)
class Timeline:
    identifier: Identifier
    priors: np.ndarray
    shortest_turn: float = SHORTEST_TURN

    def __post_init__(self) -> None:
        if not 0 <= self.shortest_turn < np.inf:
            raise PhoneloopError(f"The shortest turn is {self.shortest_turn}. Give seconds.")

    def stretches(self, scored: Sequence[SegmentScore]) -> list[Stretch]:
        """`scored` has a score for each of a recording's `Chunks`."""
        evidence = np.stack([score.evidence for score in scored], axis=1)
        scores = self.identifier.log_likelihoods(evidence, self.priors)
        times = np.array([(score.start, score.end) for score in scored])
        pauses = times[1:, 0] - times[:-1, 1]  # negative where the margins overlap
        speech = times + np.array([MARGIN, -MARGIN]) / FRAMES_A_SECOND
        posteriors = turns.smooth(scores, speech, self.priors[self.priors > 0])

        middles = (times[1:, 0] + times[:-1, 1]) / 2
        times[1:, 0], times[:-1, 1] = (
            np.maximum(times[1:, 0], middles),
            np.minimum(times[:-1, 1], middles),
        )
        seconds = np.diff(times).ravel()
        best = turns.without_short_turns(posteriors, seconds, self.shortest_turn)
        names = self.identifier.classes(self.priors)

        def rows() -> Iterator[Stretch]:
            ends_row = (np.diff(best) != 0) | (pauses.round(2) >= LONGEST_PAUSE)
            for first, last in pairwise(turns.runs(np.cumsum(np.r_[0, ends_row]))):
                own, language = slice(first, last), best[first]
                mean = np.average(posteriors[own, language], weights=seconds[own])
                probability = min(1, mean / (mean + OVERCONFIDENCE * (1 - mean)))
                start, end = times[first, 0].item(), times[last - 1, 1].item()
                yield Stretch(round(start, 2), round(end, 2), names[language], float(probability))

        return list(rows())
