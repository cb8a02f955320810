"""All the metrics of one system on one test, as rows for tables."""

from functools import cached_property

import numpy as np
import pandas as pd

from phoneloop.metrics import costs, identification, intervals
from phoneloop.metrics.bootstrap import average
from phoneloop.metrics.detection import Roc, targets
from phoneloop.metrics.intervals import SampleSize
from phoneloop.metrics.key import Key
from phoneloop.metrics.rows import Row
from phoneloop.metrics.scores import Scores

HEADLINE = ("trials", "eer", "cavg", "accuracy", "cllr")
BLOCK = 10_000  # trials at a time, to bound memory


class Evaluation:
    def __init__(self, key: Key, scores: Scores) -> None:
        self.key, self.bootstrap, self.scores = key, key.bootstrap, key.align(scores)
        self.missing = self.scores.iloc[:, 0].isna().to_numpy()  # [trial]
        self.scores.loc[self.missing] = -np.inf
        self.llr, self.truth = self.scores.to_numpy(), key.truth(list(self.scores))
        self.targets = {self.scores.columns[column]: column for column in targets(self.truth)}
        self.sizes = dict(zip(key.languages, self.bootstrap.sizes, strict=True))
        self.size = SampleSize.of(self.bootstrap.sizes)
        self.eers, self.hull_eers = {}, {}  # by language: [draw], and a number
        for name, column in self.targets.items():
            roc = Roc(self.llr[:, column], self.truth == column)
            self.eers[name], self.hull_eers[name] = roc.eer(self.bootstrap), roc.hull_eer()
        self.eer = average(np.array(list(self.eers.values())))  # [draw]

    @cached_property
    def cllrs(self) -> np.ndarray:
        """[target, draw]"""
        return costs.language_cllrs(self.llr, self.truth, self.bootstrap)

    @cached_property
    def answers(self) -> pd.DataFrame:
        blocks = (slice(start, start + BLOCK) for start in range(0, len(self.truth), BLOCK))
        parts = (identification.answers(self.llr[block], self.truth[block]) for block in blocks)
        return pd.concat(parts, ignore_index=True)

    def overall(self, p_target: float = costs.P_TARGET) -> Row:
        """The metrics over all languages, the headline ones first."""
        accuracy = self.bootstrap.means(self.truth >= 0, 2, self.answers.accuracy)[1]
        cavg = costs.cavg(self.llr, self.truth, self.bootstrap, p_target)
        cprimary = costs.cprimary(self.llr, self.truth, self.bootstrap)
        in_set = SampleSize.of([self.sizes[name] for name in self.targets])
        row = {
            "trials": len(self.truth),
            **intervals.rate("eer", self.eer, self.size),
            **intervals.rate("cavg", cavg, self.size),
            **intervals.rate("accuracy", accuracy, in_set),
            **intervals.cost("cllr", average(self.cllrs), self.size),
            "min_cavg": costs.min_cavg(self.llr, self.truth, p_target),
            "ece": identification.ece(self.answers),
            "unscored": self.answers.unscored.sum(),
            "out_of_set": (self.truth < 0).sum(),
            "speakers": self.key.speaker.max() + 1,
            "eer_hull": np.mean(list(self.hull_eers.values())),
            **intervals.cost("cprimary", cprimary, self.size),
        }
        return {name: row[name] for name in HEADLINE} | row

    def languages(self, baseline: "Evaluation | None" = None) -> list[Row]:
        """A row for each target language, with its paired difference from `baseline`, if any."""
        bins = self.truth + 1, self.llr.shape[1] + 1
        accuracy = self.bootstrap.means(*bins, self.answers.accuracy)[1:]
        rows = []
        for (name, column), cllr in zip(self.targets.items(), self.cllrs, strict=True):
            spoken, size = self.truth == column, SampleSize.of([self.sizes[name]])
            row = {
                "language": name,
                "trials": spoken.sum(),
                **intervals.rate("eer", self.eers[name], size),
                **intervals.rate("accuracy", accuracy[column], size),
                **intervals.cost("cllr", cllr, size),
                "unscored": (spoken & self.answers.unscored).sum(),
                "speakers": (pd.unique(self.key.speaker[spoken]) >= 0).sum(),
                "eer_hull": self.hull_eers[name],
            }
            if baseline and name in baseline.eers:
                row |= self._paired(baseline, self.eers[name], baseline.eers[name], size)
            rows.append(row)
        return rows

    def against(self, baseline: "Evaluation") -> Row:
        return self._paired(baseline, self.eer, baseline.eer, self.size)

    def _paired(
        self, baseline: "Evaluation", eer: np.ndarray, other: np.ndarray, size: SampleSize
    ) -> Row:
        """Both EERs are [draw] on the same key, and so on the same draws of speakers."""
        if np.array_equal(self.llr, baseline.llr):
            other = eer
        return {
            "eer": eer[0],
            "baseline_eer": other[0],
            **intervals.difference("difference", eer, other, size),
            **intervals.relative_gain("relative_gain", eer, other, size),
        }
