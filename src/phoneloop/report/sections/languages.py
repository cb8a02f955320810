"""Each language's metrics, and the confusion matrix."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from phoneloop.metrics.rows import Row
from phoneloop.report.colours import BLUE
from phoneloop.report.results import Context, Results

TITLE = "Confusions"
UNSCORED = "(unscored)"
MAX_NUMBERED = 20  # a larger matrix has colours alone
PAIRS = 6  # the commonest confusions, in words
MAX_LABEL = 24  # characters, in the PDF


def context(results: Results) -> Context | None:
    tests = [test for main in results.mains() if (test := _test(results, main))]
    return {"tests": tests} if tests else None


def _test(results: Results, main: Row) -> Context | None:
    where = {"test": main["test"], "system": main["system"]}
    rows, cells = results.table("languages", **where), results.table("confusions", **where)
    if rows.empty or cells.empty:
        return None
    spoken = rows.language.tolist()
    answers = spoken + sorted(set(cells.answer) - set(spoken), reverse=True)
    table = pd.crosstab(
        cells.language, cells.answer, cells.trials, aggfunc="sum", normalize="index"
    )
    shares = 100 * table.reindex(index=spoken, columns=answers, fill_value=0).to_numpy()
    answers = [answer or UNSCORED for answer in answers]
    results.save(f"confusion-{main['test']}", _matrix(shares, spoken, answers))
    wrong = shares * (1 - np.eye(*shares.shape))
    mistakes = cells[(cells.answer != cells.language) & (cells.answer != "")]
    return {
        "main": main,
        "pairs": mistakes.nlargest(PAIRS, "trials"),
        "answers": answers,
        "numbered": len(answers) <= MAX_NUMBERED,
        "rows": rows.assign(shares=shares.tolist(), mistake=wrong.argmax(1), mistaken=wrong.max(1)),
    }


def _matrix(shares: np.ndarray, spoken: list[str], answers: list[str]) -> Figure:
    """`shares` [spoken, answer] in percent. One unit of the axes is one cell."""
    numbered = len(answers) <= MAX_NUMBERED
    cell = 0.34 if numbered else 0.16  # inches
    spoken, answers = [_short(name) for name in spoken], [_short(name) for name in answers]
    margin = (0.5 + 0.09 * max(map(len, answers))) / cell
    width, height = margin + len(answers) + 1, margin + len(spoken) + 1
    figure = Figure((cell * width, cell * height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-margin, width - margin), xticks=[], yticks=[])
    axes.set_ylim(height - margin, -margin)
    axes.set_axis_off()
    colours = LinearSegmentedColormap.from_list("share", ["#f6f8fa", BLUE])
    cells = axes.pcolormesh(shares, cmap=colours, vmin=0, vmax=100, edgecolors="white", lw=0.5)
    if not numbered:
        key = axes.inset_axes((0.5 - margin, -2, margin - 2, 0.6), transform=axes.transData)
        figure.colorbar(cells, key, orientation="horizontal", ticks=[0, 100], ticklocation="top")
    for row, name in enumerate(spoken):
        axes.text(-0.2, row + 0.5, name, ha="right", va="center")
    for column, name in enumerate(answers):
        axes.text(column + 0.5, -0.2, name, ha="center", va="bottom", rotation=90)
    edge = 0.15 / cell - margin
    axes.text(edge, len(spoken) / 2, "Spoken", ha="center", va="center", rotation=90)
    axes.text(len(answers) / 2, edge, "Answer (%)", ha="center", va="center")
    for row, column in np.argwhere(shares > 0.5) if numbered else ():
        share = shares[row, column]
        colour = "white" if share > 60 else "black"
        axes.text(column + 0.5, row + 0.62, f"{share:.0f}", ha="center", size=8, color=colour)
    return figure


def _short(name: str) -> str:
    return name if len(name) <= MAX_LABEL else name[: MAX_LABEL - 1] + "…"
