"""The linear classifiers, from scikit-learn. Every class weighs the same, whatever its size."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC
from sklearn.utils.extmath import randomized_svd

SEED = 0
Hyperplanes = tuple[np.ndarray, np.ndarray]  # weights [class, axis] and biases [class]


def ridge(
    points: np.ndarray, labels: np.ndarray, sample_weight: np.ndarray, penalty: float
) -> Hyperplanes:
    targets = 2 * np.eye(labels.max() + 1, dtype=np.float32)[labels] - 1
    fitted = Ridge(penalty, solver="cholesky").fit(points, targets, sample_weight=sample_weight)
    return fitted.coef_, fitted.intercept_


def kernel_ridge(
    kernel: np.ndarray,
    training: np.ndarray,
    targets: np.ndarray,
    sample_weight: np.ndarray,
    penalties: Sequence[float],
) -> np.ndarray:
    """The margins [penalty, example, class] that `ridge` gives, from one Cholesky factor each.

    `kernel` is [example, training example], and is overwritten.
    """
    shares = (sample_weight / sample_weight.sum()).astype(np.float32)
    kernel -= shares @ kernel[training]
    kernel -= (kernel @ shares)[:, None]
    biases, margins = shares @ targets[training], []
    centred = (targets[training] - biases).astype(np.float32)
    for penalty in penalties:
        gram = kernel[training]
        gram[np.diag_indices(len(gram))] += penalty / sample_weight
        factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
        margins.append(kernel @ cho_solve(factor, centred, check_finite=False) + biases)
    return np.stack(margins)


def svm(
    points: np.ndarray, labels: np.ndarray, sample_weight: np.ndarray, penalty: float
) -> Hyperplanes:
    model = LinearSVC(C=1 / penalty, dual=True, tol=0.01, random_state=SEED)
    return _per_class(model, points, labels, sample_weight)


def logistic(
    points: np.ndarray, labels: np.ndarray, sample_weight: np.ndarray, penalty: float
) -> Hyperplanes:
    return _per_class(LogisticRegression(C=16 / penalty), points, labels, sample_weight)


MODELS = {model.__name__: model for model in (ridge, svm, logistic)}


def nuisance_axes(points: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """[nuisance, axis]: the directions of greatest variance within the classes."""
    means = np.stack([points[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    count = min(count, len(points) // 4)
    return randomized_svd(points - means[labels], max(count, 1), random_state=SEED)[2][:count]


def _per_class(
    model: LinearSVC | LogisticRegression,
    points: np.ndarray,
    labels: np.ndarray,
    sample_weight: np.ndarray,
) -> Hyperplanes:
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        model.fit(points, labels, sample_weight=sample_weight)
    signs = np.array([-1, 1] if len(model.coef_) == 1 else [1])  # two classes share a hyperplane
    return signs[:, None] * model.coef_, signs * model.intercept_
