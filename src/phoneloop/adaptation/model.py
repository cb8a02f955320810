"""An acoustic model under global transforms of its features and of its means."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from phoneloop import tiles
from phoneloop.acoustic.gmm import Gmm, Packed, as_rows, log_likelihoods
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH


@dataclass(frozen=True, eq=False)
class AdaptedModel:
    """A Gaussian's density is |A| N(Ax + a; Mμ + m, Σ), which covers every kind of MLLR.

    Transforms are [dimension, dimension + 1], with the offset last as in Kaldi. None is identity.
    """

    gmm: Gmm
    feature_transform: np.ndarray | None = None  # [A a]
    mean_transform: np.ndarray | None = None  # [M m]
    quantized: bool = False  # likelihoods from products of 16-bit integers

    def then(
        self, features: np.ndarray | None = None, means: np.ndarray | None = None
    ) -> "AdaptedModel":
        """This model with further transforms on top."""
        return replace(
            self,
            feature_transform=compose(features, self.feature_transform),
            mean_transform=compose(means, self.mean_transform),
        )

    @property
    def mean_rows(self) -> np.ndarray:
        return apply(self.mean_transform, self.gmm.mean_rows)

    def feature_rows(self, features: np.ndarray) -> np.ndarray:
        """Features as the front end gives them, transformed and `as_rows`."""
        return apply(self.feature_transform, as_rows(features))

    @functools.cached_property
    def packed(self) -> Packed:
        if self.mean_transform is not None:
            return self.gmm.pack(self.mean_rows, self.quantized)
        return self.gmm.quantized if self.quantized else self.gmm.packed

    def log_likelihoods(self, features: np.ndarray) -> np.ndarray:
        """[frame, pdf] for features as the front end gives them."""
        jacobian = 0.0
        if self.feature_transform is not None:
            jacobian = float(np.linalg.slogdet(self.feature_transform[:, :-1]).logabsdet)
        return log_likelihoods(self.packed, self.feature_rows(features), jacobian)


def apply(transform: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    """To vectors `as_rows`."""
    return rows if transform is None else _apply(np.ascontiguousarray(transform, np.float32), rows)


def compose(second: np.ndarray | None, first: np.ndarray | None) -> np.ndarray | None:
    if second is None:
        return first
    return (second if first is None else second @ square(first)).astype(np.float32)


def square(transform: np.ndarray) -> np.ndarray:
    """The same map on vectors that end in 1."""
    return np.vstack([transform, np.eye(len(transform) + 1)[-1]])


@kernel
def _apply(transform: np.ndarray, rows: np.ndarray) -> np.ndarray:
    dimensions = len(transform)
    columns = tiles.zeros(dimensions + 1, WIDTH, np.float32)
    for i in range(dimensions):
        for j in range(dimensions + 1):
            columns[j, i] = transform[i, j]
    columns[dimensions, dimensions] = 1
    result = tiles.zeros(len(rows), WIDTH, np.float32)
    tiles.multiply(rows[:, : dimensions + 1], columns, result, False)
    return result
