"""A trained back end for one system: a margin for each language."""

from dataclasses import dataclass

import numpy as np

from phoneloop.files import StrPath, atomic


@dataclass(frozen=True, eq=False)
class Linear:
    mean: np.ndarray  # [dimension]
    weights: np.ndarray  # [class, dimension]
    biases: np.ndarray  # [class]
    first_classes: np.ndarray  # [language]: a language's dialects are neighbours
    kept: np.ndarray | None = None  # of a long vector's dimensions

    @classmethod
    def empty(cls) -> "Linear":
        return cls(*(np.empty(0) for _ in range(4)))

    def margins(self, vector: np.ndarray) -> np.ndarray:
        centred = (vector if len(vector) == len(self.mean) else vector[self.kept]) - self.mean
        margins = self.weights @ centred / max(np.linalg.norm(centred), 1e-6) + self.biases
        return np.maximum.reduceat(margins, self.first_classes)

    def save(self, path: StrPath) -> None:
        with atomic(path) as partial:
            np.savez(partial, **{name: a for name, a in vars(self).items() if a is not None})

    @classmethod
    def load(cls, path: StrPath) -> "Linear":
        with np.load(path) as file:
            kept = file.get("kept", file.get("ngrams"))  # its name in format 1
            return cls(file["mean"], file["weights"], file["biases"], file["first_classes"], kept)
