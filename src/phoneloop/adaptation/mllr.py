"""Global MLLR with full transforms: Eq. 6 and 7 of Leung et al.

Each estimate is smoothed with `prior` frames of the statistics that the model expects of itself,
whose best transform is the identity. Row i has a quadratic term G[i] and a linear term k[i].
"""

import numpy as np

from phoneloop.adaptation.model import AdaptedModel
from phoneloop.adaptation.rows import solve
from phoneloop.adaptation.statistics import (
    Statistics,
    cross_moments,
    expected_of_means,
    expected_of_spread,
    moments,
    places,
)

LEAST_PRIOR = 1e-4  # of the frames: keeps even the plain estimate from being singular


def mean(model: AdaptedModel, seen: Statistics, prior: float) -> AdaptedModel:
    """Eq. 6: μ' = Aμ + b. Each row has a closed form."""
    size, expected = seen.dimensions, _frames(prior, seen) * expected_of_means(model)
    quadratic = moments(seen.weights, seen.means, size) + expected
    linear = cross_moments(seen.weights * seen.centroids, seen.means, size)
    return model.then(means=solve(quadratic, linear + _own_rows(expected, size), 0.0))


def variance(model: AdaptedModel, seen: Statistics, prior: float) -> AdaptedModel:
    """Eq. 7: Σ' = HΣHᵀ. Features and means are multiplied by H⁻¹, so Σ stays diagonal."""
    size, prior = seen.dimensions, _frames(prior, seen)
    quadratic = moments(seen.weights, seen.centroids - seen.means, size, less=seen.centroids)
    quadratic += seen.feature_moments  # which makes it the frames' scatter around their means
    quadratic += prior * expected_of_spread(model.gmm)
    transform = np.zeros((size, size + 1))
    transform[:, :-1] = solve(quadratic, np.zeros((size, size)), seen.frames + prior)
    return model.then(features=transform, means=transform)


def cmllr(model: AdaptedModel, seen: Statistics, prior: float) -> AdaptedModel:
    """Eq. 6 and 7 with A = H, which is one transform of the features."""
    size, prior, of_means = seen.dimensions, _frames(prior, seen), expected_of_means(model)
    quadratic = seen.feature_moments + prior * (of_means + expected_of_spread(model.gmm))
    linear = cross_moments(seen.weights * seen.means, seen.centroids, size)
    linear = linear + prior * _own_rows(of_means, size)
    return model.then(features=solve(quadratic, linear, seen.frames + prior))


ESTIMATORS = {"mean": mean, "variance": variance, "cmllr": cmllr}


def _frames(prior: float, seen: Statistics) -> float:
    return max(prior, LEAST_PRIOR * seen.frames)


def _own_rows(quadratic: np.ndarray, size: int) -> np.ndarray:
    """Row i of G[i]."""
    return quadratic[places(size + 1)[:-1], np.arange(size)[:, None]]
