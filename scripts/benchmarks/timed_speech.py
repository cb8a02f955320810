"""Synthetic speech with the times at which eSpeak NG starts each phone."""

import ctypes
import os
import random
from collections.abc import Iterator

import espeakng_loader
import numpy as np

from phoneloop.phonetics.espeak import select
from phoneloop.phonetics.narrow import is_ipa
from phoneloop.phonetics.vocabulary import VOCABULARY

RATE = 22050
SYNCHRONOUS, PHONEME_EVENTS, IN_IPA, PHONEME = 2, 1, 2, 7  # from speak_lib.h
VOICES = {"en": "en-us"}
Timed = tuple[np.ndarray, list[tuple[float, str]]]  # samples, and each phone with its start


class Event(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int) for name in ("type", "id", "place", "length", "ms", "sample")),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.POINTER(Event))


def with_closures(timed: Timed) -> list[float]:
    """eSpeak starts a stop at its burst. Phoneticians start it at its closure, which is silent."""
    samples, phones = timed
    sounding = np.flatnonzero(np.abs(samples) > 30) / RATE
    starts = np.array([start for start, _ in phones])
    before = sounding[np.searchsorted(sounding, starts - 0.001) - 1]
    is_closure = (starts - before > 0.005) & (starts - before < 0.12)
    return np.where(is_closure, before, starts).tolist()


def timed_speech(variants: list[str], count: int, words: int) -> Iterator[tuple[str, Timed]]:
    """`count` utterances for each language and variant of its voice."""
    espeak, draw = ctypes.CDLL(espeakng_loader.get_library_path()), random.Random(0)
    data = os.fsencode(espeakng_loader.get_data_path())
    espeak.espeak_Initialize(SYNCHRONOUS, 0, data, PHONEME_EVENTS | IN_IPA)
    samples, phones = bytearray(), []

    @Callback
    def collect(address: int | None, length: int, events: ctypes.Array) -> int:
        samples.extend(ctypes.string_at(address, 2 * length) if address else b"")
        for event in events:
            if not event.type:
                return 0
            if event.type == PHONEME and is_ipa(name := event.name.decode(errors="ignore")):
                phones.append((event.ms / 1000, name))
        return 0

    espeak.espeak_SetSynthCallback(collect)
    for language in ("de", "en", "es", "fr", "it"):
        for variant in variants:
            espeak.espeak_SetVoiceByName(f"{VOICES.get(language, language)}+{variant}".encode())
            select.cache_clear()  # or phoneloop would take its own last voice for loaded
            for _ in range(count):
                text = " ".join(draw.sample(VOCABULARY[language], words)).encode()
                espeak.espeak_SetParameter(1, draw.randint(140, 175), 0)  # words a minute
                espeak.espeak_Synth(text, ctypes.c_size_t(len(text) + 1), 0, 1, 0, 1, None, None)
                speech = np.pad(np.frombuffer(bytes(samples), np.int16), RATE // 5)
                yield language, (speech, [(start + 0.2, name) for start, name in phones])
                samples.clear()
                phones.clear()
