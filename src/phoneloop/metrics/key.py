"""A test's true labels, and a system's scores lined up with them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from phoneloop.corpus.utterance import Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath
from phoneloop.metrics.bootstrap import Bootstrap, clusters
from phoneloop.metrics.scores import Scores
from phoneloop.tables import write_table


@dataclass(frozen=True)
class Trials:
    languages: list[str]
    llr: np.ndarray  # [trial, language], all -inf for a trial with no scores
    truth: np.ndarray  # [trial]: the column of the spoken language, or -1 if it is out of set
    speaker: np.ndarray  # [trial]: a number, or -1 if none is named
    bootstrap: Bootstrap
    sizes: dict[str, np.ndarray]  # by language: the number of trials [speaker]


class Key:
    """Trials are in the order of their ids, so that no result depends on the order of rows."""

    def __init__(self, utterances: Sequence[Utterance], open_set: bool = False) -> None:
        self.utterances = sorted(utterances, key=attrgetter("id"))
        self.open_set = open_set
        self.rows = {utterance.id: row for row, utterance in enumerate(self.utterances)}
        self.languages, self.language = _number([u.language for u in self.utterances])
        self.speaker = _number([u.speaker for u in self.utterances])[1]
        if (self.language < 0).any():
            unlabelled = self.utterances[self.language.argmin()]
            raise PhoneloopError(
                f"{unlabelled.origin or 'The key'}: utterance {unlabelled.id!r} has no language; "
                "give it one, or take it out of the test"
            )

    @cached_property
    def cluster(self) -> np.ndarray:
        return clusters(self.speaker, self.language)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap.of(self.cluster, self.language)

    @cached_property
    def sizes(self) -> dict[str, np.ndarray]:
        return {
            name: np.unique(self.cluster[self.language == number], return_counts=True)[1]
            for number, name in enumerate(self.languages)
        }

    def write(self, path: StrPath) -> None:
        """A manifest with the labels and no audio."""
        optional = ("speaker", "fold", "nominal_duration")
        used = [name for name in optional if any(map(attrgetter(name), self.utterances))]
        rows = map(attrgetter("id", "language", *used), self.utterances)
        write_table(path, ["utterance", "language", *used], rows)

    def by_duration(self) -> dict[str, "Key"]:
        """A key for each nominal duration, shortest first."""
        groups: dict[str, list[Utterance]] = {}
        for utterance in self.utterances:
            if utterance.nominal_duration:
                groups.setdefault(utterance.nominal_duration, []).append(utterance)
        order = sorted(groups, key=lambda duration: (len(duration.partition(".")[0]), duration))
        return {duration: Key(groups[duration], self.open_set) for duration in order}

    def trials(self, scores: Scores) -> Trials:
        """Scores of other utterances are ignored. A trial with no scores rejects every language."""
        names = self._spelt_as_here(scores.languages)
        order = sorted(range(len(names)), key=names.__getitem__)
        languages = [names[column] for column in order]
        rows = np.array([self.rows.get(name, -1) for name in scores.utterances], int)
        llr = np.full((len(self.rows), len(languages)), -np.inf, order="F")
        for column, source in enumerate(order):
            llr[rows[rows >= 0], column] = np.fmax(scores.llr[rows >= 0, source], -np.inf)
        columns = np.array([self._column(name, languages) for name in self.languages])
        if columns.max() < 0:
            raise PhoneloopError(
                f"{self.utterances[0].origin or 'The key'}: no language of this test "
                f"({', '.join(self.languages)}) has scores ({', '.join(languages)}); "
                "use the same names for both"
            )
        truth = columns[self.language]
        return Trials(languages, llr, truth, self.speaker, self.bootstrap, self.sizes)

    def _spelt_as_here(self, names: list[str]) -> list[str]:
        """`names`, spelt as in the key where they differ from it only in case or Unicode form."""
        unmatched = {_fold(name): name for name in self.languages if name not in names}
        return [n if n in self.languages else unmatched.pop(_fold(n), n) for n in names]

    def _column(self, language: str, languages: list[str]) -> int:
        if language in languages:
            return languages.index(language)
        if self.open_set:
            return -1
        first = next(u for u in self.utterances if u.language == language)
        raise PhoneloopError(
            f"{first.origin or 'The key'}: the language {language!r} has no column of scores "
            f"(there are {', '.join(languages)}); correct its name, or score it as out of set "
            "with --open-set"
        )


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _number(labels: list[str]) -> tuple[list[str], np.ndarray]:
    """The distinct labels in order, and each label's place among them, or -1 if it is empty."""
    names = sorted(set(labels) - {""})
    place = {name: number for number, name in enumerate(names)}
    return names, np.array([place.get(label, -1) for label in labels], int)
