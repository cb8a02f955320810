"""Training a back end, with nested cross-validation.

Each tested fold has a model that never saw it. Whatever is chosen or calibrated for that model
comes from the other folds, each scored by a model that saw neither.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from phoneloop.backend.calibration import balanced, cross_entropy
from phoneloop.backend.classifier import Linear
from phoneloop.backend.linear_models import MODELS, Hyperplanes, nuisance_axes
from phoneloop.backend.settings import Backend
from phoneloop.backend.subspace import Subspace

NO_FOLD = -1


class Examples(NamedTuple):
    """Sorted by fold and then by class. Classes are sorted by language."""

    vector: Callable[[int], np.ndarray]
    classes: np.ndarray
    folds: np.ndarray
    natural: np.ndarray  # not perturbed, and so fit to choose settings on
    class_languages: np.ndarray  # [class]


def train(examples: Examples, settings: Backend, cross_validate: bool) -> tuple[Linear, np.ndarray]:
    """The classifier from all folds, and held-out margins [tested fold, example, language].

    The last tested fold is none, and belongs to that classifier.
    """
    classes, folds, languages = examples.classes, examples.folds, examples.class_languages
    space = Subspace(examples.vector, folds * len(languages) + classes, settings.subspace)
    first_classes = np.flatnonzero(np.diff(languages, prepend=-1))

    @functools.cache
    def margins_without(left_out: frozenset[int]) -> np.ndarray:
        """[penalty, example, language]"""
        training = ~np.isin(folds, list(left_out))
        points = space.coordinates(training).points
        planes = _fit(points[training], classes[training], len(languages), settings)
        margins = np.stack([points @ weights.T + biases for weights, biases in planes])
        return np.maximum.reduceat(margins, first_classes, axis=2).astype(np.float32)

    held_out = []
    for tested in [*(np.unique(folds) if cross_validate else ()), NO_FOLD]:
        margins = np.empty((len(settings.penalties), len(folds), len(first_classes)), "f")
        for fold in np.unique(folds):
            others = margins_without(frozenset({tested, fold} - {NO_FOLD}))
            margins[:, folds == fold] = others[:, folds == fold]
        known = examples.natural & (folds != tested)
        best = int(np.argmin([cross_entropy(m[known], languages[classes[known]]) for m in margins]))
        held_out.append(margins[best])

    axes = space.coordinates(np.ones(len(folds), bool))
    ((weights, biases),) = _fit(
        axes.points, classes, len(languages), settings, slice(best, best + 1)
    )
    return Linear(*space.expand(axes, weights), biases, first_classes), np.stack(held_out)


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
    shares, planes = balanced(labels) * len(labels), []
    for penalty in settings.penalties[only]:
        weights, biases = np.zeros((count, points.shape[1]), "f"), np.full(count, -1, "f")
        weights[present], biases[present] = MODELS[settings.classifier](
            points, labels, shares, penalty
        )
        planes.append((weights, biases))
    return planes
