"""A test's true labels, and a system's scores lined up with them."""

from functools import cached_property

import numpy as np
import pandas as pd

from phoneloop.corpus.labels import label_key
from phoneloop.errors import PhoneloopError
from phoneloop.metrics.bootstrap import Bootstrap
from phoneloop.metrics.scores import Scores


class Key:
    """Trials are in the order of their ids, so that no result depends on the order of rows."""

    def __init__(self, labels: pd.DataFrame, open_set: bool = False) -> None:
        """`labels` is as `corpus.key` gives it."""
        ids = labels.utterance.tolist()
        self.labels = labels.take(sorted(range(len(ids)), key=ids.__getitem__))
        self.ids, self.open_set = pd.Index(self.labels.utterance), open_set
        self.language, self.languages = pd.factorize(self.labels.language, sort=True)
        named = self.labels.speaker.where(self.labels.speaker != "")
        self.speaker = pd.factorize(named, sort=True)[0]  # [trial], -1 if none is named
        if "" in self.languages:
            raise PhoneloopError(
                f"{self._origin('')}: utterance {self._first('').utterance!r} has no language; "
                "give it one, or take it out of the test"
            )

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap.of(self.speaker, self.language)

    def table(self) -> pd.DataFrame:
        """A manifest with the labels and no audio."""
        labels = self.labels[["utterance", "language", "speaker", "fold", "nominal_duration"]]
        return labels.loc[:, (labels != "").any()]

    def by_duration(self) -> dict[str, "Key"]:
        """A key for each nominal duration, shortest first."""
        groups = self.labels.groupby("nominal_duration", observed=True)
        durations = filter(None, self.labels.nominal_duration.unique())
        order = sorted(durations, key=lambda duration: (len(duration.partition(".")[0]), duration))
        return {duration: Key(groups.get_group(duration), self.open_set) for duration in order}

    def align(self, scores: Scores) -> pd.DataFrame:
        """[trial, language]. An unscored trial gets -inf, and one with no row NaN."""
        unmatched = {label_key(n): n for n in self.languages if n not in scores.languages}
        names = [  # spelt as in the key, where they differ from it only in case or the like
            name if name in self.languages else unmatched.pop(label_key(name), name)
            for name in scores.languages
        ]
        rows = self.ids.get_indexer(pd.Index(scores.utterances, object))
        llr = np.full((len(names), len(self.ids) + 1), np.nan)  # row -1 takes other utterances
        for column, source in zip(llr, np.argsort(names), strict=True):
            column[rows] = np.fmax(scores.llr[:, source], -np.inf)
        return pd.DataFrame(llr.T[:-1], self.ids, sorted(names), copy=False)

    def truth(self, scored: list[str]) -> np.ndarray:
        """[trial]: the spoken language's place among those `scored`, or -1 if it is out of set."""
        columns = pd.Index(scored).get_indexer(self.languages)
        first = self.languages[columns.argmin()]
        if columns.min() < 0 and not self.open_set:
            raise PhoneloopError(
                f"{self._origin(first)}: the language {first!r} has no column of scores "
                f"(there are {', '.join(scored)}); correct its name, or score it as out of set "
                "with --open-set"
            )
        if columns.max() < 0:
            raise PhoneloopError(
                f"{self._origin(first)}: no language of this test ({', '.join(self.languages)}) "
                f"has scores ({', '.join(scored)}); use the same names for both"
            )
        return columns[self.language]

    def _origin(self, language: str) -> str:
        return self._first(language).origin or "The key"

    def _first(self, language: str) -> pd.Series:
        return self.labels[self.labels.language == language].sort_index().iloc[0]
