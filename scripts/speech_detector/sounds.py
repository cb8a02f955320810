"""Synthetic sounds that are not speech: music, signals, hum, calls and noise, at 8 kHz."""

import numpy as np
from scipy import signal

from phoneloop.speech.network import RATE

SCALES = ([0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 3, 5, 7, 10], list(range(12)))
TABLE = 1024  # samples in one period of a waveform


def log_uniform(random, low, high):
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def wander(random, length, per_second):
    """A smooth random curve of about unit variance."""
    knots = random.standard_normal(int(length / RATE * per_second) + 2)
    return np.interp(np.arange(length) * (per_second / RATE), np.arange(len(knots)), knots)


def timbre(random):
    """The amplitudes of 60 harmonics."""
    harmonics = np.arange(1, 61)
    amplitudes = harmonics ** -random.uniform(0, 2.5)
    amplitudes *= np.exp(random.normal(0, random.uniform(0, 1.2), 60))
    if random.random() < 0.25:
        amplitudes[1::2] *= random.uniform(0, 0.2)
    if random.random() < 0.3:
        amplitudes[random.integers(1, 7) :] = 0
    return amplitudes


def oscillate(hertz, amplitudes):
    """A waveform at a changing pitch, with no harmonic above half the rate."""
    count = max(1, int(RATE / 2 / hertz.max()))
    table = np.fft.irfft(np.append(0, -1j * amplitudes[:count]), TABLE) * TABLE
    return table[(np.cumsum(hertz) * (TABLE / RATE)).astype(int) % TABLE]


def resonate(samples, hertz, quality):
    return signal.lfilter(*signal.iirpeak(min(hertz, 3800), quality, RATE), samples)


def play_at(samples, speed, length):
    places = np.arange(min(length, int(len(samples) / speed))) * speed
    return np.interp(places, np.arange(len(samples)), samples)


def instrument(random, recordings):
    """A function from a pitch and a length to a note."""
    kind = random.choice(["harmonic", "fm", "bell", "sampler"], p=[0.5, 0.15, 0.1, 0.25])
    bright, dull, darkening = timbre(random), timbre(random), log_uniform(random, 0.5, 25)
    attack, release = log_uniform(random, 0.002, 0.2), log_uniform(random, 0.005, 0.15)
    decay = random.choice([0, log_uniform(random, 0.7, 15)], p=[0.35, 0.65])
    vibrato = random.choice([0, log_uniform(random, 0.003, 0.05)])
    glide = random.normal(0, 0.12) * (random.random() < 0.2)
    detune = random.uniform(0, 0.012) * (random.random() < 0.4)
    wobble, ratio = random.uniform(4, 8), random.choice([0.5, 1, 1, 2, 3, 1.41, 3.5])
    index, partials = random.uniform(0.5, 5), np.append(1, random.uniform(1.2, 7, 4))
    recording = recordings[random.integers(len(recordings))]

    def note(pitch, length):
        t = np.arange(length) / RATE
        hertz = pitch * (1 + vibrato * np.sin(2 * np.pi * wobble * t) + glide * np.exp(-20 * t))
        fading = np.exp(-darkening * t)
        if kind == "harmonic":
            wave = fading * oscillate(hertz, bright)
            wave += (1 - fading) * oscillate(hertz * (1 + detune), dull)
            if detune:
                wave += oscillate(hertz * (1 - detune), dull)
        elif kind == "fm":
            phase = (2 * np.pi / RATE * np.cumsum(hertz)).astype(np.float32)
            wave = np.sin(phase + (index * fading * np.sin(ratio * phase)).astype(np.float32))
        elif kind == "bell":
            phases = np.outer(partials * pitch, 2 * np.pi * t).astype(np.float32)
            wave = bright[:5] @ np.sin(phases)
        else:
            wave = play_at(recording, np.clip(pitch / 260, 0.3, 4), length)
            wave = np.pad(wave, (0, length - len(wave)))
        return wave * np.minimum(1, np.minimum(t / attack, t[::-1] / release)) * np.exp(-decay * t)

    return note


def tune(random, length, recordings):
    """A melody, a bass line or chords, on one instrument."""
    note, scale = instrument(random, recordings), SCALES[random.integers(len(SCALES))]
    root, beat = log_uniform(random, 55, 700), log_uniform(random, 0.09, 0.6)
    chord = [[0], [0], [0], [0, 2, 4], [0, 4], [0, 2, 4, 6]][random.integers(6)]
    legato, rests = log_uniform(random, 0.5, 2), random.uniform(0, 0.35)
    lengths = [[1], [1, 1, 2], [1, 1, 2, 3, 4]][random.integers(3)]
    out, at, degree, played = np.zeros(length), 0, 0, {}
    while at < length:
        step = int(beat * RATE * random.choice(lengths))
        degree = int(np.clip(degree + random.integers(-3, 4), -4, 9))
        for interval in chord if at == 0 or random.random() > rests else []:
            octave, place = divmod(degree + interval, len(scale))
            pitch = min(root * 2 ** (octave + scale[place] / 12), 3000)
            if (pitch, step) not in played:
                played[pitch, step] = note(pitch, int(step * legato))
            _add(out, played[pitch, step] * random.uniform(0.5, 1), at)
        at += int(step * random.normal(1, 0.02))
    for _ in range(random.choice([0, 0, 1, 2])):  # the body of the instrument
        out = 0.2 * out + resonate(out, log_uniform(random, 250, 3000), random.uniform(2, 8))
    if random.random() < 0.2:  # a swept filter, which sounds a little like vowels
        sweep = np.sin(2 * np.pi * log_uniform(random, 0.5, 6) * np.arange(length) / RATE)
        low, high = (resonate(out, log_uniform(random, 300, 2500), 4) for _ in range(2))
        out = (1 + sweep) * low + (1 - sweep) * high
    if random.random() < 0.3:  # an echo
        _add(out, random.uniform(0.2, 0.7) * out, int(beat * RATE * random.choice([0.75, 1, 1.5])))
    if random.random() < 0.15:  # overdrive
        out = np.tanh(out / (out.std() + 1e-9) * random.uniform(0.5, 4))
    return out


def drums(random, length, recordings):
    out, step = np.zeros(length), int(log_uniform(random, 0.08, 0.3) * RATE)
    t = np.arange(RATE // 2) / RATE
    for _ in range(random.integers(1, 5)):
        kind = random.integers(3)
        if kind == 0:
            sweep = 1 + random.uniform(0, 3) * np.exp(-log_uniform(random, 10, 60) * t)
            hit = oscillate(log_uniform(random, 45, 300) * sweep, np.ones(1))
        elif kind == 1:
            hit = resonate(random.standard_normal(len(t)), log_uniform(random, 200, 3800), 1)
        else:
            hit = play_at(recordings[random.integers(len(recordings))], 1, len(t))
        hit = hit * np.exp(-log_uniform(random, 5, 70) * t[: len(hit)])
        hit *= random.uniform(0.3, 1) / (np.abs(hit).max() + 1e-9)
        pattern = random.random(16) < random.uniform(0.1, 0.7)
        for i, at in enumerate(range(0, length, step)):
            if pattern[i % 16] or i == 0:
                _add(out, hit * random.uniform(0.6, 1), at)
    return out


def band(random, length, recordings):
    parts = [tune(random, length, recordings) for _ in range(random.integers(1, 4))]
    if random.random() < 0.7:
        parts.append(drums(random, length, recordings))
    return sum(part / (part.std() + 1e-9) * log_uniform(random, 0.25, 1) for part in parts)


def signals(random, length, _recordings):
    """DTMF, ringing and busy tones, and beeps."""
    out, at, kind = np.zeros(length), 0, random.integers(3)
    on, off = log_uniform(random, 0.04, 2), log_uniform(random, 0.03, 1)
    pitches = [log_uniform(random, 100, 3000) for _ in range(random.integers(1, 3))]
    while at < length:
        if kind == 0:
            pitches = [random.choice([697, 770, 852, 941]), random.choice([1209, 1336, 1477])]
        elif kind == 1:
            pitches = [log_uniform(random, 100, 3000)]
        t = np.arange(int(on * RATE * random.uniform(0.8, 1.2))) / RATE
        _add(out, np.sin(2 * np.pi * np.outer(pitches, t)).sum(axis=0), at)
        at += len(t) + int(off * RATE * random.uniform(0.8, 1.2))
    return out


def drone(random, length, _recordings):
    """Hum, engines, sirens and sweeps."""
    t = np.arange(length) / RATE
    pitch = random.choice([50, 60, 100, 120, log_uniform(random, 40, 1500)], p=[0.1] * 4 + [0.6])
    phase = 2 * np.pi * log_uniform(random, 0.1, 7) * t
    curves = 0 * t, np.sin(phase), signal.sawtooth(phase), wander(random, length, 2)
    hertz = pitch * np.exp(curves[random.integers(4)] * log_uniform(random, 0.02, 0.7))
    return oscillate(hertz, timbre(random)) * _tremolo(random, length)


def calls(random, length, _recordings):
    """Chirps, whistles, mews and howls: gliding pitch above a speaking voice's."""
    out, at = np.zeros(length), 0
    pitch, seconds = log_uniform(random, 420, 3000), log_uniform(random, 0.06, 1.2)
    amplitudes, rate = timbre(random), random.uniform(1, 4) / seconds
    while at < length:
        count = int(seconds * RATE * random.uniform(0.6, 1.5))
        hertz = pitch * np.exp(0.15 * wander(random, count, rate))
        _add(out, oscillate(hertz.clip(0, 3900), amplitudes) * np.hanning(count) ** 0.5, at)
        at += count + int(log_uniform(random, 0.03, 1) * RATE)
    return out


def noise(random, length, _recordings):
    """Of any colour: steady, fluctuating or in bursts."""
    spectrum = np.fft.rfft(random.standard_normal(length))
    out = np.fft.irfft(spectrum * np.arange(20, len(spectrum) + 20) ** random.uniform(-1, 0.2))
    if random.random() < 0.3:
        out = resonate(out, log_uniform(random, 100, 3000), log_uniform(random, 1, 20))
    if random.random() < 0.2:
        out *= wander(random, len(out), log_uniform(random, 1, 15)) > random.uniform(-0.5, 1.2)
    return out * _tremolo(random, len(out))


def _tremolo(random, length):
    depth = random.uniform(0, 1.3) * (random.random() < 0.5)
    if random.random() < 0.3:
        phase = 2 * np.pi * log_uniform(random, 1, 10) * np.arange(length) / RATE
        return 1 + min(depth, 1) * np.sin(phase)
    return np.exp(depth * wander(random, length, log_uniform(random, 0.5, 12)))


def _add(out, sound, at):
    sound = sound[: max(0, len(out) - at)]
    out[at : at + len(sound)] += sound
