"""The question "which language is it?": accuracy, confusions and calibration of the top score.

`llr` and `truth` are as in `detection`. Out-of-set trials have no right answer, and are
left out of the accuracy and the calibration.
"""

from typing import NamedTuple

import numpy as np

from phoneloop.backend import fusion
from phoneloop.metrics.bootstrap import average, ratio

RELIABILITY_BINS = 10


class Reliability(NamedTuple):
    """Each field is [bin], for the bins of confidence that hold trials."""

    trials: np.ndarray
    confidence: np.ndarray  # percent
    accuracy: np.ndarray  # percent

    @property
    def ece(self) -> float:
        """The expected calibration error, in points."""
        return float(average(np.abs(self.confidence - self.accuracy), self.trials))


def is_scored(llr: np.ndarray) -> np.ndarray:
    return llr.max(axis=1) > -np.inf


def answers(llr: np.ndarray) -> np.ndarray:
    """[trial, language]: 1 for the top score, shared among ties; all 0 for an unscored trial."""
    top = (llr == llr.max(axis=1, keepdims=True)) & (llr > -np.inf)
    return top / np.maximum(top.sum(axis=1, keepdims=True), 1)


def correct(llr: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """[trial]: the share of the answer that is right."""
    return np.where(truth >= 0, answers(llr)[np.arange(len(truth)), truth], 0)


def posteriors(llr: np.ndarray) -> np.ndarray:
    """[trial, language]: the probabilities, with equal priors, that scored trials' llr imply."""
    return fusion.posteriors(llr, np.full(llr.shape[1], 1 / llr.shape[1]))


def reliability(llr: np.ndarray, truth: np.ndarray) -> Reliability:
    """How often the top language is right, in equal-width bins of its probability."""
    counted = is_scored(llr) & (truth >= 0)
    llr, truth = llr[counted], truth[counted]
    confidence = posteriors(llr).max(axis=1)
    bins = np.minimum(confidence * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    trials = np.bincount(bins)
    means = [ratio(np.bincount(bins, 100 * x), trials) for x in (confidence, correct(llr, truth))]
    return Reliability(*(values[trials > 0] for values in (trials, *means)))
