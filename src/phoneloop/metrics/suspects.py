"""Labels that a classifier which never saw them contradicts."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from phoneloop.metrics.identification import posteriors

SUSPECT = 0.8  # the probability of the answer against the label


class Contradiction(NamedTuple):
    trial: int
    answer: int
    probability: float  # of the answer, were it and the label the only candidates


def contradictions(llr: np.ndarray, truth: np.ndarray) -> list[Contradiction]:
    """The wrong answers, with the highest odds against the label first.

    A classifier that errs seldom rules the true language out, as it does a wrong label. So the
    odds tell the two apart better than the answer's own probability. Trials with no scores, and
    those whose `truth` is -1, are passed over.
    """
    trials = np.flatnonzero((truth >= 0) & ~np.isnan(llr[:, 0]))
    log = np.log(posteriors(llr[trials]).clip(np.finfo(float).tiny))
    log_odds = log.max(axis=1) - log[np.arange(len(trials)), truth[trials]]
    return [
        Contradiction(int(trials[i]), int(log[i].argmax()), float(expit(log_odds[i])))
        for i in np.argsort(-log_odds, kind="stable")[: np.count_nonzero(log_odds)]
    ]
