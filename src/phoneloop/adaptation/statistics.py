"""Statistics for MLLR: those of the speech along a path, and those that a model expects.

A vector is a row of lanes that ends in 1, as from `as_rows`. Each dimension i has a symmetric
matrix of `moments`, and all are kept as [place in the lower triangle, i].
"""

import functools
from dataclasses import dataclass

import numpy as np

from phoneloop import simd, tiles
from phoneloop.acoustic.gmm import Gmm
from phoneloop.adaptation.model import AdaptedModel
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH

LEAST_POSTERIOR = 1e-4  # as a share of the best Gaussian's
ROUGH_POSTERIOR = 5e-2  # is faster, and does no harm to a smoothed estimate


@dataclass(frozen=True, eq=False)
class Statistics:
    """In the model's adapted space. Only the Gaussians that took a share of a frame are listed."""

    dimensions: int
    features: np.ndarray  # [frame, lane]
    frame_precisions: np.ndarray  # [frame, lane]: the Gaussians', weighted by their posteriors
    frames: float
    centroids: np.ndarray  # [gaussian, lane]: the mean of the frames that it took
    means: np.ndarray  # [gaussian, lane]
    weights: np.ndarray  # [gaussian, lane]: occupancy times precision

    @functools.cached_property
    def feature_moments(self) -> np.ndarray:
        return moments(self.frame_precisions, self.features, self.dimensions)


def accumulate(
    model: AdaptedModel,
    features: np.ndarray,
    pdfs: np.ndarray,
    shares: np.ndarray | None = None,
    aligner: AdaptedModel | None = None,
    least: float = LEAST_POSTERIOR,
) -> Statistics:
    """Frame t belongs to `pdfs[t]`, by `shares[t]`. `aligner` divides it among the Gaussians."""
    shares = np.ones(len(pdfs), np.float32) if shares is None else shares.astype(np.float32)
    rows, means = model.feature_rows(features), model.mean_rows
    aligned = (aligner.feature_rows(features), aligner.mean_rows) if aligner else (rows, means)
    gmm = (aligner or model).gmm
    densities = _log_densities(pdfs, *aligned, gmm.precision_rows, gmm.log_peaks)
    sums = _sums(densities, np.log(least), shares, pdfs, rows, means, model.gmm.precision_rows)
    return Statistics(features.shape[1], rows, *sums)


def moments(
    weights: np.ndarray, vectors: np.ndarray, dimensions: int, less: np.ndarray | None = None
) -> np.ndarray:
    """For each dimension i, the sum over n of weights[n, i] * outer(vectors[n], vectors[n]).

    The same of the vectors `less` is taken away, at almost no cost.
    """
    return _moments(weights, vectors, vectors[:0] if less is None else less, dimensions + 1)


def cross_moments(weights: np.ndarray, vectors: np.ndarray, dimensions: int) -> np.ndarray:
    """[i, j]: the sum over n of weights[n, i] * vectors[n, j]."""
    return weights[:, :dimensions].T @ vectors[:, : dimensions + 1]


@functools.cache
def places(size: int) -> np.ndarray:
    """[j, k]: where an element of a symmetric matrix is in its lower triangle."""
    lower = np.zeros((size, size), int)
    lower[np.tril_indices(size)] = range(size * (size + 1) // 2)
    return np.maximum(lower, lower.T)


def expected_of_means(model: AdaptedModel) -> np.ndarray:
    """The `moments` of the mean of one frame's Gaussian, drawn from the model itself."""
    if model.mean_transform is None:
        return _expected_of_own_means(model.gmm)
    return moments(_expected_weights(model.gmm), model.mean_rows, model.gmm.means.shape[2])


@functools.lru_cache(maxsize=16)
def expected_of_spread(gmm: Gmm) -> np.ndarray:
    """The `moments` of that frame around that mean."""
    dimensions = gmm.means.shape[2]
    diagonal = places(dimensions + 1).diagonal()
    spread = np.zeros((diagonal[-1] + 1, WIDTH))
    variances = gmm.variances.reshape(-1, dimensions).astype(float)
    spread[diagonal[:-1]] = variances.T @ _expected_weights(gmm)
    return spread


@functools.lru_cache(maxsize=16)
def _expected_of_own_means(gmm: Gmm) -> np.ndarray:
    return moments(_expected_weights(gmm), gmm.mean_rows, gmm.means.shape[2])


def _expected_weights(gmm: Gmm) -> np.ndarray:
    return gmm.weights.reshape(-1, 1) * gmm.precision_rows / len(gmm.weights)


@kernel
def _moments(weights: np.ndarray, vectors: np.ndarray, less: np.ndarray, size: int) -> np.ndarray:
    """A block of vectors at a time: a table of their elements' products, times the weights."""
    total = tiles.zeros(size * (size + 1) // 2, WIDTH, np.float64)
    products = tiles.zeros(len(total), WIDTH, np.float32)
    added, taken = tiles.zeros(size, WIDTH, np.float32), tiles.zeros(size, WIDTH, np.float32)
    for start in range(0, len(vectors), WIDTH):
        count = min(WIDTH, len(vectors) - start)
        for n in range(count):
            for j in range(size):
                added[j, n] = vectors[start + n, j]
                if len(less):
                    taken[j, n] = less[start + n, j]
        for j in range(size):
            plus, minus = simd.load(added, j, 0), simd.load(taken, j, 0)
            for k in range(j + 1):
                product = plus * simd.load(added, k, 0) - minus * simd.load(taken, k, 0)
                simd.store(product, products, j * (j + 1) // 2 + k, 0)
        tiles.multiply(products[:, :count], weights[start:], total, True)
    return total


@kernel
def _log_densities(
    pdfs: np.ndarray,
    rows: np.ndarray,
    means: np.ndarray,
    precisions: np.ndarray,
    log_peaks: np.ndarray,
) -> np.ndarray:
    """[frame, gaussian] within each frame's pdf, less the best of them."""
    gaussians = log_peaks.shape[1]
    densities = np.empty((len(rows), gaussians), np.float32)
    for t, pdf in enumerate(pdfs):
        x, peak = simd.load(rows, t, 0), -np.inf
        for g in range(gaussians):
            away = x - simd.load(means, pdf * gaussians + g, 0)
            distance = simd.total(away * away * simd.load(precisions, pdf * gaussians + g, 0))
            densities[t, g] = log_peaks[pdf, g] - distance / 2
            peak = max(peak, densities[t, g])
        for g in range(gaussians):
            densities[t, g] -= peak
    return densities


@kernel
def _sums(
    densities: np.ndarray,
    log_least: float,
    shares: np.ndarray,
    pdfs: np.ndarray,
    rows: np.ndarray,
    means: np.ndarray,
    precisions: np.ndarray,
) -> tuple[np.ndarray, float, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Statistics` from `frame_precisions` on."""
    frames, gaussians = densities.shape
    frame_precisions = tiles.zeros(frames, WIDTH, np.float32)
    sums, occupancies = tiles.zeros(len(means), WIDTH, np.float32), np.zeros(len(means), np.float32)
    chosen, posteriors = np.empty(gaussians + 1, np.int64), np.empty(gaussians, np.float32)
    for t, pdf in enumerate(pdfs):
        count, total = 0, 0.0
        for g in range(gaussians):
            chosen[count] = g
            count += densities[t, g] > log_least
        for n in range(count):
            posteriors[n] = np.exp(densities[t, chosen[n]])
            total += posteriors[n]
        x, precision = simd.load(rows, t, 0), simd.fill(0, rows)
        for n in range(count):
            g, posterior = pdf * gaussians + chosen[n], posteriors[n] * shares[t] / total
            occupancies[g] += posterior
            precision += simd.load(precisions, g, 0) * posterior
            simd.store(simd.load(sums, g, 0) + x * posterior, sums, g, 0)
        simd.store(precision, frame_precisions, t, 0)

    seen, total = np.nonzero(occupancies)[0], 0.0
    centroids = tiles.zeros(len(seen), WIDTH, np.float32)
    own_means = tiles.zeros(len(seen), WIDTH, np.float32)
    weights = tiles.zeros(len(seen), WIDTH, np.float32)
    for n in range(len(seen)):
        g = seen[n]
        simd.store(simd.load(sums, g, 0) * (1 / occupancies[g]), centroids, n, 0)
        simd.store(simd.load(means, g, 0), own_means, n, 0)
        simd.store(simd.load(precisions, g, 0) * occupancies[g], weights, n, 0)
        total += occupancies[g]
    return frame_precisions, total, centroids, own_means, weights
