"""Normalization of an utterance's features, a dimension at a time."""

import functools

import numpy as np
from scipy.special import ndtri

from phoneloop.kernels import kernel


def equalize(features: np.ndarray) -> np.ndarray:
    """Histogram equalization: each value becomes the normal quantile of its rank."""
    columns = np.ascontiguousarray(features.T)
    return _assign(columns, columns.argsort(axis=1), _quantiles(len(features)))


def standardize(features: np.ndarray) -> np.ndarray:
    """Zero mean and unit variance."""
    return (features - features.mean(axis=0)) / features.std(axis=0).clip(1e-6)


def centre(features: np.ndarray) -> np.ndarray:
    """Zero mean. Of the three, this disturbs a few seconds of speech least."""
    return features - features.mean(axis=0)


NORMALIZATIONS = {kind.__name__: kind for kind in (equalize, standardize, centre)}


@functools.lru_cache(maxsize=1024)
def _quantiles(count: int) -> np.ndarray:
    return ndtri((np.arange(count) + 0.5) / count).astype(np.float32)


@kernel
def _assign(columns: np.ndarray, order: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Equal values share the quantile of their middle rank."""
    dimensions, frames = columns.shape
    out = np.empty((frames, dimensions), np.float32)
    for d in range(dimensions):
        first = 0
        for rank in range(1, frames + 1):
            if rank == frames or columns[d, order[d, rank]] != columns[d, order[d, first]]:
                middle = (quantiles[(first + rank - 1) // 2] + quantiles[(first + rank) // 2]) / 2
                for tied in range(first, rank):
                    out[order[d, tied], d] = middle
                first = rank
    return out
