"""What a back end keeps for the learning curve and the map, while its Gram matrix is at hand."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from phoneloop.backend.learning_curve import Segments

MAPPED = 800  # segments


class Diagnosis:
    def __init__(
        self, training: Sequence[list[str]], places: np.ndarray, seconds: np.ndarray
    ) -> None:
        """`places` is [example, (row of `training`, copy, segment)], in that order."""
        self._training, self._places, self._seconds = training, places, seconds
        self.arrays: dict[str, Any] = {}

    def __call__(
        self, refit: Callable[[np.ndarray, int], np.ndarray], points: np.ndarray | None
    ) -> None:
        """As `backend.training.train` calls it. Segments are numbered among the unperturbed."""
        whole = np.flatnonzero(self._places[:, 1] == 0)
        segments, originals = self._segments(whole), _originals(self._places)
        margins, amounts = [], []
        for fold in (folds := segments.tested_folds()).tolist():
            subsets, tested = list(segments.subsets(fold)), whole[segments.folds == fold]
            margins.append([refit(subset[originals], fold)[tested] for subset in subsets])
            amounts.append(list(map(segments.amount, [*subsets, segments.folds != fold])))
        mapped = segments.sample(0 if points is None else MAPPED)
        shown = np.empty((0, 0)) if points is None else points[whole[mapped]]
        self.arrays = {
            "curve": np.concatenate(margins, axis=1),  # [point, segment of those folds, language]
            "curve_folds": folds,
            "amounts": np.mean(amounts, axis=0),  # for each point, and last for all the speech
            "mapped": mapped,
            "cosines": (shown @ shown.T).astype(np.float16),
        }

    def _segments(self, whole: np.ndarray) -> Segments:
        labels = (
            (language, f"{language}\t{speaker}\t{speaker or row}", fold)
            for row, (fold, language, _, speaker, *_) in enumerate(self._training)
        )
        numbers = (np.unique(own, return_inverse=True)[1] for own in zip(*labels, strict=True))
        languages, speakers, folds = (own[self._places[whole, 0]] for own in numbers)
        return Segments(languages, speakers, folds, self._seconds[whole])


def _originals(places: np.ndarray) -> np.ndarray:
    """For each example, the unperturbed segment at the same point of its utterance."""
    rows, copies, indexes = places.T
    counts = np.zeros((rows.max() + 1, copies.max() + 1), int)
    np.add.at(counts, (rows, copies), 1)
    firsts = counts[:, 0].cumsum() - counts[:, 0]
    return firsts[rows] + (2 * indexes + 1) * counts[rows, 0] // (2 * counts[rows, copies])
