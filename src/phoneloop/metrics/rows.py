"""Rows of results as dictionaries, and their text in tables. An undefined value is empty."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from phoneloop.tables import format_table, read_table

Row = dict[str, Any]

TITLES = {
    "eer": "EER % (95% interval)",
    "eer_hull": "EER % on the hull",
    "cavg": "Cavg %",
    "accuracy": "accuracy %",
    "cllr": "Cllr",
    "difference": "EER − other (95% interval)",
}


def format_rows(rows: Sequence[Row], first: Sequence[str] = ()) -> str:
    """A table of the columns `first`, then the others in the order that they appear."""
    return format_table(*tabulated(rows, first))


def tabulated(rows: Sequence[Row], first: Sequence[str] = ()) -> tuple[list[str], list[list[str]]]:
    header = list(dict.fromkeys([*first, *(name for row in rows for name in row)]))
    return header, [[_cell(row.get(name, "")) for name in header] for row in rows]


def read_rows(path: Path) -> list[dict[str, str]]:
    return [record for _, record in read_table(path).records()]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z.4f}"
    return str(value)


def readable(rows: Sequence[Row], labels: Sequence[str]) -> str:
    """The main metrics, lined up for a terminal, after the columns `labels`."""
    columns = {label: [str(row[label]) for row in rows] for label in (*labels, "trials")}
    if any(int(row["unscored"]) for row in rows):
        columns["unscored"] = [str(row["unscored"]) for row in rows]
    for name, title in TITLES.items():
        if any(name in row for row in rows) and (name != "eer_hull" or "eer" not in rows[0]):
            columns[title] = [_short(row, name) for row in rows]
    lines = [list(columns), *zip(*columns.values(), strict=True)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = "<" * len(labels) + ">" * (len(widths) - len(labels))
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return "\n".join(layout.format(*line) for line in lines)


def _short(row: Row, name: str) -> str:
    value, low, high = (_cell(row.get(name + end, "")) for end in ("", "_low", "_high"))
    text = value and f"{float(value):z.2f}"
    if low and "interval" in TITLES[name]:
        text += f" ({float(low):z.2f} to {float(high):z.2f})".rjust(17)
    return text
