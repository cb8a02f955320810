"""Whether two sources are one recording, in whatever codec, rate or level.

The fine structure of a long spectrum is all but random, even between two readings of a sentence
by one speaker. It survives coding and filtering, and a codec's delay does not move it.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Source

RATE = 4000
EXCERPT = 5 * RATE
SEARCHED = 12  # excerpts, for one that is not steady
COMPARED = 6  # excerpts, at one place
STEADY = 3.0  # silence, tones and hiss vary in power by less than this factor
FRAME = RATE // 20
LOWEST, BAND = 300, 3  # Hz: every telephone and codec keeps the first formants
BITS = 256
BINS_A_HZ = 5  # so that the transform holds an excerpt
FADE = np.minimum(1, np.linspace(2.5, 0, EXCERPT, dtype=np.float32))  # a delay moves the end

WINDOW = RATE // 2
ACTIVE = 0.01  # of the loudest window's power
COHERENT = 0.5  # for a window to match
MATCHING = 0.8  # of the active windows


def fingerprint(source: Source) -> bytes:
    """`BITS` bits, of which a copy shares most. A steady sound has none."""
    for excerpt in islice(_excerpts(source), SEARCHED):
        if not _is_steady(excerpt):
            spectrum = np.fft.rfft(excerpt * FADE[: len(excerpt)], BINS_A_HZ * RATE)
            bins = spectrum[LOWEST * BINS_A_HZ :][: (BITS + 2) * BAND * BINS_A_HZ]
            bands = (np.abs(bins) ** 2).reshape(BITS + 2, -1).sum(axis=1, dtype=float)
            return np.packbits(bands[1:-1] ** 2 > bands[:-2] * bands[2:]).tobytes()
    return b""


def same_sound(first: Source, second: Source, seconds: float) -> bool:
    """Whether the waveforms match nearly throughout, and not just in a jingle or a prompt.

    `seconds` is the shorter's length. Long sources are compared at the start and in the middle.
    """
    if not _coherent(first, second):
        return False
    if seconds <= COMPARED * EXCERPT / RATE:
        return True
    return _coherent(*(s._replace(start=(s.start or 0) + seconds / 2) for s in (first, second)))


def _coherent(first: Source, second: Source) -> bool:
    one, other = (np.hstack([*islice(_excerpts(s), COMPARED)]) for s in (first, second))
    lag = _lag(one, other)
    one, other = one[max(lag, 0) :], other[max(-lag, 0) :]
    length = max(len(one), len(other))
    spectra = _window_spectra(one, length), _window_spectra(other, length)
    powers = np.square(np.abs(spectra)).sum(axis=2)
    active = (powers > ACTIVE * powers.max(axis=1, keepdims=True)).any(axis=0)
    cross = _flattened(spectra[0] * spectra[1].conj())[active]
    coherent = np.abs(cross.sum(axis=1)) > COHERENT * np.abs(cross).sum(axis=1)
    return bool(coherent.sum() >= MATCHING * len(coherent))


def _excerpts(source: Source) -> Iterator[np.ndarray]:
    rest = np.empty(0, np.float32)
    for block in audio.stream(source, RATE):
        rest = np.concatenate([rest, block])
        while len(rest) >= EXCERPT:
            yield rest[:EXCERPT]
            rest = rest[EXCERPT:]
    yield rest


def _is_steady(samples: np.ndarray) -> bool:
    samples = np.diff(samples)  # or hum could drown faint speech
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    powers = np.sort(frames.var(axis=1))
    return not len(powers) or powers[-1 - len(powers) // 20] <= STEADY * powers[len(powers) // 10]


def _lag(one: np.ndarray, other: np.ndarray) -> int:
    """The samples by which `one` is late, from the envelope of the cross-correlation."""
    size = 1 << (len(one) + len(other)).bit_length()
    cross = _flattened(np.fft.rfft(one, size) * np.fft.rfft(other, size).conj())
    peak = int(np.abs(np.fft.ifft(cross[_band(size)], size)).argmax())
    return peak if peak < len(one) else peak - size


def _window_spectra(samples: np.ndarray, length: int) -> np.ndarray:
    padded = np.pad(samples, (WINDOW // 2, length - len(samples) + WINDOW))
    windows = sliding_window_view(padded, WINDOW)[:: WINDOW // 2]
    return np.fft.rfft(windows * np.hanning(WINDOW))[:, _band(WINDOW)]


def _band(size: int) -> slice:
    return slice(LOWEST * size // RATE, (LOWEST + BITS * BAND) * size // RATE)


def _flattened(cross: np.ndarray) -> np.ndarray:
    """Partly whitened, so that no single harmonic decides (a phase transform)."""
    return cross / (np.abs(cross) ** 0.75 + 1e-20)
