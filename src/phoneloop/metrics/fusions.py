"""Whether systems with more diverse counts fuse better: Figure 1 of Leung, Ma and Li."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phoneloop.metrics import intervals
from phoneloop.metrics.bootstrap import ratio
from phoneloop.metrics.intervals import SampleSize
from phoneloop.metrics.rows import Row

MIN_PAIRS = 3  # any two points lie on a line


class Fusion(NamedTuple):
    first: str
    second: str
    diversity: float  # Eq. 9; NaN if a system has no n-gram counts
    eer: np.ndarray  # [draw]
    members: np.ndarray  # [2, draw]: the EERs of the two systems alone
    size: SampleSize

    @property
    def gain_over_mean(self) -> np.ndarray:
        return self.members.mean(axis=0) - self.eer

    def row(self) -> Row:
        better = self.members[self.members[:, 0].argmin()]
        diversity = np.format_float_positional(self.diversity, 6, fractional=False, trim="0")
        return {
            "first": self.first,
            "second": self.second,
            "diversity": diversity.replace("nan", ""),
            **intervals.rate("eer", self.eer, self.size),
            **intervals.difference("gain_over_mean", self.members.mean(0), self.eer, self.size),
            **intervals.difference("gain_over_better", better, self.eer, self.size),
        }


def correlations(fusions: Sequence[Fusion]) -> list[Row]:
    """Pearson's r, over the pairs, of diversity with the fused EER and with the gain."""
    fusions = [fusion for fusion in fusions if not np.isnan(fusion.diversity)]
    if len(fusions) < MIN_PAIRS:
        return []
    diversity = np.array([[fusion.diversity] for fusion in fusions])
    rows = []
    for measure in ("eer", "gain_over_mean"):
        values = np.array([getattr(fusion, measure) for fusion in fusions])
        r = _pearson(diversity, values, fusions[0].size)
        rows.append({"measure": measure, "pairs": len(fusions), **r})
    return rows


def _pearson(x: np.ndarray, y: np.ndarray, size: SampleSize) -> Row:
    """From x [pair, 1] and y [pair, draw]. Undefined where either is constant.

    The test's noise spreads y, which draws r towards 0. So the interval is that of the covariance,
    over the spread of y both with that noise and without it (Spearman's correction).
    """
    x, y = x - x[0], y - y[0]  # so that a constant becomes exactly 0
    x, y = x - x.mean(), y - y.mean(axis=0)
    covariance = ratio((x * y).mean(axis=0), x.std())
    spread, noise = y[:, 0].var(), np.mean([intervals.variance(draws) for draws in y])
    reach = size.t * np.sqrt(intervals.variance(covariance) + size.prior_variance / len(x))
    spreads = np.sqrt([spread, max(spread - noise - size.prior_variance, 1e-9 * spread)])
    ends = np.clip(ratio(covariance[0] + intervals.SIDES * reach, spreads), -1, 1)
    return intervals.columns("r", float(ratio(covariance[0], spreads[0])), ends)
