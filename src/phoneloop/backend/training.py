"""Training a back end, with nested cross-validation.

Each tested fold has a model that never saw it. Whatever is chosen or calibrated for that model
comes from the other folds, each scored by a model that saw neither.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from phoneloop.backend.calibration import balanced, cross_entropy
from phoneloop.backend.classifier import Linear
from phoneloop.backend.linear_models import MODELS, Hyperplanes, kernel_ridge, nuisance_axes
from phoneloop.backend.settings import Backend
from phoneloop.backend.subspace import Subspace

if TYPE_CHECKING:
    from phoneloop.backend.svm import Packed, Svm  # it loads Numba

NO_FOLD = -1
SUBSPACE = 2048
MOST_DIMENSIONS = 120_000  # all the n-grams of 48 phones; longer vectors keep half as many
SAMPLE = 2000  # vectors that say which those are
Vectors = Callable[[int], np.ndarray]
Refit = Callable[[np.ndarray, int], np.ndarray]


class Examples(NamedTuple):
    """Sorted by fold and then by class. Classes are sorted by language."""

    vector: Vectors
    classes: np.ndarray
    folds: np.ndarray
    natural: np.ndarray  # not perturbed, and so fit to choose settings on
    class_languages: np.ndarray  # [class]
    by_fold: Sequence[Vectors] = ()  # for each tested fold, from an embedder that has not heard it


def train(
    examples: Examples,
    settings: Backend,
    cross_validate: bool,
    diagnose: Callable[[Refit, np.ndarray | None], None] | None = None,
) -> tuple[Linear, np.ndarray]:
    """The classifier from all folds, and held-out margins [tested fold, example, language].

    The last tested fold is none, and belongs to that classifier. `diagnose` is given `refit`,
    and the examples as points [example, axis] if they have a subspace.
    """
    classes, folds, languages = examples.classes, examples.folds, examples.class_languages
    first_classes = np.flatnonzero(np.diff(languages, prepend=-1))
    is_long, limit = len(examples.vector(0)) > MOST_DIMENSIONS, settings.subspace or SUBSPACE
    is_large_svm = settings.classifier == "svm" and not settings.nuisance and len(folds) > limit

    @functools.lru_cache(maxsize=1)
    def space_without(tested: int) -> tuple["Subspace | Packed", np.ndarray | None]:
        is_final = tested == NO_FOLD or not examples.by_fold
        whole = examples.vector if is_final else examples.by_fold[tested]
        kept = _largest_dimensions(whole, folds != tested) if is_long else None
        vector = whole if kept is None else lambda i: whole(i)[kept]
        if is_large_svm:
            from phoneloop.backend.svm import Packed

            return Packed.of(map(vector, range(len(folds)))), kept
        return Subspace(vector, folds * len(languages) + classes, limit), kept

    @functools.cache
    def margins_without(left_out: frozenset[int], unseen: int) -> np.ndarray:
        scored = np.isin(folds, list(left_out))
        return margins_from(~scored, scored, unseen, settings)

    def margins_from(
        training: np.ndarray, scored: np.ndarray, unseen: int, settings: Backend
    ) -> np.ndarray:
        """[penalty, example, language], at least for the examples that are to be `scored`."""
        space = space_without(unseen)[0]
        if not isinstance(space, Subspace):
            margins = np.zeros((len(settings.penalties), len(folds), len(languages)), "f")
            for own, penalty in zip(margins, settings.penalties, strict=True):
                svm = _fit_packed(space, examples, training, penalty)
                own[scored] = svm.margins(space, np.flatnonzero(scored))
        elif space.is_exact and settings.classifier == "ridge" and not settings.nuisance:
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
            others = margins_without(left_out, tested if is_long or examples.by_fold else NO_FOLD)
            margins[:, folds == fold] = others[:, folds == fold]
        known = examples.natural & (folds != tested)
        best = int(np.argmin([cross_entropy(m[known], languages[classes[known]]) for m in margins]))
        held_out.append(margins[best])
        penalties[tested] = settings.penalties[best]

    space, kept = space_without(NO_FOLD)
    everything, points = np.ones(len(folds), bool), None
    if isinstance(space, Subspace):
        axes = space.coordinates(everything)
        points, only = axes.points, slice(best, best + 1)
        ((weights, biases),) = _fit(points, classes, len(languages), settings, only)
        mean, weights = space.expand(axes, weights)
    else:
        mean, weights, biases = _fit_packed(space, examples, everything, penalties[NO_FOLD])
    del space  # another fold's may take its place

    def refit(training: np.ndarray, tested: int) -> np.ndarray:
        """Margins [example, language] for the tested fold, from these examples with its penalty."""
        chosen = replace(settings, regularization=(penalties.get(tested, penalties[NO_FOLD]),))
        unseen = tested if examples.by_fold else NO_FOLD
        return margins_from(training, folds == tested, unseen, chosen)[0]

    if diagnose:
        diagnose(refit, points)
    return Linear(mean, weights, biases, first_classes, kept), np.stack(held_out)


def _largest_dimensions(vector: Vectors, training: np.ndarray) -> np.ndarray:
    """Those with the most energy in a sample: for n-grams, the most frequent."""
    sample = np.flatnonzero(training)[:: 1 + training.sum() // SAMPLE]
    energy = np.zeros_like(vector(0))
    for i in sample.tolist():
        energy += np.square(vector(i))
    return np.sort(np.argsort(-energy, kind="stable")[: MOST_DIMENSIONS // 2])


def _fit_packed(
    vectors: "Packed", examples: Examples, training: np.ndarray, penalty: float
) -> "Svm":
    from phoneloop.backend.svm import fit_svm

    classes = examples.classes[training]
    targets = np.where(classes[:, None] == np.arange(len(examples.class_languages)), 1, -1)
    sample_weight = balanced(classes) * len(classes)
    return fit_svm(vectors, np.flatnonzero(training), targets, sample_weight, penalty)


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
