"""The tables of Sam et al.: phone accuracy and the observer's, for each group of speakers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from phoneloop.metrics import intervals, observer
from phoneloop.metrics.bootstrap import Bootstrap, clusters, ratio
from phoneloop.metrics.intervals import SampleSize
from phoneloop.metrics.phones import EDITS, phone_accuracy
from phoneloop.metrics.rows import Row

OVER_GROUPS, OVER_PHONES = "average over groups", "average over phones"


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
    groups = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: (trial.is_native, trial.group)):
        if trial.edits is not None:
            groups[trial.group].append(trial)
    if not groups:
        return
    totals, sizes = _resample(groups, attrgetter("edits"))
    accuracies = {group: phone_accuracy(total) for group, total in totals.items()}
    averaged = [group for group, own in groups.items() if not own[0].is_native] or list(groups)
    totals[OVER_GROUPS] = totals[OVER_PHONES] = np.sum([totals[g] for g in averaged], axis=0)
    accuracies[OVER_GROUPS] = np.mean([accuracies[group] for group in averaged], axis=0)
    accuracies[OVER_PHONES] = phone_accuracy(totals[OVER_PHONES])
    for group, draws in accuracies.items():
        strata = [sizes[g] for g in ([group] if group in groups else averaged)]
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
        groups = defaultdict(list)
        for trial in trials:
            if trial.test == test:
                groups[trial.group].append(trial)
        totals, sizes = _resample(groups, _observed)
        for group in sorted(groups):
            count, lid, lid_org = totals[group].T
            size = SampleSize.of([sizes[group]])
            yield (
                {"test": test, "group": group, "utterances": len(groups[group])}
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


def _resample(
    groups: Mapping[str, list[Trial]], counts: Callable[[Trial], ArrayLike]
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """By group: the sums [draw, ...] of `counts`, and the number of trials [speaker]."""
    trials = [trial for own in groups.values() for trial in own]
    stratum = np.repeat(np.arange(len(groups)), [len(own) for own in groups.values()])
    names, speaker = np.unique([t.speaker for t in trials], return_inverse=True)
    cluster = clusters(speaker - (names[0] == ""), stratum)
    bootstrap = Bootstrap.of(cluster, stratum)
    totals, sizes = {}, {}
    for number, (group, own) in enumerate(groups.items()):
        weights = bootstrap.weights[bootstrap.group[stratum == number]]
        totals[group] = np.tensordot(weights.T, np.array([counts(trial) for trial in own]), 1)
        sizes[group] = np.unique(cluster[stratum == number], return_counts=True)[1]
    return totals, sizes
