"""What a section can draw on: the files in results/ that belong to this run."""

from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from phoneloop.metrics.folder import ResultsFolder
from phoneloop.metrics.rows import Row
from phoneloop.report.advice import DEFAULT, is_experiment
from phoneloop.report.figures import inline_svg, save_pdf

Context = dict[str, Any]  # a template's variables; a section with none is left out


class Results:
    def __init__(self, folder: Path, home: Path) -> None:
        """`home` is the folder in which the page will be opened."""
        self.folder, self.home = ResultsFolder(folder), home
        self.is_experiment = is_experiment(self.folder)
        self.record, self._table = self.folder.record, cache(self.folder.table)
        self.figures: list[Path] = []

    def table(self, name: str, **where: str) -> pd.DataFrame:
        """The rows of a table that have the given cells; none if the run did not write it."""
        table = self._table(name) if name in self.folder.names else pd.DataFrame(columns=[*where])
        return table[table[[*where]].eq(pd.Series(where)).all(axis=1)]

    def groups(self, name: str, by: str, **where: str) -> dict[str, pd.DataFrame]:
        """The same rows, by their cell in the column `by`."""
        table = self.table(name, **where)
        return {} if table.empty else dict(iter(table.groupby(by, sort=False)))

    def systems(self, test: str) -> pd.DataFrame:
        """A test's metrics. `default` gets no row of its own where it repeats another system."""
        table = self.table("metrics", test=test)
        repeats = table.drop(columns="system").duplicated(keep=False)
        return table[~(repeats & (table.system == DEFAULT))]

    def mains(self) -> list[Row]:
        """Each test's system to show in detail: the one in model/, or else the first."""
        mains = []
        for table in self.groups("metrics", "test").values():
            kind = pd.util.hash_pandas_object(table.drop(columns="system"), index=False)
            twins = table[kind == kind[(table.system == DEFAULT).idxmax()]]
            mains.append(min(records(twins), key=lambda row: row["system"] == DEFAULT))
        return mains

    def save(self, name: str, figure: Figure) -> None:
        self.figures.append(self.folder.path / "figures" / f"{name}.pdf")
        save_pdf(figure, self.figures[-1])

    def show(self, name: str, figure: Figure) -> Markup:
        """Save a figure, and return it for the page too."""
        svg = inline_svg(figure, name)
        self.save(name, figure)
        return svg


def records(table: pd.DataFrame) -> list[Row]:
    """The rows for a template, with None for an undefined value."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
