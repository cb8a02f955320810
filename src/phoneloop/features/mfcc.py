"""Twelve cepstra and energy, as Kaldi's `compute-mfcc-feats --dither=0` gives them, and deltas."""

import functools

import numpy as np
import scipy.fft

from phoneloop.speech.framing import EPSILON, fft_size, windowed_frames

CEPSTRA, MEL_BINS, LOWEST_HZ, LIFTER = 13, 23, 20, 22


def mfcc(samples: np.ndarray, rate: int) -> np.ndarray:
    """[frame, 13] from samples in [-1, 1]. Column 0 is the log energy."""
    filters, cosines = _analysis(rate)
    frames, log_energies = windowed_frames(samples, rate)
    power = np.abs(scipy.fft.rfft(frames)) ** 2  # in float32, ten times as fast as NumPy's
    cepstra = np.log((power @ filters).clip(EPSILON)) @ cosines
    cepstra[:, 0] = log_energies
    return cepstra


def add_deltas(static: np.ndarray) -> np.ndarray:
    """Append the first and second derivatives, as Kaldi's `add-deltas` does."""

    def slope(x: np.ndarray) -> np.ndarray:
        return (x[3:-1] - x[1:-3] + 2 * (x[4:] - x[:-4])) / 10

    deltas = slope(static.take(np.arange(-4, len(static) + 4), axis=0, mode="clip"))
    return np.hstack([static, deltas[2:-2], slope(deltas)])


@functools.cache
def _analysis(rate: int) -> tuple[np.ndarray, ...]:
    """The mel filters [bin, filter] and the liftered cosines [filter, cepstrum]."""
    mels = np.log1p(np.fft.rfftfreq(fft_size(rate), 1 / rate) / 700)
    edges, step = np.linspace(np.log1p(LOWEST_HZ / 700), mels[-1], MEL_BINS + 2, retstep=True)
    filters = (1 - np.abs(mels[:, None] - edges[1:-1]) / step).clip(0)
    n = np.arange(CEPSTRA)
    cosines = np.cos(np.pi / MEL_BINS * np.outer(np.arange(MEL_BINS) + 0.5, n))
    cosines *= np.sqrt(2 / MEL_BINS) * (1 + LIFTER / 2 * np.sin(np.pi * n / LIFTER))
    return tuple(table.astype(np.float32) for table in (filters, cosines))
