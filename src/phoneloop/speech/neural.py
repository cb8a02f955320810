"""From the network's scores to stretches of speech, and from those to segments."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phoneloop.speech import network
from phoneloop.speech.bursts import Meter, bursts_near, runs_of
from phoneloop.speech.network import HOP, RATE
from phoneloop.speech.segments import (
    FRAMES_A_SECOND,
    LEAST_FRAMES,
    LONGEST,
    MARGIN,
    SHORTEST,
    UNCUT,
    WINDOW_SECONDS,
    Segment,
    frame_count,
)

FRAMES_A_SCORE = HOP * FRAMES_A_SECOND // RATE
ACTIVE = -0.5  # the log odds above which a frame may be speech
SURE = 1.0  # the log odds above which it is evidence for its phrase
PHRASE_PAUSE = 0.5  # seconds: shorter pauses do not end a phrase
LEAST_EVIDENCE = 0.25  # of a phrase: log odds above SURE, times seconds
CONTEXT = 4  # frames to each side that second derivatives reach
STRAY = 100  # frames of speech that do not earn a long silence a segment


class Activity(NamedTuple):
    """What the detector found in an utterance."""

    stretches: np.ndarray  # [stretch, (start, end)] in seconds, with no margins or pauses
    log_odds: np.ndarray  # of speech, every 20 ms
    samples: int  # in the utterance, at 8 kHz
    bursts: np.ndarray = np.empty((0, 2), int)  # in frames: breaths that segments keep too

    def segments(
        self, seconds: float, remove_silence: bool = True, whole_if_none: bool = False
    ) -> list[Segment]:
        """Each with about `seconds` of speech and its margins, cut at a pause."""
        count = frame_count(self.samples, RATE)
        if count < LEAST_FRAMES or not (len(self.stretches) or whole_if_none):
            return []
        if not len(self.stretches):
            return [self.segment(part) for part in self._cut(np.arange(count), seconds)]
        spoken = np.zeros(count, bool)
        for start, end in _frames(self.stretches).tolist() + self.bursts.tolist():
            spoken[max(0, start - MARGIN) : end + MARGIN] = True
        if remove_silence:
            return [self.segment(part) for part in self._cut(np.flatnonzero(spoken), seconds)]
        parts = list(self._cut(np.arange(count), seconds))
        least = min(STRAY, max(spoken[part].sum() for part in parts))
        return [self.segment(part) for part in parts if spoken[part].sum() >= least]

    def segment(self, frames: np.ndarray) -> Segment:
        """The segment that keeps these frames of the utterance, with the context they need."""
        breaks = (np.flatnonzero(np.diff(frames) > 1) + 1).tolist()
        count = frame_count(self.samples, RATE)
        spans, kept, gathered = [], frames.astype(np.int32), 0
        for first, last in pairwise([0, *breaks, len(frames)]):
            start = max(0, int(frames[first]) - CONTEXT)
            final = min(count - 1, int(frames[last - 1]) + CONTEXT)
            end = final + int(WINDOW_SECONDS * FRAMES_A_SECOND) + 1
            kept[first:last] += gathered - start
            gathered += end - start
            spans.append((start / FRAMES_A_SECOND, min(end / FRAMES_A_SECOND, self.samples / RATE)))
        return Segment(np.array(spans), kept, frames.astype(np.int32))

    def _cut(self, frames: np.ndarray, seconds: float) -> Iterator[np.ndarray]:
        """At the longest silence that was removed, or else where speech is least likely."""
        length = seconds * FRAMES_A_SECOND
        low, high = int(SHORTEST * length), int(LONGEST * length)
        while len(frames) > UNCUT * length:
            gaps = np.diff(frames[low - 1 : high])
            if gaps.max() > 1:
                at = low + int(gaps.argmax())
            else:
                at = low + int(self.log_odds[frames[low:high] // FRAMES_A_SCORE].argmin())
            yield frames[:at]
            frames = frames[at:]
        yield frames


def speech_activity(blocks: Iterable[np.ndarray], keep_bursts: bool = False) -> Activity:
    """One pass over a stream of samples at 8 kHz."""
    meter, lengths = Meter(), []

    def counted() -> Iterator[np.ndarray]:
        for block in meter.measured(blocks) if keep_bursts else blocks:
            lengths.append(len(block))
            yield block

    log_odds = np.concatenate([np.empty(0, np.float32), *network.scores(counted())])
    found = Activity(stretches_of(log_odds), log_odds, sum(lengths))
    if not keep_bursts:
        return found
    spoken = np.maximum(_frames(found.stretches), 0)
    return found._replace(bursts=bursts_near(spoken, meter.energies()))


def _frames(stretches: np.ndarray) -> np.ndarray:
    """A frame is named after the start of its window, which is a frame before its centre."""
    return np.rint(stretches * FRAMES_A_SECOND).astype(int) - 1


def stretches_of(log_odds: np.ndarray) -> np.ndarray:
    """The runs of likely frames, in seconds, of those phrases that are surely speech."""
    runs = runs_of(log_odds > ACTIVE)
    stretches = runs * (HOP / RATE)
    if not len(runs):
        return stretches
    evidence = np.add.reduceat(np.maximum(log_odds - SURE, 0), runs[:, 0]) * (HOP / RATE)
    pauses = (runs[1:, 0] - runs[:-1, 1]) * (HOP / RATE)
    phrases = np.concatenate([[0], np.cumsum(pauses >= PHRASE_PAUSE)])
    return stretches[np.bincount(phrases, evidence)[phrases] >= LEAST_EVIDENCE]
