"""From frame scores to phones with their times."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phoneloop.acoustic.correspondence import Pair
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.decoding.boundaries import refined
from phoneloop.decoding.settings import Decoder
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.identify import Identifier
from phoneloop.pipeline.stage import Batch, FrameScorer, FrontEnd, Segment, Stage
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.systems.non_native import Hypothesis, Multilingual, Search

Searches = Callable[[str, str], Search]  # of one segment, by the system and the spoken language
CENTRE = 0.0075  # seconds from the start of a frame's window to the start of its middle 10 ms


class Phone(NamedTuple):
    start: float  # seconds
    end: float
    symbol: str
    language: str


@dataclass(frozen=True)
class Transcriber(Stage[Searches]):
    """The plain phone loop of any frame scorer."""

    scorer: FrameScorer

    def apply(self, batch: Batch) -> Iterator[Searches]:
        loop = self.scorer.loop
        phones = [(phone, self.scorer.name) for phone in loop.phones]
        for scores in batch[self.scorer]:
            search = Search(loop, phones, scores.log_likelihoods, Decoder(), scores.log_posteriors)
            yield functools.partial(_always, search)


@dataclass(frozen=True)
class NonNativeTranscriber(Stage[Searches]):
    """The seven systems of Sam et al. Each segment is observed, and adapted to, by itself."""

    front_end: FrontEnd
    languages: tuple[str, ...]
    recognizers: tuple[Learnt, ...]  # one for each language
    observer: Identifier
    correspondence: Learnt
    prior_frames: float
    decoder: Decoder = Decoder()

    @functools.cached_property
    def models(self) -> Multilingual:
        parts = [Recognizer.load(Path(one.location)) for one in self.recognizers]
        pairs = [Pair(*pair) for pair in self.correspondence.read_json()]
        by_language = dict(zip(self.languages, parts, strict=True))
        return Multilingual(by_language, pairs, self.prior_frames, self.decoder)

    def apply(self, batch: Batch) -> Iterator[Searches]:
        for features, observed in zip(batch[self.front_end], batch[self.observer], strict=True):
            scores = self.models.model.log_likelihoods(features)
            posteriors = self.observer.posteriors([observed])
            yield functools.partial(self.models.search, features, scores, posteriors)


def timed(
    segment: Segment, hypothesis: Hypothesis, cepstra: np.ndarray | None = None
) -> list[Phone]:
    """With no cepstra to place them by, phones keep the starts of their frames, as in Kaldi."""
    starts, ends = frame_times(segment.frames, hypothesis.first, hypothesis.last, cepstra)
    if cepstra is not None:
        starts, ends = starts + CENTRE, ends + CENTRE
    spans = zip(starts.tolist(), ends.tolist(), hypothesis.phones, strict=True)
    return [Phone(start, end, *phone) for start, end, phone in spans]


def frame_times(
    frames: np.ndarray, first: np.ndarray, last: np.ndarray, cepstra: np.ndarray | None = None
) -> np.ndarray:
    """[(start, end), phone] in seconds. Across a removed silence, a phone keeps its longer side."""
    if cepstra is not None:
        first, last = refined(cepstra, first, last)
    bounds = np.array([frames[first], frames[last] + 1])
    for i in np.flatnonzero(bounds[1] - bounds[0] > last - first + 1):
        own = frames[first[i] : last[i] + 1]
        longest = max(np.split(own, np.flatnonzero(np.diff(own) > 1) + 1), key=len)
        bounds[:, i] = longest[0], longest[-1] + 1
    return bounds / FRAMES_A_SECOND


def _always(search: Search, system: str, language: str) -> Search:
    return search
