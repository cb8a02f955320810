"""Speech detection beside Silero VAD and the energy rule, on audio that it was not trained on.

    scripts/benchmark speech [MODEL...]

Silero is measured if `silero_vad` can be imported. Each MODEL is asked about the clips of fleurs-14
in its languages, alone and within 90 s of other sound.
"""

import sys
import time
from itertools import cycle

import numpy as np
from common import CORPORA, describe_machine, row
from joined import responses
from scipy.signal import oaconvolve

import phoneloop
from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.speech import RATE, find_speech

WIDE = 16000  # Silero's rate, and the one at which sounds are mixed
SNR = 5  # dB, over the whole clip
AROUND = 45  # seconds to each side
LEVELS = {"faint noise": -40, "louder non-speech": 6}  # dB, against the clip


def read(name, split="", languages=()):
    found = [u for u in read_corpus(CORPORA / name) if split in ("", u.split)]
    return [audio.read(u.source, WIDE) for u in found if not languages or u.language in languages]


def at_level(sound, clip, decibels):
    return (sound * (clip.std() / (sound.std() + 1e-12) * 10 ** (decibels / 20))).astype("f")


def room_noise(random, length):
    """Pink."""
    spectrum = np.fft.rfft(random.standard_normal(length))
    return np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + length / WIDE * 50), length)


def detectors():
    """By name, each one's rate and a function that says whether a clip holds speech."""
    found = {
        name: (RATE, lambda x, name=name: bool(find_speech([x], RATE, name)))
        for name in ("neural", "energy")
    }
    try:
        from silero_vad import get_speech_timestamps_sequence, load_silero_vad
    except ImportError:
        print("# Silero is left out: pip install silero-vad onnxruntime")
        return found
    model = load_silero_vad(sequence=True)
    return found | {"Silero": (WIDE, lambda x: bool(get_speech_timestamps_sequence(x, model)))}


def detection(sounds):
    random, sentences = np.random.default_rng(0), read("commonvoice-14")

    def noisy(noise):
        return [x + at_level(noise(len(x)), x, -SNR) for x in sentences[::3]]

    halls = zip(sentences[::3], cycle(responses("hall", "test")))

    sets = {
        "non-speech, test": sounds,
        "commonvoice-14": sentences,
        "tusom, dev": read("tusom", "dev"),
        f"sentences at {SNR} dB in non-speech": noisy(
            lambda length: np.resize(sounds[random.integers(len(sounds))], length)
        ),
        f"sentences at {SNR} dB in pink noise": noisy(lambda length: room_noise(random, length)),
        "sentences in halls": [at_level(oaconvolve(x, hall)[: len(x)], x, 0) for x, hall in halls],
    }
    row("detector", "set", "clips", "with_speech", "percent", "times_real_time")
    for detector, (rate, has_speech) in detectors().items():
        for name, wide in sets.items():
            clips = [audio.resample(x, WIDE, rate) for x in wide]
            has_speech(clips[0])
            started = time.process_time()
            count = sum(map(has_speech, clips))
            speed = sum(map(len, clips)) / rate / (time.process_time() - started)
            row(detector, name, len(clips), count, 100 * count / len(clips), round(speed))


def surrounded(path, sounds):
    model, random = phoneloop.load(path), np.random.default_rng(0)
    length, noise = AROUND * WIDE, room_noise(random, 4 * AROUND * WIDE)

    def answer(samples):
        try:
            return model.identify(samples / max(1, np.abs(samples).max()), WIDE).language
        except phoneloop.AudioError:
            return None

    def side(kind, clip):
        if kind == "faint noise":
            return at_level(noise[random.integers(3 * length) :][:length], clip, LEVELS[kind])
        chosen = (sounds[i] for i in random.permutation(len(sounds))[:12])
        return np.concatenate([at_level(x, clip, LEVELS[kind]) for x in chosen])[:length]

    clips = read("fleurs-14", languages=model.languages)
    answered = [(clip, alone) for clip in clips if (alone := answer(clip))]
    for kind in LEVELS:
        same = sum(
            answer(np.concatenate([side(kind, clip), clip, side(kind, clip)])) == alone
            for clip, alone in answered
        )
        row(path, kind, len(answered), same, 100 * same / len(answered))


def main(*models: str) -> None:
    describe_machine()
    sounds = read("non-speech", "test")
    detection(sounds)
    if models:
        row("model", "around", "clips", "same_answer", "percent")
    for path in models:
        surrounded(path, sounds)


if __name__ == "__main__":
    main(*sys.argv[1:])
