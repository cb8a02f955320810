"""A trained back end for one recognizer and system: a margin for each language."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phoneloop.backend.vectors import NgramSpace
from phoneloop.files import StrPath, atomic


@dataclass(frozen=True, eq=False)
class Linear:
    mean: np.ndarray  # [dimension]
    weights: np.ndarray  # [class, dimension]
    biases: np.ndarray  # [class]
    first_classes: np.ndarray  # [language]: a language's dialects are neighbours
    half_worth: float = 0.0  # seconds of speech at which a margin has half its full weight

    def margins(self, vector: np.ndarray) -> np.ndarray:
        centred = vector - self.mean
        margins = self.weights @ centred / max(np.linalg.norm(centred), 1e-6) + self.biases
        return np.maximum.reduceat(margins, self.first_classes)


def save_classifier(path: StrPath, space: NgramSpace | None, linear: Linear) -> None:
    """A classifier of an encoder's pooled vectors has no space of n-grams."""
    with atomic(path) as partial:
        np.savez(
            partial, **{name: getattr(space, name) for name in _SPACE if space}, **vars(linear)
        )


def load_classifier(path: Path) -> tuple[NgramSpace | None, Linear]:
    with np.load(path) as file:
        arrays = dict(file)
    space = NgramSpace(*map(arrays.pop, _SPACE)) if "ngrams" in arrays else None
    return space, Linear(**arrays)


_SPACE = ("starts", "ngrams", "power")
