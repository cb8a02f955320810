"""A table of results for a paper or a page. No cell's text is taken for markup."""

import math
import re
from collections.abc import Sequence

from phoneloop.metrics.rows import TITLES, Row

SHOWN = ("eer", "cavg", "accuracy", "cllr", "baseline", "difference")
HEADINGS = TITLES | {"difference": "EER minus baseline's (95% interval)"}
MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!:@]|(?<=www)\.")
LATEX = {mark: "\\" + mark for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after \\, this and * would be options
    "*": "{*}",
}


def markdown(rows: Sequence[Row], labels: Sequence[str]) -> str:
    lines, is_text = _cells(rows, labels)
    escaped = [[MARKDOWN.sub(r"\\\g<0>", cell) for cell in line] for line in lines]
    escaped.insert(1, ["---" if text else "---:" for text in is_text])
    return "".join(f"| {' | '.join(line)} |\n" for line in escaped)


def latex(rows: Sequence[Row], labels: Sequence[str]) -> str:
    """A `tabular` that needs no package."""
    (header, *lines), is_text = _cells(rows, labels)

    def typeset(cells: list[str], texts: Sequence[bool]) -> str:
        escaped = (cell.translate(str.maketrans(LATEX)) for cell in cells)
        dashed = (
            re.sub("-(?=-)", "-{}", cell) if text else cell.replace("-", "$-$")
            for cell, text in zip(escaped, texts, strict=True)
        )
        return " & ".join(dashed) + " \\\\\n"

    columns = "".join("l" if text else "r" for text in is_text)
    head = typeset(header, [True] * len(header))
    body = "".join(typeset(line, is_text) for line in lines)
    return "\\hline\n".join([f"\\begin{{tabular}}{{{columns}}}\n", head, body, "\\end{tabular}\n"])


def _cells(rows: Sequence[Row], labels: Sequence[str]) -> tuple[list[list[str]], list[bool]]:
    """The headings and rows as plain text, and which columns are not numbers."""
    names = [*labels, "trials", *(name for name in SHOWN if any(name in row for row in rows))]
    lines = [[HEADINGS.get(name, name) for name in names]]
    lines += [[_cell(row, name) for name in names] for row in rows]
    one_line = [[" ".join(cell.split()) for cell in line] for line in lines]
    return one_line, [name in labels or name == "baseline" for name in names]


def _cell(row: Row, name: str) -> str:
    value = row.get(name, "")
    if not isinstance(value, float):
        return str(value).encode(errors="backslashreplace").decode()
    if math.isnan(value):
        return ""
    if "interval" in HEADINGS[name] and not math.isnan(row[f"{name}_low"]):
        return f"{value:z.2f} ({row[f'{name}_low']:z.2f} to {row[f'{name}_high']:z.2f})"
    return f"{value:z.2f}"
