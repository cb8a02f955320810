"""Solving for a transform, whose row i has a quadratic term G[i] and a linear term k[i].

G comes as `statistics.moments` gives it, and k as [row, column].
"""

import numpy as np

from phoneloop import simd, tiles
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH

SWEEPS = 40  # at most, as in Kaldi
CONVERGED = 1e-4  # no row of the transform moved further in a sweep


@kernel
def solve(quadratic: np.ndarray, linear: np.ndarray, frames: float) -> np.ndarray:
    """Maximize frames·log|A| + Σ (w k − ½ w G wᵀ) over the rows w of a transform [A a]."""
    rows, columns = linear.shape
    identity = tiles.zeros(columns, WIDTH, np.float64)
    for j in range(columns):
        identity[j, j] = 1
    inverse = tiles.zeros(columns, WIDTH, np.float64)
    inverses = tiles.zeros(rows * columns, WIDTH, np.float32)
    transform = tiles.zeros(rows, WIDTH, np.float32)
    for i in range(rows):
        for j in range(columns):
            for k in range(j + 1):
                inverse[j, k] = inverse[k, j] = quadratic[j * (j + 1) // 2 + k, i]
        _invert(inverse, identity)
        row = simd.fill(0, inverse)
        for j in range(columns):
            simd.store(simd.load(inverse, j, 0), inverses, i * columns + j, 0)
            row += simd.load(inverse, j, 0) * linear[i, j]
        simd.store(row, transform, i, 0)
    if frames:
        transform = _row_by_row(inverses, transform, frames)
    return transform[:, :columns]


@kernel
def _invert(matrix: np.ndarray, identity: np.ndarray) -> None:
    """Gauss-Jordan in place. A positive definite matrix needs no choice of pivots."""
    for p in range(len(matrix)):
        own = simd.load(identity, p, 0)
        others = 1 - own
        pivot = (simd.load(matrix, p, 0) * others + own) * (1 / matrix[p, p])
        for j in range(len(matrix)):
            simd.store(simd.load(matrix, j, 0) * others - pivot * matrix[j, p], matrix, j, 0)
        simd.store(pivot, matrix, p, 0)


@kernel
def _row_by_row(inverses: np.ndarray, unconstrained: np.ndarray, frames: float) -> np.ndarray:
    """Gales's update of each row in turn. A⁻¹ is kept up to date by rank-one corrections."""
    rows = len(unconstrained)
    columns = len(inverses) // rows
    transform, inverse = tiles.zeros(rows, WIDTH, np.float32), tiles.zeros(rows, WIDTH, np.float32)
    for i in range(rows):
        transform[i, i] = inverse[i, i] = 1
    cofactors, changes = np.zeros(WIDTH, np.float32), np.zeros(WIDTH, np.float32)
    for _ in range(SWEEPS):
        furthest = 0.0
        for i in range(rows):
            direction = correction = simd.fill(0, transform)
            for j in range(rows):
                cofactors[j] = inverse[j, i]
                direction += simd.load(inverses, i * columns + j, 0) * inverse[j, i]
            own, row = simd.load(cofactors, 0), simd.load(unconstrained, i, 0)
            a, b = simd.total(direction * own), simd.total(row * own)
            row += direction * (2 * frames / (b + np.copysign(np.sqrt(b * b + 4 * a * frames), b)))
            change = row - simd.load(transform, i, 0)
            simd.store(row, transform, i, 0)
            simd.store(change, changes, 0)
            furthest = max(furthest, simd.total(change * change))
            for j in range(rows):
                correction += simd.load(inverse, j, 0) * changes[j]
            correction *= 1 / (1 + simd.total(change * own))
            for j in range(rows):
                simd.store(simd.load(inverse, j, 0) - correction * cofactors[j], inverse, j, 0)
        if furthest < CONVERGED**2:
            break
    return transform
