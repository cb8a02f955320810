"""One spelling for each language and speaker."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter
from typing import Any

from phoneloop.corpus.utterance import Utterance

NAMES = ("language", "speaker", "dialect", "native_language", "fold")
INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
SEPARATOR = re.compile(r"(?<=[^\W\d_])[\s_\u2010-]+(?=\w)|\s+")


def unify_labels(utterances: Iterable[Utterance]) -> list[Utterance]:
    """Give labels with the same `label_key` their commonest spelling, whatever the rows' order.

    A label that is spelt in one way only stays exactly as it is.
    """
    unified = list(utterances)
    for name in NAMES:
        labels = list(map(attrgetter(name), unified))
        respelt = _respellings(Counter(labels))
        for index, label in enumerate(labels if respelt else ()):
            if label in respelt:
                change: dict[str, Any] = {name: respelt[label]}
                unified[index] = replace(unified[index], **change)
    return unified


def label_key(label: str) -> str:
    """What is left without case, Unicode form, the kind of separator, or a final full stop."""
    plain = unicodedata.normalize("NFKC", INVISIBLE.sub("", label)).casefold().replace("’", "'")
    return SEPARATOR.sub(" ", plain).strip().removesuffix(".") or label


def _respellings(counts: Counter[str]) -> dict[str, str]:
    def merit(label: str) -> tuple[int, bool, int, str]:
        # On a tie, the plainest. Lower case sorts last.
        return counts[label], unicodedata.is_normalized("NFKC", label), -len(label), label

    alike = defaultdict(list)
    for label in counts:
        alike[label_key(label)].append(label)
    respelt: dict[str, str] = {}
    for spellings in alike.values():
        if len(spellings) > 1:
            chosen = unicodedata.normalize("NFC", max(spellings, key=merit))
            respelt |= {label: chosen for label in spellings if label != chosen}
    return respelt
