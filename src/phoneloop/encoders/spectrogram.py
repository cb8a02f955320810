"""Whisper's log-mel spectrogram, for audio of any length."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RATE = 16000
WINDOW, SHIFT = 400, 160  # samples
DYNAMIC_RANGE = 8.0  # powers of ten below the loudest bin
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def log_mel(samples: np.ndarray, bins: int) -> np.ndarray:
    """[frame, bin], 100 frames a second."""
    padded = np.pad(samples, WINDOW // 2, mode="reflect")
    spectra = np.fft.rfft(sliding_window_view(padded, WINDOW)[::SHIFT][:-1] * _HANN)
    powers = np.square(spectra.real) + np.square(spectra.imag)
    logs = np.log10(np.maximum(powers @ mel_filters(bins), 1e-10))
    return (np.maximum(logs, logs.max() - DYNAMIC_RANGE) + 4) / 4


@functools.cache
def mel_filters(bins: int) -> np.ndarray:
    """[frequency, bin]: triangles of equal area on Slaney's scale, which is linear to 1 kHz."""
    step = np.log(6.4) / 27  # of log frequency, for each mel above the 15th
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, bins + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    frequencies = np.fft.rfftfreq(WINDOW, 1 / RATE)
    triangles = [
        np.interp(frequencies, corners, [0, 2 / (corners[2] - corners[0]), 0])
        for corners in sliding_window_view(edges, 3)
    ]
    return np.stack(triangles, axis=1).astype(np.float32)
