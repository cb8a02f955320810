"""Which phone of a source language stands for each phone of a target language."""

from collections.abc import Mapping
from itertools import permutations
from typing import NamedTuple

import numpy as np

from phoneloop.acoustic.folder import SILENCE
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath
from phoneloop.phonetics import ipa
from phoneloop.tables import read_table


class Pair(NamedTuple):
    target_language: str
    target: str
    source_language: str
    source: str


def nearest_by_ipa(recognizers: Mapping[str, Recognizer]) -> list[Pair]:
    """By articulatory features, and by acoustics for a symbol that is not IPA."""
    pairs = []
    for pair in nearest_by_acoustics(recognizers):
        candidates = {pair.source, *recognizers[pair.source_language].loop.phones} - {SILENCE}
        source = ipa.nearest(pair.target, candidates)
        is_ipa = pair.target != SILENCE and np.isfinite(ipa.distance(pair.target, source))
        pairs.append(pair._replace(source=source) if is_ipa else pair)
    return pairs


def nearest_by_acoustics(recognizers: Mapping[str, Recognizer]) -> list[Pair]:
    """By symmetric Kullback-Leibler divergence, with each state taken as one Gaussian."""
    moments = {language: _moments(recognizer) for language, recognizer in recognizers.items()}
    pairs = []
    for target, source in permutations(recognizers, 2):
        (m, v), (n, w) = (part[:, None] for part in moments[target]), moments[source]
        divergences = (v / w + w / v + (m - n) ** 2 * (1 / v + 1 / w)).sum(axis=(2, 3))
        for phone, nearest in zip(
            recognizers[target].loop.phones, divergences.argmin(axis=1), strict=True
        ):
            pairs.append(Pair(target, phone, source, recognizers[source].loop.phones[nearest]))
    return pairs


def overridden(pairs: list[Pair], table: StrPath) -> list[Pair]:
    """The pairs, with those that the user's table gives in their place."""
    chosen = {pair[:3]: pair for pair in pairs}
    phones = {(pair.target_language, pair.target) for pair in pairs}
    rows = read_table(table, Pair._fields)
    if missing := [name for name in Pair._fields if name not in rows.header]:
        raise PhoneloopError(
            f"{table} has no column {missing[0]}. It needs {', '.join(Pair._fields)}."
        )
    for place, row in rows.records():
        pair = Pair(*(row[name] for name in Pair._fields))
        for language, phone in (pair[:2], pair[2:]):
            if (language, phone) not in phones or pair[0] == pair[2]:
                raise PhoneloopError(
                    f"{place}: {phone!r} is no phone of {language!r}, or the languages are the "
                    "same. Start from results/correspondence.tsv."
                )
        chosen[pair[:3]] = pair
    return list(chosen.values())


def _moments(recognizer: Recognizer) -> tuple[np.ndarray, np.ndarray]:
    """Means and variances [phone, place, dimension]."""
    gmm, pdfs = recognizer.si, recognizer.loop.state_pdfs()
    means = np.einsum("pg,pgd->pd", gmm.weights, gmm.means)
    squares = np.einsum("pg,pgd->pd", gmm.weights, gmm.variances + gmm.means**2)
    return means[pdfs], (squares - means**2)[pdfs]
