"""Phone accuracy: one less the substitutions, deletions and insertions for each reference phone."""

from collections.abc import Sequence

import kaldialign
import numpy as np

EDITS = ("phones", "substitutions", "deletions", "insertions")


def edits(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[int, int, int, int]:
    found = kaldialign.edit_distance(reference, hypothesis)
    return len(reference), found["sub"], found["del"], found["ins"]


def phone_accuracy(totals: np.ndarray) -> np.ndarray:
    """In percent, from summed `edits` [..., 4]."""
    return 100 * (1 - totals[..., 1:].sum(axis=-1) / np.maximum(totals[..., 0], 1))
