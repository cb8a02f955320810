"""The speech detector's network: dilated convolutions on 8 kHz log-mel spectra, in NumPy.

A score depends on the 1.5 s to each side of its frame, and not on the recording's level. What
lies beyond the ends of a recording counts as digital silence.
"""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import as_strided

RATE = 8000
HOP, WINDOW = 160, 256  # samples: a spectrum and a score every 20 ms
STACK = 2  # spectra in one step of the network
BANDS, LOWEST_HZ, HIGHEST_HZ = 40, 60, 3800
LEVEL_STEPS = 8  # to each side: the loudest step among them is the reference level
QUIETEST = 1e-9  # the least reference level, far below the rounding noise of 16 bits
FLOOR = 1e-6  # of the reference level
DILATIONS = (1, 1, 2, 4, 8, 12, 1)  # of convolutions of width 3; all but the first are residual
CONTEXT = STACK * (LEVEL_STEPS + sum(DILATIONS))  # spectra to each side
CHUNK = 1500  # spectra at a time, which stay in the processor's cache
WEIGHTS = Path(__file__).with_name("detector.npz")


def scores(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The log odds of speech in each 20 ms of a stream, a chunk at a time."""
    silence = np.zeros((CONTEXT, BANDS), np.float32)
    pending = silence
    for spectra in _spectra(blocks):
        if len(pending) >= 2 * CONTEXT + CHUNK:
            ready = (len(pending) - 2 * CONTEXT) // STACK * STACK
            yield forward(pending[: ready + 2 * CONTEXT])
            pending = pending[ready:]
        pending = np.concatenate([pending, spectra])
    if count := len(pending) - CONTEXT:
        yield forward(np.concatenate([pending, silence, silence[: -count % STACK]]))[:count]


def mel_power(samples: np.ndarray) -> np.ndarray:
    """[frame, band] for each whole window."""
    window, filters = _analysis()
    count = max(0, (len(samples) - WINDOW) // HOP + 1)
    (stride,) = samples.strides
    frames = as_strided(samples, (count, WINDOW), (HOP * stride, stride), writeable=False)
    return np.square(np.abs(scipy.fft.rfft(frames * window))) @ filters


def normalize(spectra: np.ndarray) -> np.ndarray:
    """The network's input [step, STACK * band], less `LEVEL_STEPS` steps at each end."""
    steps = spectra.reshape(-1, STACK * BANDS)
    level, span = steps.sum(axis=1), 1
    while span <= 2 * LEVEL_STEPS:  # a running maximum, by doubling its span
        shift = min(span, 2 * LEVEL_STEPS + 1 - span)
        level, span = np.maximum(level[shift:], level[:-shift]), span + shift
    return np.log(steps[LEVEL_STEPS:-LEVEL_STEPS] / (level[:, None] + QUIETEST) + FLOOR)


def forward(spectra: np.ndarray) -> np.ndarray:
    """The log odds for all but `CONTEXT` spectra at each end."""
    *convolutions, (output, output_bias) = _layers()
    x = normalize(spectra)
    for layer, (d, (weight, bias)) in enumerate(zip(DILATIONS, convolutions, strict=True)):
        y = np.concatenate([x[: -2 * d], x[d:-d], x[2 * d :]], axis=1) @ weight
        y += bias
        np.maximum(y, 0, out=y)
        if layer:
            y += x[d:-d]
        x = y
    return (x @ output + output_bias).ravel()


def _spectra(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Spectra centred on each whole 20 ms, a chunk or less at a time."""
    pending = overhang = np.zeros((WINDOW - HOP) // 2, np.float32)
    for block in blocks:
        for start in range(0, len(block), CHUNK * HOP):
            if len(pending) >= CHUNK * HOP // 2:
                yield (spectra := mel_power(pending))
                pending = pending[len(spectra) * HOP :]
            pending = np.concatenate([pending, block[start : start + CHUNK * HOP]], dtype="f")
    yield mel_power(np.concatenate([pending, overhang]))


@functools.cache
def _analysis() -> tuple[np.ndarray, np.ndarray]:
    """The window, and the mel filters [bin, band]."""
    mels = np.log1p(np.fft.rfftfreq(WINDOW, 1 / RATE) / 700)
    lowest, highest = np.log1p(LOWEST_HZ / 700), np.log1p(HIGHEST_HZ / 700)
    edges, step = np.linspace(lowest, highest, BANDS + 2, retstep=True)
    filters = (1 - np.abs(mels[:, None] - edges[1:-1]) / step).clip(0)
    return np.hanning(WINDOW + 1)[:-1].astype(np.float32), filters.astype(np.float32)


@functools.cache
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    with np.load(WEIGHTS) as stored:
        return [(stored[f"weight{i}"], stored[f"bias{i}"]) for i in range(len(DILATIONS) + 1)]
