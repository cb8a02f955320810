"""How speech is decoded."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Gt, Interval

Engine = Literal["exact", "lattice", "one-best"]


@dataclass(frozen=True)
class Decoder:
    acoustic_scale: Annotated[float, Interval(gt=0, le=1)] = 0.1
    """The power to which state likelihoods are raised."""
    transition_scale: Annotated[float, Interval(ge=0, le=1)] = 0.1
    """The power to which the trained transition probabilities are raised."""
    grammar_scale: Annotated[float, Interval(ge=0, le=1)] = 0.5
    """The power to which the loop's probability of a phone, 1/phones, is raised."""
    insertion_penalty: Annotated[float, Interval(ge=-20, le=20)] = 0.0
    """A further cost for each phone."""
    order: Annotated[int, Interval(ge=1, le=3)] = 3
    """The longest n-grams that are counted."""
    count_floor: Annotated[float, Interval(ge=0, le=0.01)] = 1e-5
    """Counts under this share of a segment's number of phones are dropped."""
    skip: Annotated[float, Interval(ge=0, le=0.1)] = 1e-3
    """Trigrams leave out the frames at which their middle phone is less likely than this to end."""


@dataclass(frozen=True)
class Lattices:
    beam: Annotated[float, Gt(0)] = 13.0
    """Kaldi's search beam. It always leaves 200 states, so it prunes only a larger loop."""
    lattice_beam: Annotated[float, Gt(0)] = 6.0
    """Paths within this of the best are kept."""
    keep: bool = False
    """Keep each system's lattices as Kaldi archives."""
