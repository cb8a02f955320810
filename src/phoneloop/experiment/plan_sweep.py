"""The plans of a sweep's runs, as one plan. Steps with the same key are one step."""

import functools
from collections.abc import Mapping
from pathlib import Path

from phoneloop.experiment.config import Config
from phoneloop.experiment.data import Data
from phoneloop.experiment.plan import Plan, make_plan
from phoneloop.experiment.shards import Shards
from phoneloop.steps.compare import CompareRuns
from phoneloop.steps.publishing import Publisher

RUNS = "runs"


class SweepPlan(Plan):
    """Its `report` is its first run's, by which jobs are sized."""

    @functools.cached_property
    def comparison(self) -> CompareRuns:
        reports = tuple(run.report for run in self.runs.values())
        return CompareRuns(tuple(map(str, self.runs)), reports, hours=self.report.hours)

    @property
    def published(self) -> list[tuple[Path, Publisher]]:
        own = ((folder, step) for folder, run in self.runs.items() for _, step in run.published)
        return [*own, (Path(), self.comparison)]

    @property
    def targets(self) -> list[str]:
        """One file of each step, which makes its others too."""
        shown = (str(folder / step.outputs[0]) for folder, step in self.published)
        return [*shown, *self.repairs]


def plan_sweep(runs: Mapping[str, Config], data: Mapping[str, Data], shards: Shards) -> SweepPlan:
    plans = {}
    for name, config in runs.items():
        with shards.for_one_plan():
            plans[Path(RUNS, name)] = make_plan(config, data[name], shards)
    hours = {name: shard.hours for name, shard in shards.used.items()}
    return SweepPlan(next(iter(plans.values())).report, None, hours, runs=plans)
