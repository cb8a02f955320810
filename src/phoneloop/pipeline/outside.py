"""Systems whose scores, vectors or phones were computed elsewhere. Only a run can apply them."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from phoneloop import speech
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.corpus.recording import Recording
from phoneloop.errors import PhoneloopError
from phoneloop.kaldi.model import Transition
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.speech import Clip, Waveform
from phoneloop.pipeline.stage import Batch, Embedder, FrameScorer, Scores, Stage
from phoneloop.store import Record, Store

STATES = 3  # of a phone, as in the GMM recognizers
EXIT, HALF = -1, float(np.log(0.5))
NEVER = -1000.0  # a log-likelihood


@dataclass(frozen=True)
class Timing(Waveform):
    """The segments, without the work of decoding their samples."""

    def clips(self, recording: Recording, segments: Sequence[speech.Segment]) -> Iterator[Clip]:
        return (Clip(np.empty(0), segment.kept, segment.frames) for segment in segments)


@dataclass(frozen=True)
class Entries(Stage[Record]):
    """The imported entry of each segment's utterance."""

    timing: Waveform
    store: Learnt

    @property
    def name(self) -> str:
        return self.store.name

    @functools.cached_property
    def _store(self) -> Store:
        return Store([self.store.location])

    def apply(self, batch: Batch) -> Iterator[Record]:
        for key, segments in groupby(batch.segments, lambda segment: segment.key):
            # A shard may hold other speech too, which no back end reads. That gets a stand-in.
            record = self._store.record(key if self._store.count(key) else "", 0)
            if "fault" in record:
                raise PhoneloopError(record["fault"].item())
            yield from (record for _ in segments)


@dataclass(frozen=True)
class OutsideVectors(Embedder):
    entries: Entries

    @property
    def name(self) -> str:
        return self.entries.name

    def apply(self, batch: Batch) -> list[np.ndarray]:
        return [record["value"] for record in batch[self.entries]]


@dataclass(frozen=True)
class OutsideScores(OutsideVectors):
    gives_margins = True


@dataclass(frozen=True)
class OutsideRecognizer(FrameScorer):
    entries: Entries
    phones: Learnt

    @property
    def name(self) -> str:
        return self.entries.name

    @functools.cached_property
    def loop(self) -> PhoneLoop:
        phones = self.phones.read_json()
        transitions = [
            Transition(0, q, *arc, HALF) for q in range(len(phones)) for arc in self.arcs(q)
        ]
        return PhoneLoop.of(transitions, dict(enumerate(phones)))

    def arcs(self, phone: int) -> list[tuple[int, int, int]]:
        """Of a phone's HMM: each one's source, target and pdf."""
        raise NotImplementedError


@dataclass(frozen=True)
class OutsideFrames(OutsideRecognizer):
    """Log scores [frame, phone]. With CTC, column 0 is the blank, which may follow any phone."""

    frame_shift: float
    is_ctc: bool

    def arcs(self, phone: int) -> list[tuple[int, int, int]]:
        states = max(1 if self.is_ctc else STATES, round(self.frame_shift * speech.FRAMES_A_SECOND))
        pdf, last = phone + self.is_ctc, states - 1
        arcs = [
            (s, target, pdf) for s in range(states) for target in (s, s + 1 if s < last else EXIT)
        ]
        blank = [(last, states, pdf), (states, states, 0), (states, EXIT, 0)]
        return arcs + blank if self.is_ctc else arcs

    def apply(self, batch: Batch) -> Iterator[Scores]:
        for segment, record in zip(batch.segments, batch[self.entries], strict=True):
            rows = (segment.frames + 0.5) / speech.FRAMES_A_SECOND / self.frame_shift
            scores = record["value"].take(rows.astype(int), axis=0, mode="clip")
            if self.is_ctc:  # a path starts with a phone, which so takes the blanks before it
                first = np.argmax(scores.argmax(axis=1) > 0)
                scores[:first] = scores[first]
            yield Scores(scores)


@dataclass(frozen=True)
class OutsidePhones(OutsideRecognizer):
    """One sequence of phones. A phone's first frame has a pdf of its own, so repeats stay apart."""

    def arcs(self, phone: int) -> list[tuple[int, int, int]]:
        return [(state, target, 2 * phone + state) for state in (0, 1) for target in (1, EXIT)]

    def apply(self, batch: Batch) -> Iterator[Scores]:
        for segment, record in zip(batch.segments, batch[self.entries], strict=True):
            places = np.searchsorted(record["starts"][1:], segment.frames, side="right")
            pdfs = 2 * record["phones"][places] + (np.diff(places, prepend=-1) == 0)
            scores = np.full((len(pdfs), 2 * len(self.loop.phones)), NEVER, np.float32)
            scores[np.arange(len(pdfs)), pdfs] = 0
            yield Scores(scores)
