"""What an utterance is known to say: its words, and their phones from whichever source it has."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import kaldialign

from phoneloop.corpus.utterance import Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.phonetics.narrow import is_mark
from phoneloop.phonetics.pronounce import ipa_words
from phoneloop.phonetics.voices import has_voice
from phoneloop.phonetics.words import Word
from phoneloop.training.alignments import BETWEEN_WORDS, WITHIN_WORD
from phoneloop.training.transcripts import Spelling, words_of

BOUNDARIES = {"|", "#", "‖"}  # between words, among phones


class Script(NamedTuple):
    tokens: list[Word]  # what is aligned: words, or single phones
    words: list[str]
    word_of: list[int]  # [token]: its place in `words`, or -1 if that is not known

    @property
    def pause_costs(self) -> list[float]:
        pairs = zip([None, *self.word_of], self.word_of, strict=False)
        return [
            WITHIN_WORD / 2 if word < 0 else WITHIN_WORD if word == before else BETWEEN_WORDS
            for before, word in pairs
        ]


def scripts_of(utterances: Sequence[Utterance], spelling: Spelling) -> list[Script]:
    """`phones` come before the text's own pronunciation."""
    voices = {u.language: spelling.voices.get(u.language, u.language) for u in utterances}
    voiced = {
        label
        for label, voice in voices.items()
        if spelling.ipa or spelling.lexicon or has_voice(voice)
    }
    rows = []
    for u in utterances:
        if u.text and not (u.phones or u.language in voiced):
            cause = f"eSpeak NG cannot read {u.language!r}" if u.language else "it has no language"
            raise PhoneloopError(
                f"{u.origin}: the text has no pronunciation, as {cause}. Give --language, "
                "--lexicon, a column of phones, or --ipa if the text is in IPA."
            )
        text = u.text if u.language in voiced else ""
        rows.append({"language": u.language, "text": text, "phones": ""})
    scripts = []
    for u, read in zip(utterances, words_of(rows, spelling), strict=True):
        words = read or ipa_words(u.text)
        own = Script(words, [word.text for word in words], list(range(len(words))))
        scripts.append(_with_phones(u.phones.split(), words) if u.phones else own)
    return scripts


def _with_phones(symbols: Sequence[str], words: Sequence[Word]) -> Script:
    """The words are matched to the phones by the marks between those, or else by their letters."""
    marked: list[int] = []
    phones, number = [], 0
    for symbol in symbols:
        if symbol in BOUNDARIES:
            number += marked[-1:] == [number]
        elif not is_mark(symbol):
            phones.append(symbol)
            marked.append(number)
    tokens, texts = [Word(phone, ((phone,),)) for phone in phones], [w.text for w in words]
    if marked and marked[-1] + 1 == len(words):
        return Script(tokens, texts, marked)
    if marked and marked[-1] and not words:
        return Script(tokens, [""] * (marked[-1] + 1), marked)
    guesses = [texts, ["".join(w.pronunciations[0]) if w.pronunciations else "" for w in words]]
    matched, word_of = max(_matched(phones, guess) for guess in guesses)
    return Script(tokens, texts, word_of if matched >= 0.5 else [-1] * len(phones))


def _matched(phones: Sequence[str], words: Sequence[str]) -> tuple[float, list[int]]:
    """The share of the letters that agree, and each phone's word."""
    ours, theirs = _letters(phones), _letters(words)
    pairs = kaldialign.align([c for c, _ in ours], [c for c, _ in theirs], "")
    owners, their_words = iter(i for _, i in ours), iter(i for _, i in theirs)
    word = 0
    word_of: dict[int, int] = {}
    for own, other in pairs:
        word = next(their_words) if other else word
        if own:
            word_of.setdefault(next(owners), word)
    agreed = sum(own == other for own, other in pairs) / max(1, len(ours))
    return agreed, [word_of.get(i, 0) for i in range(len(phones))]


def _letters(parts: Sequence[str]) -> list[tuple[str, int]]:
    plain = (unicodedata.normalize("NFD", part.lower()).replace("ɡ", "g") for part in parts)
    return [(c, i) for i, part in enumerate(plain) for c in re.findall(r"[^\W\d_ˈˌ]", part)]
