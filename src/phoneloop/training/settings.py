"""How a neural recognizer's network is trained."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval


@dataclass(frozen=True)
class Schedule:
    epochs: Annotated[int, Interval(ge=1, le=200)] = 6
    """Passes over the speech and its perturbed copies."""
    learning_rate: Annotated[float, Interval(gt=0, le=0.1)] = 1e-3
    """AdamW's, at its peak."""
    realignments: Annotated[int, Interval(ge=0, le=10)] = 2
    """How often the network aligns the speech again, at even steps through the epochs."""
