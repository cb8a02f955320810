"""Scores, and their fusion over recognizers and adaptations: Eq. 3 and 5 of Leung et al."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_expit, logit

OUT_OF_SET = 0.2 / 0.3  # LRE07's prior of an unknown language, over that of the known non-targets


def evidence(margins: np.ndarray, seconds: np.ndarray, duration_shrinkage: float) -> np.ndarray:
    """[segment, language + 1]: margins, and a 1 for "unknown", weighted by the length of speech."""
    weight = (seconds / (seconds + duration_shrinkage))[:, None]
    return np.hstack([margins * weight, weight])


def segment_mean(evidence: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """An utterance's evidence is the mean of its segments' [segment, ...], by their lengths."""
    return np.tensordot(seconds, evidence, 1) / seconds.sum()


class Calibration(NamedTuple):
    scales: list[float]  # [system]
    biases: list[float]  # [language]
    unknown: float  # the margin that every system gives to an unknown language

    def log_likelihoods(self, evidence: np.ndarray) -> np.ndarray:
        """[..., language + 1] from [system, ..., language + 1]. The last is for "unknown"."""
        scaled = np.tensordot(self.scales, evidence, 1)
        return np.concatenate([scaled[..., :-1] + self.biases, scaled[..., -1:] * self.unknown], -1)


class Term(NamedTuple):
    """A term of Eq. 5: one system, or several that were calibrated together."""

    weight: float  # P(f, a)
    systems: list[int]
    calibration: Calibration

    @classmethod
    def of(cls, fields: Sequence[Any]) -> "Term":
        return cls(fields[0], fields[1], Calibration(*fields[2]))


def fuse(terms: Sequence[Term], evidence: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Eq. 5: the weighted sum of log-likelihood ratios, for each class whose prior is not 0."""
    ratios = [
        term.weight * llr(term.calibration.log_likelihoods(evidence[term.systems]), priors)
        for term in terms
    ]
    return np.sum(ratios, axis=0)


def class_priors(candidates: np.ndarray, open_set: bool) -> np.ndarray:
    """[language + 1]: equal for the languages marked as candidates."""
    priors = np.append(candidates, open_set * OUT_OF_SET * max(1, candidates.sum() - 1))
    return priors / priors.sum()


def llr(log_likelihoods: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Each class against the mixture of the others."""
    scores, priors = log_likelihoods[..., priors > 0], priors[priors > 0]
    joint = scores + np.log(priors)
    edge = np.full((*scores.shape[:-1], 1), -np.inf)
    with np.errstate(invalid="ignore"):  # a trial with no scores stays NaN
        before = np.logaddexp.accumulate(np.append(edge, joint[..., :-1], -1), -1)
        after = np.logaddexp.accumulate(np.append(edge, joint[..., :0:-1], -1), -1)[..., ::-1]
        return scores - np.logaddexp(before, after) + np.log1p(-priors)


def posteriors(ratios: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """The probabilities that ratios imply. Fused ratios need not agree, hence the scaling."""
    priors = priors[priors > 0]
    log = log_expit(ratios + logit(priors))
    probabilities = np.exp(log - log.max(axis=-1, keepdims=True))
    return probabilities / probabilities.sum(axis=-1, keepdims=True)
