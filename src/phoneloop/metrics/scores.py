"""A system's scores, and their table: `utterance`, then a log-likelihood ratio a language."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath
from phoneloop.tables import Table, place, read_table, write_table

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
    if not table.lines:
        raise PhoneloopError(f"{path}: holds no scores; add a row for each utterance")
    # Labels, remarks and a row number with no heading are no languages.
    named = (name for name in table.header if name not in ("", *LABELS))
    languages = [name for name in named if any(map(NUMERIC.match, table.cells(name)))]
    if "utterance" not in table.header or len(languages) < 2:
        raise PhoneloopError(
            f"{path}: the columns are {', '.join(table.header)[:200]!r}; scores need a header "
            "with `utterance` and two or more languages, with numbers under them"
        )
    utterances, llr = _utterances(table), table.numbers(languages)
    gaps = np.isnan(llr)
    unscored = (gaps | np.isneginf(llr)).all(axis=1)
    for row, column in np.argwhere(gaps & ~unscored[:, None])[:1]:
        raise PhoneloopError(
            f"{place(path, table.lines[row])}: no score for {languages[column]!r}; "
            "give a number, or -inf for every language if the utterance could not be scored"
        )
    llr[unscored] = np.nan
    return Scores(utterances, languages, llr)


def _utterances(table: Table) -> list[str]:
    names = pd.Series(table.column("utterance"), table.lines, object)
    for line, name in names[(names == "") | names.duplicated()].items():
        if not name:
            raise PhoneloopError(
                f"{place(table.path, line)}: the row names no utterance; name it or remove it"
            )
        raise PhoneloopError(
            f"{place(table.path, line)}: {name!r} already has scores on line "
            f"{(names == name).idxmax()}; keep one of the rows"
        )
    return names.tolist()
