"""The question "which language is it?": accuracy, confusions and calibration of the top score.

`llr` and `truth` are as in `detection`. Out-of-set trials have no right answer, and are
left out of the accuracy and the calibration.
"""

import numpy as np
import pandas as pd

from phoneloop.backend import fusion
from phoneloop.metrics.bootstrap import average

RELIABILITY_BINS = 10


def answers(llr: np.ndarray, truth: np.ndarray) -> pd.DataFrame:
    """A row a trial: `unscored`, and the top language's `confidence` and `accuracy` in percent."""
    top = _top(llr)
    unscored = ~top.any(axis=1)
    accuracy = 100 * (truth >= 0) * top[np.arange(len(truth)), truth]
    with np.errstate(invalid="ignore"):  # unscored trials have no posteriors
        confidence = np.where(truth >= 0, 100 * posteriors(llr).max(axis=1), np.nan)
    return pd.DataFrame({"unscored": unscored, "confidence": confidence, "accuracy": accuracy})


def confusions(scores: pd.DataFrame, truth: np.ndarray) -> pd.DataFrame:
    """How many trials of each language got each answer. An empty answer means unscored."""
    top = pd.DataFrame(_top(scores.to_numpy()), columns=scores.columns)[truth >= 0]
    top[""] = ~top.any(axis=1)
    counts = top.groupby(scores.columns[truth[truth >= 0]]).sum().stack()
    counts = counts[counts > 0].rename_axis(["language", "answer"])
    return counts.map("{:.10g}".format).reset_index(name="trials")


def _top(llr: np.ndarray) -> np.ndarray:
    """[trial, language]: 1 for the top score, shared among ties; all 0 for an unscored trial."""
    top = (llr == llr.max(axis=1, keepdims=True)) & (llr > -np.inf)
    return top / np.maximum(top.sum(axis=1, keepdims=True), 1)


def posteriors(llr: np.ndarray) -> np.ndarray:
    """[trial, language]: the probabilities, with equal priors, that scored trials' llr imply."""
    return fusion.posteriors(llr, np.full(llr.shape[1], 1 / llr.shape[1]))


def reliability(answers: pd.DataFrame) -> pd.DataFrame:
    """How often the top language is right, in equal-width bins of its probability."""
    number = np.floor(answers.confidence * RELIABILITY_BINS / 100).clip(upper=RELIABILITY_BINS - 1)
    bins = answers.groupby(number.to_numpy())
    return bins[["confidence", "accuracy"]].mean().assign(trials=bins.size())


def ece(answers: pd.DataFrame) -> float:
    """The expected calibration error, in points."""
    confidence, accuracy, trials = reliability(answers).to_numpy().T
    return float(average(np.abs(confidence - accuracy), trials))
