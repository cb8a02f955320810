"""Classifiers that work in the span of the training vectors.

Up to `limit` vectors, that span holds the exact solution, and one Gram matrix serves all folds and
languages. Beyond it, neighbours of the same fold and class form clusters, and the span is that of
their centroids. The vectors stream by, so memory is the basis and `limit` numbers a vector.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

BLOCK = 256  # vectors in memory at once
JITTER = 1e-5  # of the mean squared length: keeps the basis independent in float32


class Coordinates(NamedTuple):
    """Of vectors that are centred on the mean of the training vectors and have length 1."""

    points: np.ndarray  # [vector, axis]
    clusters: np.ndarray  # those that span the axes
    shares: np.ndarray  # of each cluster in the mean
    factor: np.ndarray  # Cholesky's, of the centred clusters' Gram matrix


class Subspace:
    def __init__(self, vector: Callable[[int], np.ndarray], runs: np.ndarray, limit: int) -> None:
        """`runs` labels each vector. A cluster lies within one run of equal labels."""
        self._clusters = cluster(runs, limit)
        self._sizes = np.bincount(self._clusters)
        self._basis = np.zeros((len(self._sizes), len(vector(0))), np.float32)
        for i, own in enumerate(self._clusters):
            self._basis[own] += vector(i)
        self._basis /= self._sizes[:, None]
        # Short vectors depend on each other, and float32's rounding would outweigh the jitter.
        is_short = self._basis.shape[1] < 2 * len(self._basis)
        precise = self._basis.astype(float) if is_short else self._basis
        self._gram = precise @ precise.T
        self._products = self._gram.astype(np.float32, copy=False)
        self._squares = self._products.diagonal()
        if len(self._basis) < len(runs):
            self._products = np.empty((len(runs), len(self._basis)), np.float32)
            self._squares = np.empty(len(runs), np.float32)
            for start in range(0, len(runs), BLOCK):
                block = np.stack([vector(i) for i in range(len(runs))[start : start + BLOCK]])
                self._products[start : start + BLOCK] = block @ self._basis.T
                self._squares[start : start + BLOCK] = np.einsum("nd,nd->n", block, block)

    @property
    def is_exact(self) -> bool:
        return len(self._basis) == len(self._clusters)

    def kernel(self, training: np.ndarray) -> np.ndarray:
        """The products of all `coordinates` with those of the training vectors, if it is exact."""
        products = self._gram[:, training]
        along_mean = products.mean(axis=1, dtype=float)
        mean_square = along_mean[training].mean()
        lengths = np.sqrt((self._gram.diagonal() - 2 * along_mean + mean_square).clip(1e-12))
        products -= along_mean[:, None]
        products -= along_mean[training] - mean_square
        products /= lengths[:, None]
        products /= lengths[training]
        return products.astype(np.float32, copy=False)

    def coordinates(self, training: np.ndarray) -> Coordinates:
        """All vectors, on axes that depend only on those marked as `training`."""
        clusters = np.unique(self._clusters[training])
        shares = self._sizes[clusters] / self._sizes[clusters].sum()
        gram = self._gram[np.ix_(clusters, clusters)].astype(float)
        toward_mean = gram @ shares
        mean_square = shares @ toward_mean
        centred = gram - toward_mean - toward_mean[:, None] + mean_square
        factor = cholesky(
            centred + JITTER * gram.diagonal().mean() * np.eye(len(clusters)), lower=True
        )
        products = self._products[:, clusters]
        along_mean = products @ shares.astype(np.float32)
        lengths = np.sqrt((self._squares - 2 * along_mean + mean_square).clip(1e-12))
        products -= along_mean[:, None]
        products -= toward_mean - mean_square
        products /= lengths[:, None]
        points = solve_triangular(
            factor.astype(np.float32), products.T, lower=True, overwrite_b=True, check_finite=False
        )
        return Coordinates(points.T, clusters, shares, factor)

    def expand(self, axes: Coordinates, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean, and `weights` [class, axis] as [class, dimension] of the vectors themselves."""
        on_clusters = solve_triangular(axes.factor, weights.T, lower=True, trans="T").T
        on_clusters -= np.outer(on_clusters.sum(axis=1), axes.shares)
        mixtures = np.zeros((1 + len(weights), len(self._basis)), np.float32)
        mixtures[:, axes.clusters] = np.vstack([axes.shares, on_clusters])
        expanded = mixtures @ self._basis
        return expanded[0], expanded[1:]


def cluster(runs: np.ndarray, limit: int) -> np.ndarray:
    """Each vector's cluster. A run gets its share of about `limit` clusters, and at least one."""
    starts = np.flatnonzero(np.append(True, runs[1:] != runs[:-1]))
    lengths = np.diff(starts, append=len(runs))
    counts = np.maximum(1, lengths * min(limit, len(runs)) // len(runs))
    places = np.arange(len(runs)) - np.repeat(starts, lengths)
    first = np.repeat(np.cumsum(counts) - counts, lengths)
    return first + places * np.repeat(counts, lengths) // np.repeat(lengths, lengths)
