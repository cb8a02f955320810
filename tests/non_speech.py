"""Sounds that are not speech. None comes from the script that trained the detector."""

import numpy as np
from scipy.io import wavfile

RATE = 8000


def _times(seconds):
    return np.arange(int(seconds * RATE)) / RATE


def hiss(seconds, level=1e-3):
    """Room noise that swells and fades, so that the energy rule takes it for speech."""
    t = _times(seconds)
    return np.random.default_rng(0).normal(0, level, len(t)) * (1.2 + np.sin(2.3 * t))


def clock(seconds):
    return hiss(seconds, 0.2) * np.exp(-60 * (_times(seconds) % 0.5))


def hum(seconds):
    t = _times(seconds)
    return sum(0.1 / k * np.sin(2 * np.pi * 50 * k * t) for k in range(1, 9)) * (1.3 + np.sin(t))


def dtmf(seconds):
    t, random = _times(seconds), np.random.default_rng(1)
    key = (t / 0.25).astype(int)
    low, high = (random.choice(f, key[-1] + 1)[key] for f in ([697, 770, 852], [1209, 1336, 1477]))
    return 0.2 * (np.sin(2 * np.pi * low * t) + np.sin(2 * np.pi * high * t)) * (t % 0.25 < 0.15)


def melody(seconds, steps=(0,), vibrato=0.0):
    """Plucked notes in the range of a voice."""
    t = _times(seconds)
    notes = np.random.default_rng(2).choice([0, 2, 4, 5, 7, 9, 12], int(seconds / 0.3) + 1)
    pitch = 150 * 2 ** (notes[(t / 0.3).astype(int)] / 12) * (1 + vibrato * np.sin(35 * t))
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    tones = sum(np.sin(k * 2 ** (s / 12) * phase) / k for k in range(1, 7) for s in steps)
    return 0.2 / len(steps) * tones * np.exp(-6 * (t % 0.3))


def band(seconds):
    return melody(seconds, (0, 4, 7), 0.01) + clock(seconds)


SOUNDS = {sound.__name__: sound for sound in (hiss, clock, hum, dtmf, melody, band)}


def write(path, *parts):
    wavfile.write(path, RATE, np.concatenate(parts).astype(np.float32))
    return path
