"""Transcripts as phones: for training, and as the references of phone accuracy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phoneloop.phonetics.g2p import PhoneSet
from phoneloop.phonetics.pronounce import Word, ipa_words, pronounce


@dataclass(frozen=True)
class Spelling:
    """Where pronunciations come from. By default, from eSpeak NG."""

    lexicon: str | None = None
    voices: dict[str, str] = field(default_factory=dict, hash=False)
    shared_phones: PhoneSet = False
    ipa: bool = False  # the text is in IPA, and is read letter by letter


def words_of(rows: Sequence[Mapping[str, Any]], spelling: Spelling) -> list[list[Word]]:
    """Each row's words from its `text`, or its given `phones`, each as a word of its own."""
    written = [(row["language"], row["text"]) for row in rows if row["text"] and not row["phones"]]
    lexicon = Path(spelling.lexicon) if spelling.lexicon else None
    if spelling.ipa:
        found = [ipa_words(text) or None for _, text in written]
    else:
        voices, shared = spelling.voices, spelling.shared_phones
        found = pronounce(written, lexicon=lexicon, voices=voices, shared_phones=shared).words
    pronounced = dict(zip(written, found, strict=True))
    return [
        [Word(phone, ((phone,),)) for phone in row["phones"].split()]
        or pronounced.get((row["language"], row["text"]))
        or []
        for row in rows
    ]


def reference(words: Sequence[Word]) -> list[str] | None:
    """The phones of each word's first pronunciation; None if a word has none."""
    if not words or not all(word.pronunciations for word in words):
        return None
    return [phone for word in words for phone in word.pronunciations[0]]
