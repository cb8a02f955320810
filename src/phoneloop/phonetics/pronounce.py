"""Transcripts as words with phones, from a Kaldi lexicon or from eSpeak NG."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from phoneloop.phonetics.g2p import PhoneSet, espeak_words
from phoneloop.phonetics.lexicon import Lexicon
from phoneloop.phonetics.narrow import spelt_phones
from phoneloop.phonetics.voices import find_voice
from phoneloop.phonetics.words import CHUNK, NOISE, Word, normalize

__all__ = ["Pronounced", "Word", "ipa_words", "pronounce"]


@dataclass(frozen=True)
class Pronounced:
    words: list[list[Word] | None]  # for each transcript; None where it has no words

    @property
    def missing(self) -> Counter[str]:
        """How often each word without a pronunciation occurs."""
        words = (word for transcript in self.words for word in transcript or [])
        return Counter(word.text for word in words if not word.pronunciations)


def pronounce(
    transcripts: Sequence[tuple[str, str]],
    *,
    lexicon: Path | None = None,
    voices: Mapping[str, str] = {},
    shared_phones: PhoneSet = False,
) -> Pronounced:
    """Pronounce pairs of a language label and a text, each independently of the others.

    A lexicon serves all languages, and its phones stay as they are. Without one, `voices` names
    the eSpeak voice of any label that is not itself a language's tag or name, and
    `shared_phones` folds all languages into one set of phones.
    """
    if lexicon is not None:
        entries = Lexicon(lexicon)
        return Pronounced([list(entries.words(text)) or None for _, text in transcripts])
    labels = sorted({label for label, _ in transcripts})
    voice = {label: find_voice(voices.get(label, label)) for label in labels}
    return Pronounced(
        [
            list(espeak_words(text, voice[label], shared_phones)) or None
            for label, text in transcripts
        ]
    )


def ipa_words(text: str) -> list[Word]:
    """A text in IPA is its own pronunciation. Brackets around all of it are no noise mark."""
    text, words = re.sub(r"^\s*\[([^][]*)\]\s*$", r"\1", text), []
    for chunk in (chunk.strip('.,;!?"()/') for chunk in CHUNK.findall(normalize(text))):
        if NOISE.fullmatch(chunk):
            words.append(Word(chunk, ()))
        elif phones := spelt_phones(chunk.lower()):
            words.append(Word(chunk, (phones,)))
    return words
