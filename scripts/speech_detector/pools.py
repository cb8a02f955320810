"""The spectra from which training mixtures are drawn. Only train splits are read."""

import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import sounds
from scipy import signal

from phoneloop.corpus import audio
from phoneloop.corpus.read import find_audio
from phoneloop.corpus.synthetic import synthesize
from phoneloop.corpus.utterance import Source
from phoneloop.phonetics.vocabulary import VOCABULARY
from phoneloop.speech import network
from phoneloop.speech.energy import active_frames
from phoneloop.speech.network import HOP, RATE, WINDOW

SENTENCES = {
    "commonvoice-extra": 1800,
    "fleurs-world": 900,
    "mandarin": 400,
    "librispeech-mini": 80,
    "vietnamese": 60,
}
SYNTHETIC = {"tune": 2200, "band": 1800, "drums": 200, "signals": 250, "drone": 400, "calls": 350}
CODECS = (("libopus", 16000), ("libopus", 16000), ("libopus", 8000), ("libmp3lame", 8000))


class Clip(NamedTuple):
    power: np.ndarray  # [frame, band], with a mean of 1 over the speech or the sound
    labels: np.ndarray  # [frame]: the energy rule's, on the speech before it was degraded


def held_out(utterance):
    """A tenth of the speakers and a fifth of the noises choose the thresholds."""
    name = utterance.speaker or utterance.id
    return zlib.crc32(name.encode()) % (10 if utterance.language else 5) == 0


def read(corpora, name, count):
    found = [u for u in find_audio([str(corpora / name / "manifest.tsv")]) if u.split == "train"]
    chosen = np.random.default_rng(0).permutation(len(found))[:count]
    return [(found[i], audio.read(found[i].source, RATE)) for i in chosen]


def spectra(samples):
    return network.mel_power(np.pad(samples.astype(np.float32), (WINDOW - HOP) // 2))


def speed_up(samples, factor):
    return signal.resample_poly(samples, 20, round(20 * factor))


def encode(samples, codec, bit_rate):
    """The samples after a lossy codec."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.sample_rate, encoder.layout, encoder.bit_rate = RATE, "mono", bit_rate
    encoder.format = "flt" if codec == "libopus" else "fltp"
    encoder.options = {"compression_level": "1" if codec == "libopus" else "9"}
    scaled = (0.5 * samples / (np.abs(samples).max() + 1e-9)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(scaled[None], encoder.format.name, "mono")
    frame.sample_rate = RATE
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoder = av.CodecContext.create("opus" if codec == "libopus" else "mp3float", "r")
    decoder.layout = "mono"
    frames = [frame for packet in packets for frame in decoder.decode(packet)]
    decoded = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    delay = 53 if codec == "libopus" else 0
    decoded = audio.resample(decoded, frames[0].sample_rate, RATE)[delay : delay + len(samples)]
    return np.pad(decoded, (0, len(samples) - len(decoded)))


def hall(random):
    """A synthetic response that falls by 60 dB in 0.4 to 3.5 s, and faster at high pitches."""
    seconds = sounds.log_uniform(random, 0.4, 3.5)
    t = np.arange(int(min(seconds, random.uniform(0.8, 2.5)) * RATE)) / RATE
    noise = random.standard_normal(len(t))
    low = signal.lfilter(*signal.butter(1, random.uniform(300, 1500), fs=RATE), noise)
    decay = 1000 ** (-t / seconds)
    tail = low * decay + (noise - low) * decay ** random.uniform(0.8, 2.5)
    tail *= (t / random.uniform(0.002, 0.08)).clip(0, 1)
    echoes = random.integers(int(0.1 * RATE), size=random.integers(6))
    early = np.zeros(len(t))
    early[echoes], early[0] = random.uniform(-0.8, 0.8, len(echoes)), 1
    return early + tail / np.linalg.norm(tail) * 10 ** (random.uniform(-3, 15) / 20)


def degrade(random, samples, rooms, coded, halls=0.2):
    """A hall or a measured room, clipping and a codec, each by chance."""
    if random.random() < halls:
        samples = signal.fftconvolve(samples, hall(random))[: len(samples)]
    elif random.random() < 0.45:
        room = rooms[random.integers(len(rooms))].copy()
        room[40:] *= sounds.log_uniform(random, 0.3, 2)
        samples = signal.fftconvolve(samples.astype(np.float32), room)[: len(samples)]
    if random.random() < 0.1:
        limit = np.abs(samples).max() * random.uniform(0.05, 0.5)
        samples = samples.clip(-limit, limit)
    if random.random() < coded:
        samples = encode(samples, *CODECS[random.integers(len(CODECS))])
    return samples


def spoken(clean, degraded):
    power = spectra(degraded)
    labels = active_frames(np.log(spectra(clean).sum(axis=1) * 1e7 / clean.var() + 1))
    labels = np.convolve(np.convolve(labels, np.ones(5), "same") > 0, np.ones(5), "same") == 5
    if not labels.any():
        return None
    return Clip(power / power[labels].sum(axis=1).mean(), labels)


def unspoken(samples):
    power = spectra(samples / (samples.std() + 1e-12))
    return Clip(power / (power.sum(axis=1).mean() + 1e-12), np.zeros(len(power), bool))


def espeak():
    groups = [(language, language) for language in VOCABULARY]
    for seed, words in enumerate((1, 3, 12)):
        with tempfile.TemporaryDirectory() as folder:
            table = synthesize(
                Path(folder), groups, speakers=12, utterances=1, words=words, seed=900 + seed
            )
            yield from (audio.read(u.source, RATE) for u in find_audio([str(table)]))


def build(corpora):
    """Lists of clips, by kind."""
    random = np.random.default_rng(0)
    responses = sorted(corpora.glob("rooms/*.flac"))[::2]  # the benchmarks test with the others
    rooms = [audio.read(Source(str(path)), RATE) for path in responses]
    rooms = [room[max(0, np.abs(room).argmax() - 8) :] for room in rooms]

    def training(name, count):
        return [(u, samples) for u, samples in read(corpora, name, count) if not held_out(u)]

    def speech(recordings):
        for samples in recordings:
            clips = [spoken(samples, samples)]
            for fastest, halls in (1.45, 0.1), (1.15, 0.6):  # the first reaches a child's pitch
                changed = speed_up(samples, sounds.log_uniform(random, 0.85, fastest))
                clips.append(spoken(changed, degrade(random, changed, rooms, 0.04, halls)))
            yield from filter(None, clips)

    def variants(samples):
        yield unspoken(samples)
        for _ in range(23):
            changed = speed_up(samples, sounds.log_uniform(random, 0.55, 1.7))
            yield unspoken(degrade(random, changed[:: random.choice([1, 1, -1])], rooms, 0))

    noises = training("non-speech", None)
    notes = [samples for u, samples in noises if u.other["kind"] == "instrument"]
    made = [
        unspoken(degrade(random, getattr(sounds, kind)(random, 6 * RATE, notes), rooms, 0.3))
        for kind, count in SYNTHETIC.items()
        for _ in range(count)
    ]
    return {
        "sentences": list(speech(x for item in SENTENCES.items() for _, x in training(*item))),
        "words": list(speech(x for _, x in training("tusom", None))),
        "espeak": list(speech(espeak())),
        "recorded": [clip for _, samples in noises for clip in variants(samples)],
        "synthetic": made,
        "noise": [unspoken(sounds.noise(random, 1 << 16, notes)) for _ in range(300)],
    }
