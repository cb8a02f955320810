"""Exact t-SNE (van der Maaten and Hinton, 2008), for a map of some hundreds of vectors.

Importing scikit-learn's would take longer than running this.
"""

import numpy as np

PERPLEXITY = 25
STEPS, EXAGGERATED, EXAGGERATION = 300, 100, 6


def tsne(cosines: np.ndarray) -> np.ndarray:
    """[vector, 2] from the cosines [vector, vector]."""
    count = len(cosines)
    joint = neighbours(2 - 2 * cosines.astype("f"), min(PERPLEXITY, max(count / 6, 1.5)))
    joint = (joint + joint.T) / (2 * count)
    points = np.random.default_rng(0).normal(0, 1e-2, (count, 2)).astype("f")
    velocity, kernel = np.zeros_like(points), np.empty_like(joint)
    for step in range(STEPS):
        exaggeration, momentum = (EXAGGERATION, 0.5) if step < EXAGGERATED else (1, 0.8)
        squares = np.square(points).sum(axis=1)
        np.matmul(-2 * points, points.T, out=kernel)
        kernel += squares
        kernel += squares[:, None] + 1
        np.reciprocal(kernel, out=kernel)
        np.fill_diagonal(kernel, 0)
        forces = (joint - kernel / (exaggeration * kernel.sum())) * kernel
        gradient = forces.sum(axis=1)[:, None] * points - forces @ points
        velocity = momentum * velocity - count * gradient
        points += velocity
    return points


def neighbours(distances: np.ndarray, perplexity: float) -> np.ndarray:
    """Eq. 1, P(column | row), from squared distances. Bisection finds each row's precision."""
    others = ~np.eye(len(distances), dtype=bool)
    distances = (distances - distances.min(1, where=others, initial=4, keepdims=True)) * others
    log_precisions = np.zeros((len(distances), 1), "f")
    for step in 8 * 0.5 ** np.arange(12, dtype="f"):
        energies = np.minimum(np.exp(log_precisions) * distances, 50)  # none is subnormal
        weights = np.exp(-energies) * others
        totals = weights.sum(axis=1, keepdims=True)
        entropies = np.log(totals) + (weights * energies).sum(axis=1, keepdims=True) / totals
        log_precisions += np.where(entropies > np.log(perplexity), step, -step)
    return weights / totals
