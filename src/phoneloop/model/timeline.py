"""Where the language changes in a long recording."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from phoneloop.pipeline.identify import Identifier, SegmentScore

WINDOW_SECONDS = 4.0
CHANGE = 0.02  # the prior probability that the language changes between two windows


class Stretch(NamedTuple):
    start: float  # seconds
    end: float
    language: str
    probability: float


def stretches(
    identifier: Identifier, windows: Sequence[SegmentScore], priors: np.ndarray
) -> Iterator[Stretch]:
    """Smooth the windows' probabilities along time, and join neighbours of the same language."""
    decisions = [identifier.decide([window], priors) for window in windows]
    names = identifier.classes(priors)
    probabilities = np.array([[one.probabilities[name] for name in names] for one in decisions])
    smoothed = smooth(probabilities / priors[priors > 0], priors[priors > 0])
    for best, run in groupby(range(len(windows)), lambda i: smoothed[i].argmax()):
        members = list(run)
        probability = float(smoothed[members, best].mean())
        yield Stretch(windows[members[0]].start, windows[members[-1]].end, names[best], probability)


def smooth(likelihoods: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Posteriors [window, class], by forward-backward. After a change, a class has its prior."""
    moves = (1 - CHANGE) * np.eye(len(priors)) + CHANGE * priors
    posteriors, expected = np.empty_like(likelihoods), priors
    for t, likelihood in enumerate(likelihoods):
        posteriors[t] = expected * likelihood / (expected @ likelihood)
        expected = posteriors[t] @ moves
    later = np.ones(len(priors))
    for t in reversed(range(len(likelihoods))):
        posteriors[t] *= later / (posteriors[t] @ later)
        later = moves @ (later * likelihoods[t] / (later @ likelihoods[t]))
    return posteriors
