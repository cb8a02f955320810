"""A transcript's phones aligned by a recognizer whose own may be others."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.acoustic.regrouping import silence_of
from phoneloop.decoding.alignment import ANY, Token, force
from phoneloop.errors import PhoneloopError
from phoneloop.phonetics.narrow import nearest_phones
from phoneloop.phonetics.words import Word
from phoneloop.training.coverage import MOST_UNKNOWN

BETWEEN_WORDS, WITHIN_WORD = 1.0, 6.0  # the cost of a pause; a stop's closure is none


class Span(NamedTuple):
    word: int
    phone: str  # as the transcript spells it; empty for a word with no pronunciation
    first: int  # frame
    last: int


class Aligned(NamedTuple):
    spans: list[Span]  # none for silence
    pdfs: np.ndarray  # [frame]


def align_words(
    loop: PhoneLoop,
    log_likelihoods: np.ndarray,
    words: Sequence[Word],
    pause_costs: Sequence[float] = (),
) -> Aligned | None:
    """Each phone is taken as its nearest in the loop. None if the speech is too short for them."""
    ids = {phone: i for i, phone in enumerate(loop.phones)}

    def units(variant: Sequence[str]) -> Iterator[tuple[int, int]]:
        for place, phone in enumerate(variant):
            for unit in [ids[own] for own in nearest_phones(phone, loop.phones)] or [ANY]:
                yield unit, place

    variants = [word.pronunciations or (("",),) for word in words]
    spelt = [[list(units(variant)) for variant in own] for own in variants]
    tokens = [
        Token([[unit for unit, _ in variant] for variant in own], cost)
        for own, cost in zip(spelt, pause_costs or [BETWEEN_WORDS] * len(words), strict=True)
    ]
    if not (found := force(loop, log_likelihoods, tokens, ids[silence_of(loop)])):
        return None
    timed = (
        ((node.token, node.variant, spelt[node.token][node.variant][node.place][1]), first, last)
        for node, first, last in zip(found.nodes, found.first, found.last, strict=True)
        if node.token >= 0
    )
    spans = []
    for (word, variant, place), group in groupby(timed, lambda unit: unit[0]):
        own = list(group)
        spans.append(Span(word, variants[word][variant][place], int(own[0][1]), int(own[-1][2])))
    return Aligned(spans, found.pdfs)


def check_spelling(loop: PhoneLoop, words: Sequence[Word]) -> None:
    """A phone that is near none of the loop's stands for any sound. Too many are an error."""
    phones = [phone for word in words for variant in word.pronunciations for phone in variant]
    strangers = [phone for phone in phones if not nearest_phones(phone, loop.phones)]
    if len(strangers) > MOST_UNKNOWN * len(phones):
        examples = ", ".join(list(dict.fromkeys(strangers))[:5])
        raise PhoneloopError(
            f"Most phones are neither IPA nor the recognizer's ({examples}). Write them in IPA, "
            "with spaces between them."
        )
