"""Adding languages to a trained classifier, whose own training speech is not at hand.

Ridge regression with no intercept learns each of the user's languages against 0, on the
classifier's own centred vectors. Their origin, the mean of all that it has heard, stands in for
the other languages, so one language is enough. The result is added to the classifier's margins.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import inv, solve

from phoneloop.backend.calibration import balanced
from phoneloop.backend.classifier import Linear
from phoneloop.backend.training import Examples, Refit

# Chosen on the languages of commonvoice-extra that `world` lacks, among its others.
GAIN, MOST_GAIN = 2.0, 4.0  # of the regression
TYPICAL = 1.35  # what a new language's gain gives its held-out speech, however little it has
FLOOR = -1.6  # the margin of a new language, for speech that is like none of the user's
# The classifier is less sure of degraded speech. Unless this is too, all such speech is the user's.
PERTURBED = 0.5
PENALTY = 1.0
MOST = 6144  # examples that are fitted


def widened(base: Linear, known: Sequence[str], languages: Sequence[str]) -> Linear:
    """The classifier of the `known` languages, with a row for each of `languages`."""
    places = [languages.index(name) for name in known]
    weights = np.zeros((len(languages), len(base.mean)), np.float32)
    biases = np.full(len(languages), FLOOR, np.float32)
    weights[places], biases[places] = base.weights, base.biases
    return Linear(base.mean, weights, biases, np.arange(len(languages)))


def extend(
    base: Linear, examples: Examples, diagnose: Callable[[Refit, np.ndarray | None], None]
) -> tuple[Linear, np.ndarray]:
    """The classifier from all folds, and margins [example, language] from the other folds."""
    truth, folds = examples.class_languages[examples.classes], examples.folds

    def point(i: int) -> np.ndarray:
        centred = examples.vector(i) - base.mean
        return (centred / max(np.linalg.norm(centred), 1e-6)).astype(np.float32)

    def points(chosen: np.ndarray) -> np.ndarray:
        return np.stack(list(map(point, chosen.tolist())))

    fitted = _sample(truth)
    support, blocks = points(fitted), np.array_split(np.arange(len(truth)), 1 + len(truth) // 512)
    products = [(x @ support.T, x @ base.weights.T) for x in map(points, blocks)]
    kernel, before = map(np.concatenate, zip(*products, strict=True))
    targets, is_new = np.eye(len(base.weights))[truth[fitted]], ~base.weights.any(axis=1)
    targets[~examples.natural[fitted]] *= PERTURBED

    def duals(training: np.ndarray) -> np.ndarray:
        """[fitted example, language], with 0 for those that are left out."""
        used, found = np.flatnonzero(training[fitted]), np.zeros(targets.shape, np.float32)
        sample_weight = balanced(truth[fitted[used]]) * len(used)
        gram = kernel[np.ix_(fitted[used], used)] + np.diag(PENALTY / sample_weight)
        inverse = inv(gram)
        found[used] = inverse @ targets[used]
        means = _held_out_means(inverse, found[used], targets[used], folds[fitted[used]])
        gains = (TYPICAL / means.clip(TYPICAL / MOST_GAIN)).clip(GAIN)
        return found * np.where(is_new, gains, GAIN).astype(np.float32)

    def refit(training: np.ndarray, tested: int) -> np.ndarray:
        return before + base.biases + kernel @ duals(training)

    held_out = np.empty_like(before)
    for fold in np.unique(folds):
        held_out[folds == fold] = refit(folds != fold, fold)[folds == fold]
    diagnose(refit, None)
    weights = base.weights + duals(np.ones(len(truth), bool)).T @ support
    return Linear(base.mean, weights, base.biases, base.first_classes), held_out


def _held_out_means(
    inverse: np.ndarray, duals: np.ndarray, targets: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """[language]: what the ridge gives its unperturbed examples, each with its fold left out."""
    predicted = targets.copy()
    for own in (folds == fold for fold in np.unique(folds)):
        predicted[own] -= solve(inverse[np.ix_(own, own)], duals[own], assume_a="pos")
    is_own = targets == 1
    return np.sum(predicted, axis=0, where=is_own) / is_own.sum(axis=0).clip(1)


def _sample(truth: np.ndarray) -> np.ndarray:
    """All the examples, or as many of each language as fit, evenly spaced."""
    groups = [np.flatnonzero(truth == language) for language in np.unique(truth)]
    each = len(truth) if len(truth) <= MOST else MOST // len(groups)
    return np.concatenate([own[:: -(-len(own) // each)] for own in groups])
