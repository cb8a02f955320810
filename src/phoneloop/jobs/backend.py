from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from phoneloop.backend.classifier import Linear, save_classifier
from phoneloop.backend.fusion import pooled
from phoneloop.backend.settings import Backend
from phoneloop.backend.training import Examples, train
from phoneloop.backend.vectors import NgramSpace
from phoneloop.errors import PhoneloopError
from phoneloop.files import atomic, read_json, write_json
from phoneloop.ngrams.counts import Counts, order_starts, spell
from phoneloop.store import HEADER, Record, Store, stores_by_folder

TELLING = 10  # n-grams listed for each language
SAMPLE = 2000  # segments that say which n-grams are frequent
HALF_WORTH = 1.2  # seconds, for n-grams. An encoder's margins mean the same at any length


class Example(NamedTuple):
    row: int  # of the training list
    copy: int  # 0 is the speech itself
    segment: int


def backend(
    data: str,
    settings: dict[str, Any],
    decoded: list[str],
    classifier: str,
    margins: str,
    ngrams: str,
    **_: Any,
) -> None:
    """`settings` also name an encoder's `vector`, and say which copies are `unperturbed`."""
    options = Backend(**{field.name: settings[field.name] for field in fields(Backend)})
    trials, stores = read_json(data), stores_by_folder(decoded)
    folds, languages, dialects, *_names, keys = zip(*trials["training"], strict=True)
    examples = [
        Example(row, copy, segment)
        for row, key in enumerate(keys)
        if stores[0].count(key)
        for copy, store in enumerate(stores)
        for segment in range(store.count(key))
    ]
    rows = np.array([example.row for example in examples])
    _refuse_thin(languages, folds, rows)
    names, language = np.unique(languages, return_inverse=True)
    dialect = np.unique(dialects, return_inverse=True)[1] * options.dialects
    pairs, classes = np.unique(np.c_[language, dialect], axis=0, return_inverse=True)
    fold = np.unique(folds, return_inverse=True)[1]

    def record(i: int) -> Record:
        return stores[examples[i].copy].record(keys[examples[i].row], examples[i].segment)

    space, phones = None, []
    if stores[0].count(HEADER):
        header = stores[0].record(HEADER, 0)
        phones, step = header["phones"].tolist(), 1 + len(examples) // SAMPLE
        sample = (Counts.unpack(record(i)["counts"]) for i in range(0, len(examples), step))
        space = NgramSpace.of(
            order_starts(len(phones), int(header["order"])), options.power, sample
        )

    def vector(found: Record) -> np.ndarray:
        return space.vector(Counts.unpack(found["counts"])) if space else found[settings["vector"]]

    natural = np.array([settings["unperturbed"][example.copy] for example in examples])
    labelled = Examples(
        lambda i: vector(record(i)), classes[rows], fold[rows], natural, pairs[:, 0]
    )
    linear, held_out = train(labelled, options, trials["cross_validate"])
    linear = replace(linear, half_worth=HALF_WORTH if space else 0.0)

    save_classifier(classifier, space, linear)
    with atomic(margins) as partial:
        np.savez(
            partial,
            languages=names,
            places=np.array(examples)[natural],
            seconds=[_seconds(record(i)) for i in np.flatnonzero(natural).tolist()],
            half_worth=linear.half_worth,
            held_out=held_out[:, natural],
            tests=list(_test_evidence(stores[0], trials["tests"], vector, linear)),
        )
    write_json(ngrams, list(_telling(names, phones, space, linear)) if space else [])


def _seconds(record: Record) -> float:
    return record["path" if "path" in record else "frames"].shape[-1] / 100


def _refuse_thin(languages: Sequence[str], folds: Sequence[str], rows: np.ndarray) -> None:
    """The plan made sure of three folds a language, before any audio turned out to be silent."""
    filled = [language for language, _ in {(languages[row], folds[row]) for row in rows}]
    for language in sorted(set(languages)):
        if filled.count(language) < 3:
            raise PhoneloopError(
                f"Too little data for language {language!r}: its usable speech fills "
                f"{filled.count(language)} folds, and 3 are needed. Add recordings, or remove it."
            )


def _test_evidence(
    store: Store, keys: Sequence[str], vector: Callable[[Record], np.ndarray], linear: Linear
) -> Iterator[np.ndarray]:
    for key in keys:
        found = [(linear.margins(vector(r)), _seconds(r)) for r in store.records(key)]
        if found:
            margins, seconds = map(np.array, zip(*found, strict=True))
            yield pooled(margins, seconds, linear.half_worth)
        else:
            yield np.full(len(linear.first_classes) + 1, np.nan)


def _telling(
    languages: np.ndarray, phones: Sequence[str], space: NgramSpace, linear: Linear
) -> Iterator[list[Any]]:
    weights = np.maximum.reduceat(linear.weights, linear.first_classes)
    for language, own in zip(languages.tolist(), weights, strict=True):
        for rank, dimension in enumerate(np.argsort(-own)[:TELLING], start=1):
            ngram = " ".join(spell(space.ngrams[dimension], phones))
            yield [language, rank, ngram, f"{own[dimension]:.4f}"]
