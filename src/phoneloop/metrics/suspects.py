"""Labels that a classifier which never saw them contradicts."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from phoneloop.metrics.identification import posteriors

LOG_ODDS = np.log(4)  # against a suspect label
MOST = 0.05  # of the trials, or a weak model's own mistakes would fill the list


class Contradiction(NamedTuple):
    trial: int
    answer: int
    probability: float  # of the answer, were it and the label the only candidates
    is_suspect: bool


def contradictions(llr: np.ndarray, truth: np.ndarray) -> list[Contradiction]:
    """The wrong answers, with the highest odds against the label first.

    A classifier that errs seldom rules the true language out, as it does a wrong label. So the
    odds tell the two apart better than the answer's own probability. Trials with no scores, and
    those whose `truth` is -1, are passed over. Beyond the first MOST, a suspect label must lose to
    the average other language too, which the true one seldom does however weak the model.
    """
    trials = np.flatnonzero((truth >= 0) & ~np.isnan(llr[:, 0]))
    log = np.log(posteriors(llr[trials]).clip(np.finfo(float).tiny))
    log_odds = log.max(axis=1) - log[np.arange(len(trials)), truth[trials]]
    order = np.argsort(-log_odds, kind="stable")[: np.count_nonzero(log_odds)]
    is_suspect = llr[trials, truth[trials]] < -LOG_ODDS
    first = order[: int(MOST * len(trials))]
    is_suspect[first] = log_odds[first] > LOG_ODDS
    return [
        Contradiction(trials[i], log[i].argmax(), float(expit(log_odds[i])), is_suspect[i])
        for i in order
    ]
