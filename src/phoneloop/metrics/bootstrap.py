"""Resampling of speakers, held as weights so that no draw copies or sorts the scores.

A statistic is an array [draw]. Draw 0 is the sample itself.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

DRAWS = 1000
MAX_GROUPS = 50  # a stratum's speakers are dealt into this many groups, which are drawn whole


@dataclass(frozen=True)
class Bootstrap:
    group: np.ndarray  # [trial]
    weights: np.ndarray  # [group, draw]
    sizes: list[np.ndarray]  # for each language, its number of trials [speaker]

    @classmethod
    def of(cls, speaker: np.ndarray, language: np.ndarray) -> "Bootstrap":
        """Rao and Wu's rescaled bootstrap: n - 1 of each language's n speakers, with replacement.

        Unlike a draw of n, it gives the whole variance with few speakers too. Both arguments are
        numbers [trial]. A speaker of several languages is drawn with the first. Utterances stand
        in for speaker -1, and for a language's only speaker.
        """
        random = np.random.default_rng(0)
        by_language = pd.Series(speaker).groupby(language)
        named = (speaker >= 0) & (by_language.min() < by_language.max()).to_numpy()[language]
        own = speaker.max() + 1 + np.arange(len(speaker))
        speaker = pd.factorize(np.where(named, speaker, own), sort=True)[0]
        sizes = [one.value_counts().to_numpy() for _, one in pd.Series(speaker).groupby(language)]
        stratum = pd.Series(language).groupby(speaker).min().to_numpy(copy=True)
        speakers = np.bincount(stratum)
        stratum[speakers[stratum] == 1] = speakers.argmax()  # one speaker alone cannot be drawn
        group, weights, groups = np.zeros_like(stratum), [], 0
        for number in np.unique(stratum):
            members = np.flatnonzero(stratum == number)
            n = min(len(members), MAX_GROUPS)
            group[members] = groups + random.permutation(len(members)) % n
            drawn = random.multinomial(n - 1, np.full(n, 1 / n), DRAWS)
            weights.append(np.vstack([np.ones(n), ratio(n * drawn, np.array(n - 1))]).T)
            groups += n
        return cls(group[speaker], np.vstack(weights), sizes)

    def totals(self, bins: np.ndarray, size: int, values: np.ndarray | None = None) -> np.ndarray:
        """[bin, draw]: the sum of `values` [trial], or the count, in each of `bins` [trial]."""
        groups = len(self.weights)
        sums = np.bincount(bins * groups + self.group, values, size * groups)
        return sums.reshape(size, groups).astype(float) @ self.weights

    def means(self, bins: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
        """[bin, draw]: like `totals`, and NaN where a bin is empty."""
        return ratio(self.totals(bins, size, values), self.totals(bins, size))


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, or NaN where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def average(values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """The weighted mean along the first axis, of the values that are not NaN."""
    return ratio(np.nansum(weights * values, axis=0), (weights * ~np.isnan(values)).sum(axis=0))
