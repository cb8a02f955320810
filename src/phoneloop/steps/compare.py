"""The table of a sweep's runs."""

from dataclasses import dataclass
from pathlib import Path

from phoneloop.files import write_json, write_text
from phoneloop.steps.publishing import Publisher, publish
from phoneloop.steps.report import Report
from phoneloop.steps.step import Job

TABLE = "results/sweep.tsv"


@dataclass(frozen=True)
class CompareRuns(Publisher):
    folders: tuple[str, ...]
    reports: tuple[Report, ...]  # one for each folder

    rule = "compare"

    @property
    def outputs(self) -> list[str]:
        return [TABLE]

    def run(self, job: Job) -> None:
        from phoneloop.metrics.comparison import SWEEP, compare_named
        from phoneloop.metrics.rows import format_rows

        labels, rows, _ = compare_named({Path(one).name: Path(one) for one in self.folders})
        with publish(Path.cwd(), self.rule, self.key) as stage:
            write_json(stage / SWEEP, self.folders)
            write_text(stage / TABLE, format_rows(rows, labels))
