"""Kaldi's frames and their energies, which the energy rule and the MFCCs share."""

import functools

import numpy as np

from phoneloop.kernels import kernel
from phoneloop.speech.segments import FRAMES_A_SECOND, WINDOW_SECONDS

PREEMPHASIS = 0.97
EPSILON = np.finfo(np.float32).eps


def windowed_frames(samples: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """[frame, `fft_size`] from samples in [-1, 1], and each frame's log energy."""
    frames, energies = _frames(samples, _window(rate), rate // FRAMES_A_SECOND, fft_size(rate))
    return frames, np.log(energies.clip(EPSILON))


def fft_size(rate: int) -> int:
    return 1 << (len(_window(rate)) - 1).bit_length()


@functools.cache
def _window(rate: int) -> np.ndarray:
    return (np.hanning(int(rate * WINDOW_SECONDS)) ** 0.85).astype(np.float32)


@kernel
def _frames(
    samples: np.ndarray, window: np.ndarray, shift: int, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Frames on the 16-bit scale, centred, pre-emphasized and windowed, and their energies."""
    length = len(window)
    count = max(0, (len(samples) - length) // shift + 1)
    frames, energies = np.zeros((count, size), np.float32), np.empty(count, np.float32)
    centred = np.empty(length + 1, np.float32)
    for t in range(count):
        frame = samples[t * shift : t * shift + length]
        mean = energy = np.float32(0)
        for i in range(length):
            mean += frame[i]
        mean /= np.float32(length)
        for i in range(length):
            centred[i + 1] = (frame[i] - mean) * np.float32(32768)
            energy += centred[i + 1] ** 2
        centred[0], energies[t] = centred[1], energy
        for i in range(length):
            frames[t, i] = (centred[i + 1] - np.float32(PREEMPHASIS) * centred[i]) * window[i]
    return frames, energies
