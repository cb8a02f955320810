"""Training a back end, with nested cross-validation.

Each tested fold has a model that never saw it. Whatever is chosen or calibrated for that model
comes from the other folds, each scored by a model that saw neither.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from phoneloop.backend.calibration import balanced, cross_entropy
from phoneloop.backend.classifier import Linear
from phoneloop.backend.linear_models import MODELS, Hyperplanes, kernel_ridge, nuisance_axes
from phoneloop.backend.settings import Backend
from phoneloop.backend.subspace import Subspace

NO_FOLD = -1
SUBSPACE = 2048
MOST_DIMENSIONS = 120_000  # all the n-grams of 48 phones; longer vectors keep half as many
SAMPLE = 2000  # vectors that say which those are


class Examples(NamedTuple):
    """Sorted by fold and then by class. Classes are sorted by language."""

    vector: Callable[[int], np.ndarray]
    classes: np.ndarray
    folds: np.ndarray
    natural: np.ndarray  # not perturbed, and so fit to choose settings on
    class_languages: np.ndarray  # [class]


def train(
    examples: Examples,
    settings: Backend,
    cross_validate: bool,
    diagnose: Callable[[Callable[[np.ndarray, int], np.ndarray], np.ndarray], None] | None = None,
) -> tuple[Linear, np.ndarray]:
    """The classifier from all folds, and held-out margins [tested fold, example, language].

    The last tested fold is none, and belongs to that classifier. `diagnose` is given `refit`,
    and the examples as points [example, axis].
    """
    classes, folds, languages = examples.classes, examples.folds, examples.class_languages
    first_classes = np.flatnonzero(np.diff(languages, prepend=-1))
    is_long = len(examples.vector(0)) > MOST_DIMENSIONS

    @functools.lru_cache(maxsize=1)
    def space_without(tested: int) -> tuple[Subspace, np.ndarray | None]:
        kept = _largest_dimensions(examples, folds != tested) if is_long else None
        vector = examples.vector if kept is None else lambda i: examples.vector(i)[kept]
        return Subspace(
            vector, folds * len(languages) + classes, settings.subspace or SUBSPACE
        ), kept

    @functools.cache
    def margins_without(left_out: frozenset[int], unseen: int) -> np.ndarray:
        return margins_from(~np.isin(folds, list(left_out)), space_without(unseen)[0], settings)

    def margins_from(training: np.ndarray, space: Subspace, settings: Backend) -> np.ndarray:
        """[penalty, example, language]"""
        if space.is_exact and settings.classifier == "ridge" and not settings.nuisance:
            kernel, targets = space.kernel(training), 2 * np.eye(len(languages))[classes] - 1
            sample_weight = balanced(classes[training]) * training.sum()
            margins = kernel_ridge(kernel, training, targets, sample_weight, settings.penalties)
        else:
            points = space.coordinates(training).points
            planes = _fit(points[training], classes[training], len(languages), settings)
            margins = np.stack([points @ weights.T + biases for weights, biases in planes])
        return np.maximum.reduceat(margins, first_classes, axis=2).astype(np.float32)

    held_out, penalties = [], {}
    for tested in [*(np.unique(folds) if cross_validate else ()), NO_FOLD]:
        margins = np.empty((len(settings.penalties), len(folds), len(first_classes)), "f")
        for fold in np.unique(folds):
            left_out = frozenset({tested, fold} - {NO_FOLD})
            others = margins_without(left_out, tested if is_long else NO_FOLD)
            margins[:, folds == fold] = others[:, folds == fold]
        known = examples.natural & (folds != tested)
        best = int(np.argmin([cross_entropy(m[known], languages[classes[known]]) for m in margins]))
        held_out.append(margins[best])
        penalties[tested] = settings.penalties[best]

    space, kept = space_without(NO_FOLD)
    axes = space.coordinates(np.ones(len(folds), bool))
    ((weights, biases),) = _fit(
        axes.points, classes, len(languages), settings, slice(best, best + 1)
    )

    def refit(training: np.ndarray, tested: int) -> np.ndarray:
        """Margins [example, language] from these examples, with the tested fold's penalty."""
        penalty = penalties.get(tested, penalties[NO_FOLD])
        return margins_from(training, space, replace(settings, regularization=(penalty,)))[0]

    if diagnose:
        diagnose(refit, axes.points)
    return Linear(*space.expand(axes, weights), biases, first_classes, kept), np.stack(held_out)


def _largest_dimensions(examples: Examples, training: np.ndarray) -> np.ndarray:
    """Those with the most energy in a sample: for n-grams, the most frequent."""
    sample = np.flatnonzero(training)[:: 1 + training.sum() // SAMPLE]
    energy = np.zeros_like(examples.vector(0))
    for i in sample.tolist():
        energy += np.square(examples.vector(i))
    return np.sort(np.argsort(-energy, kind="stable")[: MOST_DIMENSIONS // 2])


def _fit(
    points: np.ndarray,
    classes: np.ndarray,
    count: int,
    settings: Backend,
    only: slice = slice(None),
) -> list[Hyperplanes]:
    """For each penalty. A dialect that is absent from these folds gets the margin of the rest."""
    present, labels = np.unique(classes, return_inverse=True)
    if settings.nuisance:
        nuisance = nuisance_axes(points, labels, settings.nuisance)
        points = points - points @ nuisance.T @ nuisance
    sample_weight, planes = balanced(labels) * len(labels), []
    for penalty in settings.penalties[only]:
        weights, biases = np.zeros((count, points.shape[1]), "f"), np.full(count, -1, "f")
        weights[present], biases[present] = MODELS[settings.classifier](
            points, labels, sample_weight, penalty
        )
        planes.append((weights, biases))
    return planes
