"""All the metrics of one system on one test, as rows for tables."""

from functools import cached_property

import numpy as np
from scipy.special import ndtr

from phoneloop.metrics import costs, identification, intervals
from phoneloop.metrics.bootstrap import average
from phoneloop.metrics.detection import Roc, targets
from phoneloop.metrics.intervals import SampleSize
from phoneloop.metrics.key import Trials
from phoneloop.metrics.rows import Row

HEADLINE = ("trials", "eer", "cavg", "accuracy", "cllr")
DET_POINTS = 100  # for the targets, and as many for the non-targets


class Evaluation:
    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.llr, self.truth, self.bootstrap = trials.llr, trials.truth, trials.bootstrap
        self.size = SampleSize.of(list(trials.sizes.values()))

    @cached_property
    def _eers(self) -> tuple[dict[str, np.ndarray], dict[str, float]]:
        crossings, hulls = {}, {}
        for target in targets(self.truth):
            name, roc = (
                self.trials.languages[target],
                Roc(self.llr[:, target], self.truth == target),
            )
            crossings[name], hulls[name] = roc.eer(self.bootstrap), roc.hull_eer()
        return crossings, hulls

    @property
    def eers(self) -> dict[str, np.ndarray]:
        """[draw] for each target language"""
        return self._eers[0]

    @cached_property
    def eer(self) -> np.ndarray:
        """[draw]"""
        return average(np.array(list(self.eers.values())))

    @cached_property
    def cllrs(self) -> np.ndarray:
        """[target, draw]"""
        return costs.language_cllrs(self.llr, self.truth, self.bootstrap)

    @cached_property
    def correct(self) -> np.ndarray:
        """[trial], in percent"""
        return 100 * identification.correct(self.llr, self.truth)

    @cached_property
    def reliability(self) -> identification.Reliability:
        return identification.reliability(self.llr, self.truth)

    def overall(self) -> Row:
        """The metrics over all languages, the headline ones first."""
        in_set = self.truth >= 0
        accuracy = self.bootstrap.means(in_set, 2, self.correct)[1]
        cavg = costs.cavg(self.llr, self.truth, self.bootstrap)
        in_set_size = SampleSize.of([self.trials.sizes[name] for name in self.eers])
        row = {
            "trials": len(self.truth),
            **intervals.rate("eer", self.eer, self.size),
            **intervals.rate("cavg", cavg, self.size),
            **intervals.rate("accuracy", accuracy, in_set_size),
            **intervals.cost("cllr", average(self.cllrs), self.size),
            "min_cavg": costs.min_cavg(self.llr, self.truth),
            "ece": self.reliability.ece,
            "unscored": int((~identification.is_scored(self.llr)).sum()),
            "out_of_set": int((~in_set).sum()),
            "speakers": _speakers(self.trials.speaker),
            "eer_hull": float(np.mean(list(self._eers[1].values()))),
        }
        return {name: row[name] for name in HEADLINE} | row

    def languages(self, baseline: "Evaluation | None" = None) -> list[Row]:
        """A row for each target language, with its paired difference from `baseline`, if any."""
        names, scored = self.trials.languages, identification.is_scored(self.llr)
        accuracy = self.bootstrap.means(self.truth + 1, len(names) + 1, self.correct)[1:]
        rows = []
        for target, cllr in zip(targets(self.truth), self.cllrs, strict=True):
            name, spoken = names[target], self.truth == target
            size = SampleSize.of([self.trials.sizes[name]])
            row = {
                "language": name,
                "trials": int(spoken.sum()),
                **intervals.rate("eer", self.eers[name], size),
                **intervals.rate("accuracy", accuracy[target], size),
                **intervals.cost("cllr", cllr, size),
                "unscored": int((spoken & ~scored).sum()),
                "speakers": _speakers(self.trials.speaker[spoken]),
                "eer_hull": self._eers[1][name],
            }
            if baseline and name in baseline.eers:
                row |= self._paired(baseline, self.eers[name], baseline.eers[name], size)
            rows.append(row)
        return rows

    def confusions(self) -> list[Row]:
        """How many trials of each language got each answer. An empty answer means unscored."""
        names = self.trials.languages
        answers = identification.answers(self.llr)
        answers = np.column_stack([answers, ~identification.is_scored(self.llr)])
        return [
            {"language": names[target], "answer": answer, "trials": f"{count:.10g}"}
            for target in targets(self.truth)
            for answer, count in zip(
                [*names, ""], answers[self.truth == target].sum(axis=0), strict=True
            )
            if count
        ]

    def det(self) -> list[Row]:
        """Points that are evenly spread along both axes of a DET plot, in percent."""
        tested = targets(self.truth)
        is_target, scores = self.truth[:, None] == tested, self.llr[:, tested]
        levels = ndtr(np.linspace(-3.5, 3.5, DET_POINTS))
        sides = [np.sort(scores[side]) for side in (is_target, ~is_target) if side.any()]
        thresholds = np.unique(
            np.concatenate([[costs.THRESHOLD], *(s[(levels * len(s)).astype(int)] for s in sides)])
        )
        rates = costs.error_rates(self.llr, self.truth, thresholds)
        return [
            {"threshold": threshold, "miss": 100 * miss, "false_alarm": 100 * false_alarm}
            for threshold, miss, false_alarm in zip(thresholds, *rates, strict=True)
        ]

    def reliability_bins(self) -> list[Row]:
        return [
            {"confidence": confidence, "accuracy": accuracy, "trials": int(trials)}
            for trials, confidence, accuracy in zip(*self.reliability, strict=True)
        ]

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


def _speakers(speaker: np.ndarray) -> int:
    return len(np.unique(speaker[speaker >= 0]))
