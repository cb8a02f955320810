"""From margins to log-likelihoods: multinomial logistic regression with equal priors.

It is fitted on margins of speech that the classifiers did not see. With the margins of several
systems it is also their trained fusion.
"""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from phoneloop.backend.fusion import Calibration

LEAST_SCALE = 1e-2  # margins that say nothing keep their order all the same
# Precisions of the priors on a system's departure from the mean scale, and on a language's bias.
SCALE_PRIOR, BIAS_PRIOR = 4.0, 2.0


def balanced(labels: np.ndarray) -> np.ndarray:
    """Weights that sum to 1, and give each label the same share."""
    counts = np.bincount(labels)
    return 1 / (counts[labels] * np.count_nonzero(counts))


def cross_entropy(margins: np.ndarray, truth: np.ndarray) -> float:
    """Of margins [example, language] at their best scale."""
    weighted = _targets(truth, margins.shape[1])
    best = minimize_scalar(
        lambda scale: -np.vdot(weighted, log_softmax(scale * margins, axis=1)), bounds=(0, 100)
    )
    return float(best.fun)


def calibrate(evidence: np.ndarray, truth: np.ndarray) -> Calibration:
    """`evidence` is [system, example, language + 1], as `fusion.evidence` gives it."""
    margins = evidence[..., :-1].astype(float)
    systems, examples, languages = margins.shape
    weighted = _targets(truth, languages)
    sample_weight = weighted.sum(axis=1, keepdims=True)
    spread = margins.std(axis=2).mean(axis=1).clip(1e-6)
    margins /= spread[:, None, None]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scales, biases = np.split(parameters, [systems])
        log_posteriors = log_softmax(np.tensordot(scales, margins, 1) + biases, axis=1)
        errors = sample_weight * np.exp(log_posteriors) - weighted
        departures = np.append(scales - scales.mean(), biases)
        pull = departures * np.repeat([SCALE_PRIOR, BIAS_PRIOR], [systems, languages]) / examples
        gradient = np.append(np.tensordot(margins, errors, 2), errors.sum(axis=0))
        return pull @ departures / 2 - np.vdot(weighted, log_posteriors), gradient + pull

    start = np.append(np.full(systems, 1 / systems), np.zeros(languages))
    bounds = [(LEAST_SCALE / systems, None)] * systems + [(None, None)] * languages
    found = minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
    scales, biases = found[:systems] / spread, found[systems:]
    return Calibration(
        scales.tolist(), biases.tolist(), _unknown_margin(evidence, truth, scales, biases)
    )


def _targets(truth: np.ndarray, languages: int) -> np.ndarray:
    """[example, language], class-balanced, with Platt's label smoothing."""
    doubt = 1 / (len(truth) + 2)
    targets = np.where(truth[:, None] == np.arange(languages), 1 - doubt, doubt / (languages - 1))
    return targets * balanced(truth)[:, None]


def _unknown_margin(
    evidence: np.ndarray, truth: np.ndarray, scales: np.ndarray, biases: np.ndarray
) -> float:
    """The fixed margin of "none of these". Each example also stands for an unknown language.

    For that its own language is taken away, and its margin is shared out among the others.
    """
    scaled = np.tensordot(scales, evidence, 1)
    known, unit = scaled[:, :-1], scaled[:, -1]
    own = truth[:, None] == np.arange(known.shape[1])
    shift = (known[own] - known.mean(axis=1)) / (known.shape[1] - 1)
    levels = [
        np.log(np.mean(np.exp(s - s.max(axis=1, keepdims=True)), axis=1)) + s.max(axis=1)
        for s in (known + biases, (known + biases + shift[:, None])[~own].reshape(len(own), -1))
    ]

    def loss(margin: float) -> float:
        errors = np.logaddexp(0, margin * unit - levels[0]) + np.logaddexp(
            0, levels[1] - margin * unit
        )
        return float(balanced(truth) @ errors)

    reach = np.abs(known / unit[:, None]).max()
    return float(minimize_scalar(loss, bounds=(-reach, reach)).x)
