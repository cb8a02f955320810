"""Shares of the training speech, from few speakers or from many, for a learning curve."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

FEW, MANY = "few", "many"  # speakers: whole ones, or a segment of each in turn
POINTS = tuple(product((FEW, MANY), (1 / 8, 1 / 4, 1 / 2)))
ENOUGH_TRIALS = 2000  # segments; further folds would add time, and little precision


class Segments(NamedTuple):
    """Of the training speech, unperturbed. Each field is [segment]."""

    languages: np.ndarray
    speakers: np.ndarray  # someone who speaks two languages has two numbers
    folds: np.ndarray
    seconds: np.ndarray

    def tested_folds(self) -> np.ndarray:
        counts = np.bincount(self.folds)
        return np.flatnonzero((counts > 0) & (counts.cumsum() - counts < ENOUGH_TRIALS))

    def subsets(self, tested: int) -> Iterator[np.ndarray]:
        """For each of the POINTS, a mask of that share of each language's other folds."""
        speakers, turns = self._shuffled(seed=tested)
        orders = {FEW: np.lexsort((turns, speakers)), MANY: np.lexsort((speakers, turns))}
        starts = {}
        for name, order in orders.items():
            starts[name] = np.ones(len(order))
            for own in self._by_language(order[self.folds[order] != tested]):
                seconds = self.seconds[own]
                starts[name][own] = (seconds.cumsum() - seconds) / seconds.sum()
        return (starts[name] < share for name, share in POINTS)

    def sample(self, size: int, each: int = 5) -> np.ndarray:
        """As many of each language, and up to `each` of a speaker before any more of them."""
        speakers, turns = self._shuffled(seed=0)
        places = np.empty(len(turns), int)
        for own in self._by_language(np.lexsort((turns, speakers, turns // each))):
            places[own] = range(len(own))
        return np.sort(np.argsort(places, kind="stable")[:size])

    def amount(self, chosen: np.ndarray) -> np.ndarray:
        """The minutes and the speakers that a mask holds, on average a language."""
        totals = self.seconds[chosen].sum() / 60, len(np.unique(self.speakers[chosen]))
        return np.divide(totals, self.languages.max() + 1)

    def _shuffled(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Random ranks [segment]: of its speaker, and of itself among its speaker's."""
        random = np.random.default_rng(seed)
        speakers = random.permutation(self.speakers.max() + 1)[self.speakers]
        order = np.lexsort((random.random(len(speakers)), speakers))
        turns = np.arange(len(order)) - np.searchsorted(speakers[order], speakers[order])
        return speakers, turns[order.argsort()]

    def _by_language(self, order: np.ndarray) -> list[np.ndarray]:
        order = order[np.argsort(self.languages[order], kind="stable")]
        return np.split(order, np.flatnonzero(np.diff(self.languages[order])) + 1)
