"""Folding eSpeak's symbols into a small set of phones. Trigram counts cost the set's cube.

Trained recognizers depend on these rules: a change here means training them again.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from phoneloop.phonetics import ipa

# Languages without an entry keep the segments that eSpeak gives them.
INVENTORIES = {
    "en": "p b t d k ɡ m n ŋ f v θ ð s z ʃ ʒ h tʃ dʒ l ɹ j w i ɪ ɛ æ ɑ ɔ ʊ u ə ɚ eɪ aɪ ɔɪ aʊ oʊ",
    "cmn": "p pʰ t tʰ k kʰ m n ŋ f s ʂ ʐ ɕ x ts tsʰ ʈʂ ʈʂʰ tɕ tɕʰ l j w ɥ "
    "i y ɨ u ʊ ɛ ə ɤ o a ɚ eɪ aɪ aʊ oʊ",
    "vi": "p b t tʰ d k m n ɲ ŋ f v s z x ɣ h tʃ l j w i e ɛ ɯ ə əː a aː u o ɔ iə ɯə uə",
    "fr": "p b t d k ɡ m n ɲ f v s z ʃ ʒ ʁ l j w i y e ø ɛ œ ə a u o ɔ ɛ̃ ɑ̃ ɔ̃",
}
SHARED = (
    "p b t tʰ d k kʰ ɡ m n ɲ ŋ f v θ ð s z ʃ ʒ ɕ x ɣ h ts tʃ dʒ tɕ l r ɹ j w "
    "i ɪ y e ø ɛ æ a ə ɯ u ʊ o ɔ"
)

# Pairs of a pattern and its replacement, applied in order to a word's symbols joined by spaces.
# They cover what features cannot know: allophones, and letters that eSpeak uses in its own way.
RESPELLINGS: dict[str, list[tuple[str, str]]] = {
    "en": [("[ɾʔ]", "t"), ("n̩", "ə n"), ("ɜː", "ɚ"), ("ɚ ɹ", "ɚ"), ("[ɐʌ]", "ə"), ("ᵻ", "ɪ"),
           ("əʊ", "oʊ"), ("a(?![ɪʊ])", "æ"), ("x", "k"), ("o(?!ʊ)", "ɔ"), ("e(?!ɪ)", "ɛ")],
    "cmn": [(r"i[.̪]", "ɨ"), ("o-", "ɤ"), ("onɡ", "ʊ ŋ"), ("ər", "ɚ"), ("h", "ʰ"),
            ("ai", "aɪ"), ("ei", "eɪ"), ("ɑu", "aʊ"), ("ou", "oʊ"), ("y[əi]", "y"), ("æ", "ɛ"),
            ("(j )?i(?=[aɑɛo])", "j "), ("(w )?u(?=[aeəo])", "w "), ("(j )?y(?=ɛ)", "ɥ "),
            ("j y", "ɥ y")],
    "vi": [("t(?![̪ʃ])", "tʰ"), ("c", "k"), ("y", "ɯ"), ("e-", "ɛ"), ("iɛ", "iə"), ("ɪ", "j")],
    "fr": [("œ̃", "ɛ̃"), ("ŋ", "ɲ"), ("r", "ʁ")],
    # Jyutping
    "yue": [("nɡ", "ŋ"), ("([ptk])(?= [^ ])", r"\1ʰ"), ("b", "p"), ("d", "t"), ("ɡ", "k"),
            ("z", "ts"), ("c", "tsʰ"), ("(?<!a)a(?!a)", "ɐ"), ("aa", "a"), ("yu", "y"),
            ("eo", "ɵ"), ("e(?!i)", "ɛ"), ("oɛ", "œ"), ("o(?!u)", "ɔ")],
}  # fmt: skip
# Where a voice has no IPA for a phoneme, eSpeak's own notation shows through.
NOTATION = [
    (r"ts\.", "ʈʂ"), (r"s\.", "ʂ"), (r"r\.", "ɽ"), ("oe", "œ"),
    ("S", "ʃ"), ("Z", "ʒ"), ("N", "ŋ"), ("X", "χ"), ("A", "ɑ"),
]  # fmt: skip
SHARED_RESPELLINGS = [
    ("ɚ", "ɹ"), ("ʈʂ", "tʃ"), ("c", "tʃ"), ("ɟ", "dʒ"), ("[ʁʀ]", "ɣ"), ("ʔ", ""),
    ("[ɤʌ]", "ə"), ("[œɵ]", "ø"),
]  # fmt: skip

# Stress, and tones: digits, of which 3 comes out as ɜ after the vowel.
PROSODY = re.compile(r"[ˈˌ0-9]|(?<=[^\sˈˌ])ɜ(?!\S)")
AFFRICATE = re.compile("[tʈ][sʃʂɕ].*|[dɖ][zʒʐʑ].*|pf")


def fold(symbols: Sequence[str], language: str, shared: bool = False) -> tuple[str, ...]:
    """The phones of a word that eSpeak gives as `symbols`."""
    word = PROSODY.sub("", " ".join(symbols))
    word = respell(word, RESPELLINGS.get(language, []) + NOTATION)
    phones = _phones(word, INVENTORIES.get(language, ""))
    return _phones(respell(" ".join(phones), SHARED_RESPELLINGS), SHARED) if shared else phones


def respell(word: str, rules: list[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        word = re.sub(pattern, replacement, word)
    return word


def _phones(word: str, inventory: str) -> tuple[str, ...]:
    return tuple(phone for symbol in word.split() for phone in _fold_symbol(symbol, inventory))


@cache
def _fold_symbol(symbol: str, inventory: str) -> list[str]:
    phones = inventory.split()
    parts = split(ipa.segments(symbol), phones)
    if not phones:
        return [re.sub("[ːʲʷ]", "", part) for part in parts]
    return [ipa.nearest(part, phones) for part in parts]


def split(segments: list[str], phones: Collection[str]) -> Iterator[str]:
    """Split a compound. Affricates and listed diphthongs stay whole; doubled letters count once."""
    while segments:
        pair = "".join(segments[:2])
        whole = pair in phones or AFFRICATE.fullmatch(pair)
        yield pair if whole else segments[0]
        segments = segments[2 if whole or pair == 2 * segments[0] else 1 :]
