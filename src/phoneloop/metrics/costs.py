"""The costs of taking the scores at their word: NIST LRE07's Cavg, LRE17's Cprimary, and Cllr.

`llr` and `truth` are as in `detection`.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from phoneloop.metrics.bootstrap import Bootstrap, average, ratio
from phoneloop.metrics.detection import targets

P_TARGET = 0.5
OUT_OF_SET_SHARE = 0.4  # of the non-targets' prior: LRE07's 0.2 of 0.5
LRE17_PRIORS = (0.5, 0.1)
CERTAIN = 10.0  # what an infinite score counts as in Cllr
DET_POINTS = 100  # for the targets, and as many for the non-targets


def threshold(p_target: float) -> float:
    """Bayes's decision: a language is accepted above it."""
    return float(np.log((1 - p_target) / p_target))


def cavg(llr: np.ndarray, truth: np.ndarray, bootstrap: Bootstrap, p_target: float) -> np.ndarray:
    """[draw]: Cavg in percent, for the open set if some trials are out of set."""
    tested = targets(truth)
    accepted, is_target = (llr > threshold(p_target))[:, tested], truth[:, None] == tested
    missed = (~accepted & is_target).any(axis=1)
    false_alarms = ratio((accepted & ~is_target).sum(axis=1), (~is_target).sum(axis=1))
    spoken, size = truth + 1, llr.shape[1] + 1  # out of set comes first
    miss = bootstrap.means(spoken, size, missed)[1:]
    false_alarm = bootstrap.means(spoken, size, false_alarms)
    return _cost(average(miss), _false_alarm(average(false_alarm[1:]), false_alarm[0]), p_target)


def cprimary(llr: np.ndarray, truth: np.ndarray, bootstrap: Bootstrap) -> np.ndarray:
    """[draw]: the mean of Cavg at two priors, each over the cost of rejecting every trial."""
    return np.mean([cavg(llr, truth, bootstrap, p) / (100 * p) for p in LRE17_PRIORS], axis=0)


def min_cavg(llr: np.ndarray, truth: np.ndarray, p_target: float) -> float:
    """Cavg in percent at the best threshold, the same one for all languages."""
    in_set = np.flatnonzero(truth >= 0)
    just_below = np.nextafter(np.unique(llr[in_set, truth[in_set]]), -np.inf)
    return float(_cost(*error_rates(llr, truth, np.append(just_below, np.inf)), p_target).min())


def det(llr: np.ndarray, truth: np.ndarray) -> pd.DataFrame:
    """Points that are evenly spread along both axes of a DET plot, in percent."""
    is_target, scores = truth[:, None] == targets(truth), llr[:, targets(truth)]
    levels = ndtr(np.linspace(-3.5, 3.5, DET_POINTS))
    sides = [scores[side] for side in (is_target, ~is_target) if side.any()]
    thresholds = np.union1d([np.quantile(s, levels, method="inverted_cdf") for s in sides], [0.0])
    miss, false_alarm = 100 * np.array(error_rates(llr, truth, thresholds))
    return pd.DataFrame({"threshold": thresholds, "miss": miss, "false_alarm": false_alarm})


def error_rates(
    llr: np.ndarray, truth: np.ndarray, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pmiss and Pfa [threshold], with the languages weighted as in Cavg: a DET curve."""

    def accepted(spoken: int, columns: np.ndarray) -> np.ndarray:
        scores = np.sort(llr[np.ix_(truth == spoken, columns)], axis=None)
        return 1 - ratio(np.searchsorted(scores, thresholds, side="right"), np.array(len(scores)))

    tested = targets(truth)
    hit, in_set = np.zeros((2, len(thresholds)))
    for spoken in tested:
        hit += accepted(spoken, tested[tested == spoken])
        in_set += accepted(spoken, tested[tested != spoken])
    return 1 - hit / len(tested), _false_alarm(in_set / len(tested), accepted(-1, tested))


def _false_alarm(in_set: np.ndarray, out_of_set: np.ndarray) -> np.ndarray:
    """Where one kind of non-target has no trials, the other takes all the weight."""
    priors = np.array([[1 - OUT_OF_SET_SHARE], [OUT_OF_SET_SHARE]])
    return average(np.array([in_set, out_of_set]), priors)


def _cost(miss: np.ndarray, false_alarm: np.ndarray, p_target: float) -> np.ndarray:
    return 100 * (p_target * miss + (1 - p_target) * false_alarm)


def language_cllrs(llr: np.ndarray, truth: np.ndarray, bootstrap: Bootstrap) -> np.ndarray:
    """[target, draw]: each target language's Cllr in bits."""

    def cllr(target: int) -> np.ndarray:
        scores, is_target = finite(llr[:, target]), truth == target
        bits = np.logaddexp(0, np.where(is_target, -scores, scores)) / np.log(2)
        return bootstrap.means(is_target, 2, bits).mean(axis=0)

    return np.array([cllr(target) for target in targets(truth)])


def finite(llr: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(llr), np.copysign(CERTAIN, llr), llr)
