"""A phone set for any language, and the nearest phones to any IPA in a recognizer's set.

`universal` depends on these rules: a change here means training it again.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from phoneloop.phonetics import ipa
from phoneloop.phonetics.inventory import (
    AFFRICATE,
    INVENTORIES,
    NOTATION,
    PROSODY,
    RESPELLINGS,
    fold,
    respell,
    split,
)

NARROW = tuple(
    ipa.decompose(
        "p pʰ b bʰ t tʰ tʲ d dʰ ʈ ʈʰ ɖ c ɟ k kʰ ɡ ɡʰ q ʔ m n nʲ ɳ ɲ ŋ f v β θ ð s z ʃ ʒ ʂ ʐ ɕ ç "
        "x ɣ χ ʁ h ts tsʰ dz tʃ tʃʰ dʒ ʈʂ ʈʂʰ tɕ tɕʰ dʑ l lʲ ɭ ʎ r ɾ ɽ ɹ j w ʋ ɥ "
        "i ɪ y ɨ ɯ u ʊ e ø ɵ ə ɤ o ɛ œ ʌ ɔ æ ɐ a ɑ ɚ iː yː uː eː øː oː ɛː ɔː æː aː ɑː ĩ ũ ẽ õ ã"
    ).split()
)
# Ligatures, superscripts, and letters that the chart lacks.
SPELLINGS = (
    "ʦ=ts ʣ=dz ʧ=tʃ ʤ=dʒ ʨ=tɕ ʥ=dʑ ᵐ=m ⁿ=n ᶮ=ɲ ᵑ=ŋ ʱ=ʰ :=ː ε=ɛ ɝ=ɚ ɺ=ɾ ⱱ=ʋ ʜ=ħ ʢ=ʕ ʡ=ʔ ʛ=ɢ "
    "ȶ=c ȡ=ɟ ȵ=ɲ ɿ=ɨ ʅ=ɨ ɩ=ɪ ɷ=ʊ ᵿ=ʊ g=ɡ"
)
PLAIN = {ord(pair[0]): pair[2:] for pair in SPELLINGS.split()}
# What eSpeak's voices mean by their symbols, beyond `inventory.RESPELLINGS`.
ANY_VOICE = [(r"\?+", "ʔ"), ('u"', "ʉ"), ("(?<=[ptk])h", "ʰ")]
INDIC = ["as", "bn", "gu", "hi", "kn", "ml", "mr", "ne", "or", "pa", "sd", "ta", "te", "ur"]
VOICES = dict.fromkeys(INDIC, (("c", "tʃ"), ("ɟ", "dʒ"))) | {"ko": (("q", "k"),)}
TIES, PRENASALS = ("\u0361", "\u035c"), ("ᵐ", "ⁿ", "ᶮ", "ᵑ")
STARTERS = ("ˈ", "ˌ", *PRENASALS)  # belong to what follows
ALWAYS_GLOTTAL = {"am", "om", "vi"}  # no word starts with a bare vowel


def transcribed(symbols: Sequence[str], language: str) -> tuple[str, ...]:
    """A word that eSpeak gives as `symbols`, with its length, aspiration and nasality."""
    if language in INVENTORIES:
        return fold(symbols, language)
    rules = [*RESPELLINGS.get(language, []), *NOTATION, *ANY_VOICE, *VOICES.get(language, ())]
    word = respell(PROSODY.sub("", " ".join(symbols)), rules)
    return tuple(part for symbol in word.split() for part in split(_segments(symbol), ()))


def narrow_variants(symbols: Sequence[str], language: str) -> tuple[tuple[str, ...], ...]:
    """In `NARROW`. eSpeak seldom writes the glottal stop that may come before a first vowel."""
    phones = tuple(p for own in transcribed(symbols, language) for p in nearest_phones(own, NARROW))
    if not phones or not ipa.is_vowel(phones[0]):
        return (phones,)
    return (("ʔ", *phones),) if language in ALWAYS_GLOTTAL else (phones, ("ʔ", *phones))


@cache
def nearest_phones(phone: str, phones: tuple[str, ...]) -> tuple[str, ...]:
    """Several for a diphthong or cluster that `phones` lacks, and none if it is not IPA."""
    if phone in phones:
        return (phone,)
    spelt = {"".join(_segments(own)): own for own in sorted(phones, key=len, reverse=True)}
    known = {plain: own for plain, own in spelt.items() if plain and is_ipa(own)}
    if not known or not is_ipa(phone):
        return ()
    return tuple(known[ipa.nearest(part, known)] for part in split(_segments(phone), known))


def is_ipa(phone: str) -> bool:
    """A name such as sil, SIL or AH0 is not."""
    return bool(_segments(phone)) and not re.search("[A-Z<]|^(sil|spn|sp)$", phone)


def is_mark(symbol: str) -> bool:
    """Of tone, stress or a boundary. It takes no time."""
    return not any(unicodedata.category(c) in ("Ll", "Lu", "Lo") for c in symbol.translate(PLAIN))


def spelt_phones(word: str) -> tuple[str, ...]:
    """A word in IPA as its phones: each letter with its diacritics, and affricates whole."""
    phones: list[str] = []
    for letter in word:
        last = phones[-1] if phones else ""
        is_diacritic = unicodedata.category(letter) in ("Mn", "Lm") and letter not in STARTERS
        is_joined = last.endswith(TIES) or last in PRENASALS or AFFRICATE.fullmatch(last + letter)
        if last and (is_diacritic or letter == ":" or (is_joined and len(_segments(last)) < 2)):
            phones[-1] += letter
        elif letter in PRENASALS or not is_mark(letter):
            phones.append(letter)
    return tuple(phones)


def _segments(phone: str) -> list[str]:
    known = ipa.CHART.keys() | ipa.DIACRITICS.keys()
    return ipa.segments("".join(c for c in ipa.decompose(phone).translate(PLAIN) if c in known))
