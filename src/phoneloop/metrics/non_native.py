"""The tables of Sam et al.: phone accuracy and the observer's, for each group of speakers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from phoneloop.metrics import intervals, observer
from phoneloop.metrics.bootstrap import Bootstrap, ratio
from phoneloop.metrics.intervals import SampleSize
from phoneloop.metrics.phones import EDITS, phone_accuracy
from phoneloop.metrics.rows import Row

OVER_GROUPS, OVER_PHONES = "average over groups", "average over phones"
ByGroup = dict[str, np.ndarray]


class Trial(NamedTuple):
    test: str
    utterance: str
    speaker: str
    language: str
    native_language: str
    posteriors: dict[str, float]  # empty if the audio is unusable
    edits: np.ndarray | None  # [system, 4]; None if the transcript gives no reference

    @property
    def group(self) -> str:
        return observer.group_name(self.language, self.native_language)

    @property
    def is_native(self) -> bool:
        return self.native_language in ("", self.language)


def accuracy_rows(trials: Sequence[Trial], systems: Sequence[str]) -> Iterator[Row]:
    """Table 3. The averages are over the non-native groups, or over all if there are none.

    A gain is over the first system, on the same draws of speakers.
    """
    scored = [trial for trial in trials if trial.edits is not None]
    if not scored:
        return
    scored.sort(key=lambda trial: (trial.is_native, trial.group))
    totals, sizes = _resample(scored, np.array([trial.edits for trial in scored]))
    accuracies = {group: phone_accuracy(total) for group, total in totals.items()}
    averaged = sorted({trial.group for trial in scored if not trial.is_native} or sizes)
    totals[OVER_GROUPS] = totals[OVER_PHONES] = np.sum([totals[g] for g in averaged], axis=0)
    accuracies[OVER_GROUPS] = np.mean([accuracies[group] for group in averaged], axis=0)
    accuracies[OVER_PHONES] = phone_accuracy(totals[OVER_PHONES])
    for group, draws in accuracies.items():
        strata = [sizes[g] for g in ([group] if group in sizes else averaged)]
        size = SampleSize(totals[group][0, 0, 0], intervals.degrees_of_freedom(strata))
        plas = list(draws.T)
        for s, system in enumerate(systems):
            phones, *errors = totals[group][0, s].round().astype(int).tolist()
            yield (
                {"group": group, "system": system, "phones": phones}
                | intervals.student("pla", plas[s], size)
                | dict(zip(EDITS[1:], errors, strict=True))
                | intervals.difference("gain", plas[s], plas[0], size)
            )


def observer_rows(trials: Sequence[Trial]) -> Iterator[Row]:
    """Figure 3: LID and LID+ORG accuracy."""
    for test in sorted({trial.test for trial in trials}):
        own = [trial for trial in trials if trial.test == test]
        totals, sizes = _resample(own, np.array([_observed(trial) for trial in own]))
        for group in sorted(totals):
            count, lid, lid_org = totals[group].T
            size = SampleSize.of([sizes[group]])
            yield (
                {"test": test, "group": group, "utterances": round(count[0])}
                | intervals.rate("lid", 100 * ratio(lid, count), size)
                | intervals.rate("lid_org", 100 * ratio(lid_org, count), size)
            )


def posterior_rows(trials: Sequence[Trial]) -> Iterator[Row]:
    """Figure 4's points."""
    for trial in trials:
        posteriors = {f"P({language})": p for language, p in trial.posteriors.items()}
        yield {"test": trial.test, "utterance": trial.utterance, "group": trial.group} | posteriors


def _observed(trial: Trial) -> list[int]:
    lid_org = observer.lid_org(trial.posteriors, trial.language, trial.native_language)
    return [1, observer.lid(trial.posteriors, trial.language), lid_org]


def _resample(trials: Sequence[Trial], counts: np.ndarray) -> tuple[ByGroup, ByGroup]:
    """The sums [draw, ...] of `counts` [trial, ...], and the numbers of trials [speaker]."""
    group, names = pd.factorize(pd.Series([trial.group for trial in trials]))
    speaker, _ = pd.factorize(pd.Series([trial.speaker or None for trial in trials]), sort=True)
    bootstrap = Bootstrap.of(speaker, group)
    totals = {
        name: np.tensordot(bootstrap.weights[bootstrap.group[group == n]].T, counts[group == n], 1)
        for n, name in enumerate(names)
    }
    return totals, dict(zip(names, bootstrap.sizes, strict=True))
