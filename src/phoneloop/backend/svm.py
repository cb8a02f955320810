"""The exact linear SVM on more vectors than a Gram matrix can take.

It solves `LinearSVC`'s problem (squared hinge, one class against the rest) by dual coordinate
descent with shrinking (Hsieh et al., 2008). Centring would fill in the sparse vectors for
scikit-learn, so here they stay packed, and are centred one at a time.
"""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from phoneloop.kernels import kernel

SEED = 0
TOLERANCE = 0.01  # of any margin, in the conditions for the optimum
MOST_EPOCHS = 1000
LONGEST_GAP, LARGEST_LEVEL = 255, 32767


class Packed(NamedTuple):
    """Vectors in 3 bytes for each element that is not zero."""

    dimension: int
    starts: np.ndarray  # [vector + 1]
    gaps: np.ndarray  # [element]: its dimension, less that of the one before
    levels: np.ndarray  # [element]: its value, in steps
    steps: np.ndarray  # [vector]

    @classmethod
    def of(cls, vectors: Iterable[np.ndarray]) -> "Packed":
        starts, steps, gaps, levels = [0], [], array("B"), array("h")
        for vector in vectors:
            present = vector != 0
            present[::LONGEST_GAP] = True
            places = np.flatnonzero(present)
            values = vector[places]
            steps.append(np.abs(values).max() / LARGEST_LEVEL or 1)
            gaps.frombytes(np.diff(places, prepend=0).astype(np.uint8).tobytes())
            levels.frombytes(np.rint(values / steps[-1]).astype(np.int16).tobytes())
            starts.append(len(gaps))
        elements = np.frombuffer(gaps, np.uint8), np.frombuffer(levels, np.int16)
        return cls(len(vector), np.array(starts), *elements, np.array(steps, np.float32))


class Svm(NamedTuple):
    """For vectors that are centred on `mean` and scaled to length 1."""

    mean: np.ndarray  # [dimension]
    weights: np.ndarray  # [class, dimension]
    biases: np.ndarray  # [class]

    def margins(self, vectors: Packed, rows: np.ndarray) -> np.ndarray:
        """[row, class]"""
        return _margins(vectors, rows, self)


def fit_svm(
    vectors: Packed,
    rows: np.ndarray,
    targets: np.ndarray,
    sample_weight: np.ndarray,
    penalty: float,
) -> Svm:
    """On these rows of the vectors. `targets` [row, class] are 1 or -1, and `penalty` is 1/C."""
    weights = np.zeros((targets.shape[1], vectors.dimension), np.float32)
    svm = Svm(_mean(vectors, rows), weights, np.zeros(len(weights)))
    duals, active = np.zeros(targets.shape), np.ones(targets.shape, bool)
    ridges, random, worst = penalty / (2 * sample_weight), np.random.default_rng(SEED), np.inf
    for _ in range(MOST_EPOCHS):
        is_whole, order = active.all(), random.permutation(np.flatnonzero(active.any(axis=1)))
        worst = _epoch(vectors, rows, targets, ridges, order, worst, svm, duals, active)
        if worst < TOLERANCE:
            if is_whole:
                break
            active[:] = True
    return svm


@kernel
def _epoch(
    vectors: Packed,
    rows: np.ndarray,
    targets: np.ndarray,
    ridges: np.ndarray,
    order: np.ndarray,
    spare: float,
    svm: Svm,
    duals: np.ndarray,
    active: np.ndarray,
) -> float:
    """Step along each active dual variable, and return the largest projected gradient.

    An example whose margin is over 1 by more than `spare` is no longer active for that class.
    """
    centred, worst = np.empty_like(svm.mean), 0.0
    for i in order:
        scale = _centre(vectors, rows[i], svm.mean, centred)
        for k in np.flatnonzero(active[i]):
            weights = svm.weights[k]
            margin = scale * _dot(weights, centred) + svm.biases[k]
            gradient = targets[i, k] * margin - 1 + ridges[i] * duals[i, k]
            if duals[i, k] == 0 and gradient >= 0:
                active[i, k] = gradient <= spare
                continue
            worst = max(worst, abs(gradient))
            curvature = 2 + ridges[i]  # the point and the bias give 1 each
            change = max(-duals[i, k], -gradient / curvature)
            duals[i, k] += change
            svm.biases[k] += change * targets[i, k]
            step = np.float32(change * targets[i, k] * scale)
            for d in range(len(weights)):
                weights[d] += step * centred[d]
    return worst


@kernel
def _margins(vectors: Packed, rows: np.ndarray, svm: Svm) -> np.ndarray:
    centred, margins = np.empty_like(svm.mean), np.empty((len(rows), len(svm.biases)), np.float32)
    for i in range(len(rows)):
        scale = _centre(vectors, rows[i], svm.mean, centred)
        for k in range(len(svm.biases)):
            margins[i, k] = scale * _dot(svm.weights[k], centred) + svm.biases[k]
    return margins


@kernel
def _mean(vectors: Packed, rows: np.ndarray) -> np.ndarray:
    total = np.zeros(vectors.dimension)
    for row in rows:
        _add(vectors, row, total)
    return (total / len(rows)).astype(np.float32)


@kernel
def _centre(vectors: Packed, row: int, mean: np.ndarray, out: np.ndarray) -> float:
    """Returns the factor that gives `out` the length 1."""
    for d in range(len(out)):
        out[d] = -mean[d]
    _add(vectors, row, out)
    return 1 / max(np.sqrt(_dot(out, out)), 1e-6)


@kernel
def _add(vectors: Packed, row: int, out: np.ndarray) -> None:
    start, end, step = vectors.starts[row], vectors.starts[row + 1], vectors.steps[row]
    gaps, levels, place = vectors.gaps[start:end], vectors.levels[start:end], np.uint64(0)
    for j in range(len(gaps)):
        place += gaps[j]
        out[place] += step * np.float32(levels[j])


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for d in range(len(a)):
        total += a[d] * b[d]
    return total
