"""95% intervals from a statistic's draws, as the columns NAME, NAME_low and NAME_high.

Percentiles of the draws are too narrow on a small test, and meet where it has no errors. So the
draws give only a variance, which is smoothed with a prior and used with Student's t.
`scripts/benchmarks/intervals.py` measures the coverage.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from phoneloop.metrics.bootstrap import average, ratio

CONFIDENCE = 0.95
SIDES = np.array([[-1], [1]])
PRIOR_CORRELATION = 0.2  # between the errors of one speaker
PRIOR_ERRORS = 0.5  # the prior's weight
PRIOR_DF = 1.5
ERROR_COST = 3.0  # of the prior's error, in Cllr or Cprimary


class SampleSize(NamedTuple):
    trials: float  # as many independent ones would have the same variance, under the prior
    df: float  # degrees of freedom of the measured variance

    @classmethod
    def of(cls, strata: Sequence[np.ndarray]) -> "SampleSize":
        """From each stratum's numbers of trials [speaker], by Kish's design effect."""
        n = np.concatenate(strata)
        design_effect = 1 + PRIOR_CORRELATION * (n @ n / n.sum() - 1)
        return cls(n.sum() / design_effect, degrees_of_freedom(strata) + PRIOR_DF)

    @property
    def t(self) -> float:
        return stdtrit(self.df, (1 + CONFIDENCE) / 2)

    @property
    def prior_variance(self) -> float:
        """Of a percentage."""
        return PRIOR_ERRORS * (100 / self.trials) ** 2


def degrees_of_freedom(strata: Sequence[np.ndarray]) -> float:
    """Each stratum's speakers less one. Speakers with unequal numbers of trials count as fewer."""
    return max(sum(n.sum() ** 2 / (n @ n) - 1 for n in strata), 1)


def rate(name: str, draws: np.ndarray, size: SampleSize) -> dict[str, float]:
    """A percentage: Wilson's interval, at the sample size that has the measured variance."""
    p = np.clip([draws[0], draws[0] - _bias(draws)], 0, 100) / 100  # the interval serves both
    n = (p * (1 - p) + PRIOR_ERRORS / size.trials) / ((variance(draws) + size.prior_variance) / 1e4)
    pull = size.t**2 / n
    reach = np.sqrt(pull * p * (1 - p) + pull**2 / 4)
    ends = (p + pull / 2 + SIDES * reach) / (1 + pull)
    return columns(name, draws[0], np.clip(100 * ends, 0, 100))


def cost(name: str, draws: np.ndarray, size: SampleSize) -> dict[str, float]:
    """A mean of rare large costs: the score interval of an overdispersed Poisson mean."""
    value, error = draws[0], ERROR_COST / size.trials
    dispersion = (variance(draws) + PRIOR_ERRORS * error**2) / (value + PRIOR_ERRORS * error)
    pull = size.t**2 * dispersion
    reach = np.sqrt(pull * value + pull**2 / 4)
    return columns(name, value, np.maximum(value + pull / 2 + SIDES * reach, 0))


def student(name: str, draws: np.ndarray, size: SampleSize) -> dict[str, float]:
    """Phone accuracy: a percentage with no lower limit, and errors enough to be normal."""
    reach = size.t * np.sqrt(variance(draws) + size.prior_variance)
    return columns(name, draws[0], np.minimum(draws[0] + SIDES * reach, 100))


def difference(name: str, x: np.ndarray, y: np.ndarray, size: SampleSize) -> dict[str, float]:
    """x - y in points, where both had the same draws. A system cannot differ from itself."""
    unpaired = 0 if x is y else _unpaired_variance(x, size) + _unpaired_variance(y, size)
    reach = size.t * np.sqrt(variance(x - y) + unpaired)
    return columns(name, x[0] - y[0], x[0] - y[0] + SIDES * reach)


def relative_gain(name: str, x: np.ndarray, y: np.ndarray, size: SampleSize) -> dict[str, float]:
    """The fall from y to x in percent of y, by Fieller's theorem.

    It holds 0 just when the difference's interval does, and has no lower end if y may be 0.
    """
    gain = 100 - 100 * float(ratio(x[0], y[0]))
    if x is y or np.isnan(gain):
        return columns(name, gain, np.array(gain))
    # The ratios q for which x - q * y may be 0 have a * q**2 - 2 * b * q + c <= 0.
    covariance = (variance(x) + variance(y) - variance(x - y)) / 2
    a = y[0] ** 2 - size.t**2 * (variance(y) + _unpaired_variance(y, size))
    b = x[0] * y[0] - size.t**2 * covariance
    c = x[0] ** 2 - size.t**2 * (variance(x) + _unpaired_variance(x, size))
    root = b + np.sqrt(max(b**2 - a * c, 0))
    least = c / root if c > 0 else 0
    most = root / a if a > 0 else np.inf
    return columns(name, gain, 100 - 100 * np.array([least, most]))


def _unpaired_variance(draws: np.ndarray, size: SampleSize) -> float:
    """What pairing cannot cancel: the prior, and a bias that is known only to about a half."""
    return size.prior_variance / 2 + (_bias(draws) / 2) ** 2


def _bias(draws: np.ndarray) -> float:
    """The EER of few targets is too low, and that of their draws lower again by about as much."""
    return float(average(draws[1:]) - draws[0])


def variance(draws: np.ndarray) -> float:
    """NaN if no draw has a value."""
    resampled = draws[1:][~np.isnan(draws[1:])]
    return resampled.var() if len(resampled) else np.nan


def columns(name: str, value: float, ends: np.ndarray) -> dict[str, float]:
    """The interval that holds `value` and all of `ends`."""
    held = np.append(ends, value)
    return {name: float(value), f"{name}_low": float(held.min()), f"{name}_high": float(held.max())}
