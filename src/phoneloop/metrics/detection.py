"""The equal error rate (EER) of the question "is this language spoken?".

Throughout, `llr` is [trial, language], and `truth` [trial] is the column of the language that is
spoken, or -1 if it is out of set. A score of -inf is a rejection at any threshold.
"""

import numpy as np
from scipy.optimize import isotonic_regression

from phoneloop.metrics.bootstrap import Bootstrap, ratio

STEPS = 48  # a draw's thresholds on each side of the sample's crossing
LARGEST = 1e308  # stands for inf, which has no threshold above it


def targets(truth: np.ndarray) -> np.ndarray:
    """The columns of the languages that have trials. Averages leave the others out."""
    return np.flatnonzero(np.bincount(truth + 1)[1:])


class Roc:
    """One language's ROC: the targets and the non-targets below, and up to, each target score."""

    def __init__(self, scores: np.ndarray, is_target: np.ndarray) -> None:
        self.scores, self.is_target = np.minimum(scores, LARGEST), is_target
        target, nontarget = np.sort(self.scores[is_target]), np.sort(self.scores[~is_target])
        self.thresholds = np.unique(target)
        edges = _edges(self.thresholds)
        self.misses, self.rejections = (
            np.r_[0, np.searchsorted(side, edges), len(side)][:, None]
            for side in (target, nontarget)
        )

    def eer(self, bootstrap: Bootstrap) -> np.ndarray:
        """[draw]: percent. Draws cross near the sample, so thresholds thin out away from there."""
        centre = (_crossed(self.misses, self.rejections)[0] - 1) // 2
        steps = np.geomspace(1, len(self.thresholds), STEPS).round().astype(int)
        chosen = np.clip(centre + np.r_[-steps, 0, steps], 0, len(self.thresholds) - 1)
        edges = _edges(self.thresholds[np.unique(chosen)])
        size = len(edges) + 2
        bins = 1 + np.searchsorted(edges, self.scores, side="right") + size * self.is_target
        rejections, misses = bootstrap.totals(bins, 2 * size).reshape(2, size, -1).cumsum(axis=1)
        return crossing(misses, rejections)

    def hull_eer(self) -> float:
        """Percent, on the convex hull, whose corners come from pooling adjacent violators."""
        trials = (self.misses + self.rejections)[:, 0]
        points = np.unique(trials, return_index=True)[1]
        weights = np.diff(trials[points])
        fit = isotonic_regression(np.diff(self.misses[points, 0]) / weights, weights=weights)
        corners = points[fit.blocks]
        return crossing(self.misses[corners], self.rejections[corners]).item()


def crossing(misses: np.ndarray, rejections: np.ndarray) -> np.ndarray:
    """[draw]: the percentage at which Pmiss = Pfa, on straight lines between the ROC's points.

    The arguments [point, draw] count the rejected targets and non-targets, from none to all.
    """
    after = _crossed(misses, rejections)
    ends = np.array([after - 1, after]), np.arange(len(after))
    miss, rejection = ratio(misses[ends], misses[-1]), ratio(rejections[ends], rejections[-1])
    gap = miss - (1 - rejection)
    return 100 * (miss[0] + (miss[1] - miss[0]) * ratio(gap[0], gap[0] - gap[1]))


def _crossed(misses: np.ndarray, rejections: np.ndarray) -> np.ndarray:
    """[draw]: the first point at which Pmiss has reached Pfa."""
    return (ratio(misses, misses[-1]) + ratio(rejections, rejections[-1]) >= 1).argmax(axis=0)


def _edges(thresholds: np.ndarray) -> np.ndarray:
    """Each threshold and the next number above it, so that tied scores make one straight line."""
    return np.column_stack([thresholds, np.nextafter(thresholds, np.inf)]).ravel()
