"""From frame scores to phones with their times."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from phoneloop.acoustic.correspondence import Pair
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.decoding.settings import Decoder
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.identify import Identifier
from phoneloop.pipeline.stage import Batch, FrameScorer, FrontEnd, Segment, Stage
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.systems.non_native import Hypothesis, Multilingual, Search

Searches = Callable[[str, str], Search]  # of one segment, by the system and the spoken language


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
            yield functools.partial(_always, Search(loop, phones, scores.log_likelihoods))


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


def timed(segment: Segment, hypothesis: Hypothesis) -> list[Phone]:
    starts = segment.frames[hypothesis.first] / FRAMES_A_SECOND
    ends = (segment.frames[hypothesis.last] + 1) / FRAMES_A_SECOND
    spans = zip(starts.tolist(), ends.tolist(), hypothesis.phones, strict=True)
    return [Phone(start, end, *phone) for start, end, phone in spans]


def _always(search: Search, system: str, language: str) -> Search:
    return search
