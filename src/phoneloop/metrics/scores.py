"""A system's scores, and their table: `utterance`, then a log-likelihood ratio a language."""

import math
import re
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter

import numpy as np

from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath
from phoneloop.tables import Row, Table, place, read_table, write_table

DECIMALS = 4
LABELS = (  # columns that hold no scores
    *("utterance", "path", "speaker", "language", "probability", "fold", "channel"),
    *("start", "end", "seconds", "duration", "nominal_duration"),
)
NUMERIC = re.compile(r"[-+−]?([.,]?\d|inf$|nan$)", re.IGNORECASE)


@dataclass(frozen=True)
class Scores:
    utterances: list[str]
    languages: list[str]
    llr: np.ndarray  # [utterance, language]; a row of NaN could not be scored

    def rounded(self) -> "Scores":
        """The scores as their file holds them."""
        return Scores(self.utterances, self.languages, np.round(self.llr.astype(float), DECIMALS))


def write_scores(path: StrPath, scores: Scores) -> None:
    llr = np.fmax(scores.rounded().llr, -np.inf)
    rows = (
        [utterance, *(f"{value:z.{DECIMALS}f}" for value in row.tolist())]
        for utterance, row in zip(scores.utterances, llr, strict=True)
    )
    write_table(path, ["utterance", *scores.languages], rows)


def read_scores(path: StrPath) -> Scores:
    """A row that is all -inf, NaN or empty could not be scored, and becomes NaN."""
    table = read_table(path, LABELS)
    if not table.rows:
        raise PhoneloopError(f"{path}: holds no scores; add a row for each utterance")
    columns = [column for column in range(len(table.header)) if _holds_scores(table, column)]
    if "utterance" not in table.header or len(columns) < 2:
        raise PhoneloopError(
            f"{path}: the columns are {', '.join(table.header)[:200]!r}; scores need a header "
            "with `utterance` and two or more languages, with numbers under them"
        )
    utterances, llr = _utterances(table), _numbers(table, columns)
    gaps = np.isnan(llr)
    unscored = (gaps | np.isneginf(llr)).all(axis=1)
    for row, column in np.argwhere(gaps & ~unscored[:, None])[:1]:
        raise PhoneloopError(
            f"{place(path, table.rows[row].line)}: no score for {table.header[columns[column]]!r}; "
            "give a number, or -inf for every language if the utterance could not be scored"
        )
    llr[unscored] = np.nan
    return Scores(utterances, [table.header[column] for column in columns], llr)


def _holds_scores(table: Table, column: int) -> bool:
    """Labels, remarks and a row number with no heading do not."""
    return table.header[column] not in ("", *LABELS) and any(
        NUMERIC.match(row.cells[column]) for row in table.rows
    )


def _utterances(table: Table) -> list[str]:
    column = table.header.index("utterance")
    lines: dict[str, int] = {}
    for line, cells in table.rows:
        name = cells[column]
        if not name:
            raise PhoneloopError(
                f"{place(table.path, line)}: the row names no utterance; name it or remove it"
            )
        if lines.setdefault(name, line) != line:
            raise PhoneloopError(
                f"{place(table.path, line)}: {name!r} already has scores on line {lines[name]}; "
                "keep one of the rows"
            )
    return list(lines)


def _numbers(table: Table, columns: list[int]) -> np.ndarray:
    """[row, column], with NaN for an empty cell."""
    pick = itemgetter(*columns)
    try:
        cells = chain.from_iterable(pick(row.cells) for row in table.rows)
        return np.fromiter(map(float, cells), float).reshape(-1, len(columns))
    except ValueError:  # decimal commas, gaps and mistakes take the slow way
        return np.array([[_number(table, row, n) for n in columns] for row in table.rows])


def _number(table: Table, row: Row, column: int) -> float:
    try:
        return table.number(row.cells[column]) if row.cells[column] else math.nan
    except ValueError as fault:
        raise PhoneloopError(
            f"{place(table.path, row.line)}, column {table.header[column]!r}: {fault}"
        ) from None
