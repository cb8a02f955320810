"""Perturbed copies of training speech. A copy depends only on the samples and the recipe."""

import zlib
from collections.abc import Callable

import numpy as np
from scipy import fft

Perturbation = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]
MU = 255  # of G.711's companding
OPUS_DELAY = 0.0044  # seconds


def noise(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Noise of a random colour, 8 to 25 dB below the speech."""
    hiss = channel(random.standard_normal(len(samples), np.float32), rate, random)
    return samples + hiss * (samples.std() / hiss.std() * 10 ** (-random.uniform(8, 25) / 20))


def channel(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """A smooth random frequency response, as of another microphone."""
    decibels = np.interp(np.linspace(0, 1, 65) ** 0.5, np.linspace(0, 1, 7), random.normal(0, 8, 7))
    return _filter(samples, np.roll(fft.irfft(10 ** (decibels / 20)), 64))


def reverb(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """A room that takes 0.1 to 0.6 s to fall by 60 dB."""
    length = int(random.uniform(0.1, 0.6) * rate)
    response = random.standard_normal(length) * np.logspace(0, -3, length)
    response[0] = np.linalg.norm(response) * 10 ** (random.uniform(0, 12) / 20)
    return _filter(samples, response)


def slow(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Played 5 to 15% more slowly, and so lower."""
    return _stretch(samples, random.uniform(1.05, 1.15))


def fast(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Played 5 to 15% faster, and so higher."""
    return _stretch(samples, 1 / random.uniform(1.05, 1.15))


def crop(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """A stretch of 2 s or more, so that the back end learns what short speech is worth."""
    shortest = min(2 * rate, len(samples))
    length = int(shortest * max(1, len(samples) / shortest / 2) ** random.uniform())
    start = random.integers(len(samples) - length + 1)
    return samples[start : start + length]


def telephone(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """A band of about 300 to 3,400 Hz, sampled at 8 kHz in 8 bits of mu-law."""
    low, high = random.uniform(150, 400), random.uniform(3000, 3700)
    size = fft.next_fast_len(len(samples) // (rate // 200) + 2, real=True)  # in steps of 5 ms
    wide, narrow = size * rate // 200, size * 40
    spectrum = fft.rfft(samples, wide)[: narrow // 2 + 1]
    hertz = np.linspace(0, 4000, len(spectrum), dtype=np.float32)
    gains = (hertz / low) ** 3 / np.sqrt((1 + (hertz / low) ** 6) * (1 + (hertz / high) ** 40))
    line = fft.irfft(spectrum * gains, narrow)
    peak = _peak(line) * 10 ** (random.uniform(0, 20) / 20)
    levels = np.rint(127 * np.log1p(MU * np.abs(line) / peak) / np.log1p(MU))
    line = np.sign(line) * np.expm1(levels / 127 * np.log1p(MU)) * peak / MU
    return fft.irfft(fft.rfft(line), wide)[: len(samples)]


def codec(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Through Opus at 6 to 12 kbit/s, as in a voice message or a call over a poor link."""
    import av

    size = rate // 50
    frame = np.pad(samples / _peak(samples), (0, size))[None].astype(np.float32)
    given = av.AudioFrame.from_ndarray(frame, "flt", "mono")
    given.sample_rate = rate
    encoder, decoder = (
        av.CodecContext.create("libopus", "w"),
        av.CodecContext.create("libopus", "r"),
    )
    encoder.sample_rate, encoder.format, encoder.layout = 16000, "flt", "mono"
    encoder.bit_rate = int(random.integers(6000, 12000))
    encoder.options = {"application": "voip", "compression_level": "0"}
    decoder.layout = "mono"
    packets = [*encoder.encode(given), *encoder.encode(None)]
    decoded = [frame for packet in packets for frame in decoder.decode(packet)]
    resampler = av.AudioResampler("flt", "mono", rate)
    blocks = [
        out.to_ndarray()[0] for frame in (*decoded, None) for out in resampler.resample(frame)
    ]
    return np.concatenate(blocks)[round(OPUS_DELAY * rate) :][: len(samples)] * _peak(samples)


def room(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """A far microphone: distinct early echoes, and 0.2 to 1 s of decay that loses treble first."""
    length = int(random.uniform(0.2, 1) * rate)
    seconds = np.arange(length) / rate
    density = np.minimum(1, (seconds / random.uniform(0.05, 0.2)) ** 2 + 0.005)
    echoes = random.standard_normal(length) * (random.random(length) < density) / np.sqrt(density)
    bass = np.convolve(echoes, np.hanning(rate // 2000 + 1), "same") / (rate / 4000)
    decay = np.logspace(0, -3, length)
    response = bass * decay + (echoes - bass) * decay ** random.uniform(1, 2.5)
    response[0] = np.linalg.norm(response) * 10 ** (random.uniform(-6, 9) / 20)
    return _filter(samples, response)


def babble(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Voices 8 to 20 dB below the speech. They are the speech backwards, so they say nothing."""
    voices = np.zeros_like(samples)
    for _ in range(random.integers(2, 6)):
        places = random.uniform(0.8, 1.25) * np.arange(len(samples)) + random.integers(len(samples))
        voices += samples[::-1].take(places.astype(int), mode="wrap")
    return _add(samples, channel(voices, rate, random), random.uniform(8, 20))


def hum(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """The mains at 50 or 60 Hz with its harmonics, 5 to 25 dB below the speech."""
    harmonics = np.arange(1, 41)
    spectrum = np.zeros(rate // 20 + 1, complex)  # of 0.1 s, which holds whole periods of both
    amplitudes = random.standard_normal((len(harmonics), 2)) @ [1, 1j]
    spectrum[harmonics * random.choice([5, 6])] = amplitudes / harmonics ** random.uniform(0.5, 2)
    return _add(samples, np.resize(fft.irfft(spectrum), len(samples)), random.uniform(5, 25))


def clip(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Recorded 3 to 15 dB too loud, with the peaks cut off."""
    limit = _peak(samples) * 10 ** (-random.uniform(3, 15) / 20)
    return samples.clip(-limit, limit)


def anywhere(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """A room, a background, a microphone, a line and a level, each drawn by chance."""
    for chances in SURROUNDINGS:
        drawn = np.searchsorted(np.cumsum([*chances.values()]), random.random())
        if drawn < len(chances):
            samples = [*chances][drawn](samples, rate, random).astype(np.float32)
    return samples * (10 ** (-random.uniform(0, 30) / 20) / _peak(samples))


SURROUNDINGS: list[dict[Perturbation, float]] = [
    {room: 0.5},
    {noise: 0.35, babble: 0.2, hum: 0.1},
    {channel: 0.9, clip: 0.1},
    {telephone: 0.35, codec: 0.15},
]
PERTURBATIONS: dict[str, Perturbation] = {
    kind.__name__: kind
    for kind in (
        *(noise, channel, reverb, slow, fast, crop),
        *(telephone, codec, room, babble, hum, clip, anywhere),
    )
}


def perturb(samples: np.ndarray, rate: int, recipe: str) -> np.ndarray:
    """Apply a recipe such as `fast+reverb+noise`, from left to right."""
    random = np.random.default_rng([zlib.crc32(samples.tobytes()), zlib.crc32(recipe.encode())])
    for kind in recipe.split("+"):
        samples = PERTURBATIONS[kind](samples, rate, random).astype(np.float32)
    return samples


def _peak(samples: np.ndarray) -> float:
    return max(float(np.abs(samples).max()), 1e-9)


def _add(samples: np.ndarray, background: np.ndarray, decibels: float) -> np.ndarray:
    gain = samples.std() / max(background.std(), 1e-9) * 10 ** (-decibels / 20)
    return samples + gain * background


def _filter(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    gains = fft.rfft((response / np.linalg.norm(response)).astype(np.float32), size)
    return fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)]


def _stretch(samples: np.ndarray, factor: float) -> np.ndarray:
    size = fft.next_fast_len(len(samples), real=True)
    stretched = fft.next_fast_len(int(size * factor))
    return fft.irfft(fft.rfft(samples, size), stretched)[: len(samples) * stretched // size]
