"""IPA symbols: their articulatory features, distances between phones, and X-SAMPA."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple


class Features(NamedTuple):
    """Consonants and vowels share one space, scaled so that 1 is about one audible step."""

    place: float  # from the lips to the glottis
    opening: float  # from a stop to an open vowel
    voiced: float = 0
    rounded: float = 0
    nasal: float = 0
    lateral: float = 0
    rhotic: float = 0
    sibilant: float = 0
    syllabic: float = 0
    aspirated: float = 0
    palatalized: float = 0
    long: float = 0


VOICED, ROUNDED, SYLLABIC, RHOTIC = 0.8, 0.7, 0.6, 1.5

# Each cell is a voiceless and a voiced symbol: bilabial, labiodental, dental, alveolar, retroflex,
# postalveolar, alveolo-palatal, palatal, velar, uvular, pharyngeal, glottal.
PLACES = (0.0, 0.6, 2.3, 3.0, 3.9, 4.2, 4.8, 5.3, 6.9, 7.5, 8.2, 8.8)
CONSONANTS: list[tuple[str, dict[str, float]]] = [
    ("pb .. .. td ʈɖ .. .. cɟ kɡ qɢ .. ʔ.", {"opening": 0}),
    (".ɓ .. .. .ɗ .. .. .. .ʄ .ɠ .. .. ..", {"opening": -0.2}),
    (".m .ɱ .. .n .ɳ .. .. .ɲ .ŋ .ɴ .. ..", {"opening": 0.5, "nasal": 2}),
    ("ɸβ fv θð .. .. .. .. çʝ xɣ χʁ ħʕ hɦ", {"opening": 1.5}),
    (".. .. .. sz ʂʐ ʃʒ ɕʑ .. ɧ. .. .. ..", {"opening": 1.5, "sibilant": 1}),
    (".. .. .. ɬɮ .. .. .. .. .. .. .. ..", {"opening": 1.5, "lateral": 1.5}),
    (".. .. .. .ɾ .ɽ .. .. .. .. .. .. ..", {"opening": 1.8, "rhotic": RHOTIC}),
    (".ʙ .. .. .r .. .. .. .. .. .ʀ .. ..", {"opening": 2, "rhotic": RHOTIC}),
    (".. .. .. .l .ɭ .. .. .ʎ .ʟ .. .. ..", {"opening": 2.5, "lateral": 1.5}),
    (".. .. .. .. .ɻ .ɹ .. .. .. .. .. ..", {"opening": 3, "rhotic": RHOTIC}),
    (".. .ʋ .. .. .. .. .. .j .ɰ .. .. ..", {"opening": 3}),
    (".. .. .. .. .. .. .. .ɥ ʍw .. .. ..", {"opening": 3, "rounded": ROUNDED}),
]
# From close to open. Each cell is an unrounded and a rounded symbol: front, central, back.
VOWEL_PLACES = (5.3, 6.15, 6.9)
VOWELS = {
    3.5: "iy ɨʉ ɯu",
    3.95: "ɪʏ ᵻ. .ʊ",
    4.3: "eø ɘɵ ɤo",
    4.7: ".. ə. ..",
    5.1: "ɛœ ɜɞ ʌɔ",
    5.7: "æ. ɐ. ..",
    6.2: ".ɶ a. ɑɒ",
}
DIACRITICS = {
    "ʰ": {"aspirated": 0.5},
    "ʲ": {"palatalized": 0.4},
    "ʷ": {"rounded": ROUNDED},
    "ː": {"long": 0.2},
    "\N{COMBINING TILDE}": {"nasal": 0.6},
}
# Letters that X-SAMPA writes otherwise, each followed by its spelling.
XSAMPA = r"""
    ʈt` ɖd` ɟJ\ ɡg ɢG\ ʔ? ɓb_< ɗd_< ʄJ\_< ɠg_< ɱF ɳn` ɲJ ŋN ɴN\ ɸp\ βB θT ðD çC ʝj\ ɣG χX ʁR
    ħX\ ʕ?\ ɦh\ ʂs` ʐz` ʃS ʒZ ɕs\ ʑz\ ɧx\ ɬK ɮK\ ɾ4 ɽr` ʙB\ ʀR\ ɭl` ʎL ʟL\ ɫ5 ɻr\` ɹr\ ʋP ɰM\
    ɥH ʍW ɨ1 ʉ} ɯM ɪI ʏY ᵻI\ ʊU ø2 ɘ@\ ɵ8 ɤ7 ə@ ɚ@` ɛE œ9 ɜ3 ɞ3\ ʌV ɔO æ{ ɐ6 ɶ& ɑA ɒQ
    ʰ_h ʲ' ʷ_w ː:
"""
_TO_XSAMPA = str.maketrans(
    {entry[0]: entry[1:] for entry in XSAMPA.split()} | {"\N{COMBINING TILDE}": "~"}
)


def _chart() -> dict[str, Features]:
    chart = {}
    for row, manner in CONSONANTS:
        for place, cell in zip(PLACES, row.split(), strict=True):
            for symbol, voiced in zip(cell, (0, VOICED), strict=True):
                chart[symbol] = Features(place, voiced=voiced, **manner)
    for opening, row in VOWELS.items():
        for place, cell in zip(VOWEL_PLACES, row.split(), strict=True):
            for symbol, rounded in zip(cell, (0, ROUNDED), strict=True):
                chart[symbol] = Features(place, opening, VOICED, rounded, syllabic=SYLLABIC)
    del chart["."]
    chart["ɚ"] = chart["ɹ"]._replace(place=5.6, opening=4.4, syllabic=SYLLABIC)
    chart["ʁ"] = chart["ʁ"]._replace(rhotic=RHOTIC)
    chart["ɫ"] = chart["l"]._replace(place=3.3)
    return chart


CHART = _chart()
SEGMENT = re.compile(f"[{''.join(CHART)}][{''.join(DIACRITICS)}]*")


def segments(phone: str) -> list[str]:
    """Each letter of the chart with its diacritics. All else, such as stress, is left out."""
    return SEGMENT.findall(decompose(phone).replace("g", "ɡ"))


def decompose(phone: str) -> str:
    return unicodedata.normalize("NFD", phone).replace("c\N{COMBINING CEDILLA}", "ç")


def to_xsampa(phone: str) -> str:
    """The phone in ASCII. Symbols that are not IPA stay as they are."""
    return unicodedata.normalize("NFC", decompose(phone).translate(_TO_XSAMPA))


def is_vowel(phone: str) -> bool:
    return any(CHART[segment[0]].syllabic for segment in segments(phone))


def features(segment: str) -> Features:
    result = CHART[segment[0]]
    for diacritic in segment[1:]:
        result = result._replace(**DIACRITICS[diacritic])
    return result


@cache
def distance(a: str, b: str) -> float:
    """The city-block distance between two phones' features, averaged over their start and end.

    Affricates and diphthongs are the phones whose ends differ. A symbol that is not IPA is
    infinitely far from all others.
    """
    if a == b:
        return 0.0
    first, second = segments(a), segments(b)
    if not first or not second:
        return math.inf
    return round(sum(_apart(features(first[end]), features(second[end])) for end in (0, -1)) / 2, 6)


def _apart(a: Features, b: Features) -> float:
    if a.rhotic and b.rhotic:  # one r stands for another, wherever in the mouth it is made
        a, b = a._replace(place=a.place / 5), b._replace(place=b.place / 5)
    return sum(abs(x - y) for x, y in zip(a, b, strict=True))


def nearest(phone: str, candidates: Iterable[str]) -> str:
    """The phone itself or else the closest candidate, whatever the candidates' order."""
    return min(candidates, key=lambda other: (distance(phone, other), other != phone, other))
