"""Words and their phones from eSpeak NG's rules."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Literal

from phoneloop.phonetics import espeak, ipa
from phoneloop.phonetics.espeak import Voice
from phoneloop.phonetics.inventory import fold
from phoneloop.phonetics.narrow import narrow_variants, transcribed
from phoneloop.phonetics.words import HAN, NOISE, WORD, Pronunciation, Word, lower, normalize

# A run of Chinese characters, short enough for one of eSpeak's clauses, or anything else.
RUN = re.compile(f"([{HAN}]{{1,40}})|([^{HAN}]+)")
# The Mandarin voices have no rule for the rhyme -iong, and read its pinyin as English.
IONG = {
    character: [initial, "j", "onɡ"]
    for initial, characters in {
        "ɕ": "兄凶兇匈胸汹洶雄熊芎",
        "tɕh": "穷窮琼瓊穹邛茕",
        "tɕ": "窘炯迥炅",
    }.items()
    for character in characters
}

# Each language's own small set, one small set for all, `narrow.NARROW`, or all that eSpeak writes.
PhoneSet = bool | Literal["narrow", "unfolded"]
Reading = tuple[str, list[str]]  # a word, and eSpeak's symbols for it


def espeak_words(text: str, voice: Voice, shared: PhoneSet) -> Iterator[Word]:
    for word in WORD.findall(normalize(text)):
        yield from _words(word, voice, shared)


@lru_cache(maxsize=200_000)
def _words(text: str, voice: Voice, shared: PhoneSet) -> list[Word]:
    if NOISE.fullmatch(text):
        return [Word(text, ())]
    espeak.select(voice)
    words = []
    for characters, other in RUN.findall(text):
        readings = _read_characters(characters, voice) if characters else [(other, _read(other))]
        for word, symbols in readings:
            variants = () if _switches(symbols) else _variants(symbols, voice.language, shared)
            words.append(Word(word, tuple(filter(None, variants))))
    return words


def _variants(symbols: list[str], language: str, shared: PhoneSet) -> tuple[Pronunciation, ...]:
    if shared == "narrow":
        return narrow_variants(symbols, language)
    if shared == "unfolded":
        return (transcribed(symbols, language),)
    return (fold(symbols, language, shared),)


def _read(word: str) -> list[str]:
    """Read a word alone, so that it has one pronunciation wherever it stands."""
    word = lower(word) if word.isupper() else word  # or IT and US are spelt out
    # A letter that ends a clause is read by its name, so let another word follow it.
    said = espeak.phonemes(f"{word} 2")[:-1] if len(word) == 1 and word.isalpha() else []
    return [symbol for symbols in said or espeak.phonemes(word) for symbol in symbols]


def _read_characters(run: str, voice: Voice) -> list[Reading]:
    """Let eSpeak find the words, as a character's reading depends on the word that it is in."""
    said = espeak.phonemes(run)
    lengths = [sum(map(ipa.is_vowel, symbols)) for symbols in said]  # a syllable a character
    if sum(lengths) != len(run) or not all(lengths) or any(map(_switches, said)):
        mended = IONG if voice.language == "cmn" else {}
        return [(character, mended.get(character) or _read(character)) for character in run]
    ends = accumulate(lengths)
    return [(run[end - n : end], s) for end, n, s in zip(ends, lengths, said, strict=True)]


def _switches(symbols: list[str]) -> bool:
    """Whether the voice changed to another language, which it marks as in `(en)`."""
    return any("(" in symbol for symbol in symbols)
