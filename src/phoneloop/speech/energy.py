"""Finding speech by its energy, as the papers' systems do. Any sound that varies passes."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from phoneloop.speech.segments import (
    FRAMES_A_SECOND,
    LEAST_FRAMES,
    LONGEST,
    MARGIN,
    SHORTEST,
    UNCUT,
    Segment,
)

DECIBEL = np.log(10) / 10  # in natural log energy
QUIETEST_SPEECH = 9.0  # log energy of a frame; about 75 dB below full scale
LEAST_RANGE = 3 * DECIBEL  # hum and hiss vary less than this
MOST_RANGE = 50 * DECIBEL  # what is further below the loud frames is no background
THRESHOLD = 0.4  # of the way from the background to the loud frames
TRIAL_PARTS = 4  # a recording of more is no single trial


def segments(
    blocks: Iterable[np.ndarray], rate: int, seconds: float, remove_silence: bool
) -> Iterator[Segment]:
    """The stream is cut first, and each part then has a threshold of its own.

    A trial with long pauses stays whole, if its speech would.
    """
    start, parts = 0, cut(blocks, rate, seconds)
    first = list(islice(parts, TRIAL_PARTS + 1))
    if 1 < len(first) <= TRIAL_PARTS:
        whole = np.concatenate(first)
        if 0 < len(kept_frames(whole, rate, remove_silence)) <= UNCUT * seconds * FRAMES_A_SECOND:
            first = [whole]
    for samples in chain(first, parts):
        if len(kept := kept_frames(samples, rate, remove_silence)):
            spans = np.array([[start, start + len(samples)]]) / rate
            yield Segment(spans, kept, start * FRAMES_A_SECOND // rate + kept)
        start += len(samples)


def kept_frames(samples: np.ndarray, rate: int, remove_silence: bool) -> np.ndarray:
    """The frames that remain when long silences are dropped; none if there is no speech."""
    from phoneloop.speech.framing import windowed_frames  # it loads Numba

    active = active_frames(windowed_frames(samples, rate)[1])
    if active.sum() < LEAST_FRAMES:
        return np.empty(0, np.int32)
    if not remove_silence:
        return np.arange(len(active), dtype=np.int32)
    widened = np.convolve(active, np.ones(2 * MARGIN + 1))[MARGIN:-MARGIN]
    return np.flatnonzero(widened).astype(np.int32)


def active_frames(log_energy: np.ndarray) -> np.ndarray:
    """Whether each frame is well above the background."""
    nothing = np.zeros(len(log_energy), bool)
    if len(log_energy) < LEAST_FRAMES:
        return nothing
    background, loud = levels(log_energy)
    if loud < QUIETEST_SPEECH or loud - background < LEAST_RANGE:
        return nothing
    return log_energy > threshold(background, loud)


def levels(log_energy: np.ndarray) -> tuple[float, float]:
    """Of the background and of the loud frames."""
    ranked = np.sort(log_energy)
    return ranked[len(ranked) // 20], ranked[-min(len(ranked), max(3, len(ranked) // 50))]


def threshold(background: float, loud: float) -> float:
    background = max(background, loud - MOST_RANGE)
    return background + THRESHOLD * (loud - background)


def cut(blocks: Iterable[np.ndarray], rate: int, seconds: float) -> Iterator[np.ndarray]:
    """Parts of about `seconds`, cut at a quiet moment, in bounded memory."""
    length = int(seconds * rate)
    low, high = int(SHORTEST * length), int(LONGEST * length)
    pending: list[np.ndarray] = []
    for block in blocks:
        pending.append(block)
        while sum(map(len, pending)) > UNCUT * length:
            samples = pending[0] if len(pending) == 1 else np.concatenate(pending)
            at = _quietest(samples, low, high, rate // FRAMES_A_SECOND)
            yield samples[:at]
            pending = [samples[at:]]
    if pending:
        yield np.concatenate(pending)


def _quietest(samples: np.ndarray, low: int, high: int, shift: int) -> int:
    """The frame boundary between `low` and `high` with the least energy in the 0.1 s around it."""
    first, last = low // shift, high // shift
    energies = np.square(samples[first * shift : last * shift]).reshape(-1, shift).sum(axis=1)
    return (first + 5 + int(np.convolve(energies, np.ones(10), "valid").argmin())) * shift
