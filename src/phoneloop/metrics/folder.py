"""Reads a run's results/ folder, of this format or an older one."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath, read_json
from phoneloop.tables import read_table

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2  # `format` in record.json. Format 1 has no such key, and took every EER on the hull.
WITH_EER = ("metrics", "durations", "languages", "comparisons", "fusions")
OF_EER = re.compile(r"^((baseline_)?eer|difference|relative_gain|gain_over_(mean|better))")
# These columns stay text, even where a language is called NA, or a speaker 007.
TEXT = (
    *("test", "set", "system", "baseline", "first", "second", "recognizer", "model", "duration"),
    *("utterance", "path", "speaker", "fold", "nominal_duration", "group", "cause"),
    *("language", "answer", "label", "suggested", "word", "ngram", "reference"),
)


class ResultsFolder:
    """Only the tables that the record lists count. Others are an earlier configuration's."""

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        try:
            self.record = read_json(self.path / "record.json")
            self.format = int(self.record.get("format", 1))
            self.names = [name.removesuffix(".tsv") for name in self.record["files"]]
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise PhoneloopError(
                f"{self.path / 'record.json'} is missing or damaged. Give the results of a "
                "finished run, or run it again."
            ) from error
        if self.format > FORMAT:
            raise PhoneloopError(
                f"{self.path} has the newer format {self.format}, and this phoneloop reads up to "
                f"{FORMAT}. Upgrade phoneloop."
            )

    @property
    def metrics(self) -> "pd.DataFrame":
        return self.table("metrics")

    def table(self, name: str) -> "pd.DataFrame":
        """A table such as `languages` or `scores/folds/A1`. An undefined number is NaN."""
        import pandas as pd

        header, rows = self.cells(name)
        frame = pd.DataFrame(rows, columns=header, dtype=str)
        for column in frame.columns.difference(TEXT):
            with suppress(ValueError):
                frame[column] = pd.to_numeric(frame[column])
        return frame

    def rows(self, name: str, **where: str) -> list[dict[str, str]]:
        """Those that have the given cells, as text; none if the run did not write the table."""
        header, cells = self.cells(name) if name in self.names else ([], [])
        rows = (dict(zip(header, row, strict=True)) for row in cells)
        return [row for row in rows if where.items() <= row.items()]

    def cells(self, name: str) -> tuple[list[str], list[list[str]]]:
        """A table's header and rows as text, for a caller that cannot wait for pandas to load."""
        name = name.removesuffix(".tsv")
        if name not in self.names:
            raise PhoneloopError(
                f"{self.path} has no table {name!r}; choose from {', '.join(self.names)}"
            )
        table = read_table(self.path / f"{name}.tsv")
        header, rows = table.header, [row.cells for row in table.rows]
        if self.format == 1 and name == "correlations":
            rows = [[test, _on_hull(measure), *rest] for test, measure, *rest in rows]
        elif self.format == 1 and name in WITH_EER:
            header = list(map(_on_hull, header))
        return header, rows


def _on_hull(name: str) -> str:
    """eer_low becomes eer_hull_low, and so on, so that no table mixes the two kinds of EER."""
    return OF_EER.sub(r"\1_hull", name)
