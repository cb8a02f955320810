"""Accuracy against the amount of training speech, from few speakers and from many."""

import pandas as pd
from matplotlib.figure import Figure

from phoneloop.backend.learning_curve import FEW, MANY
from phoneloop.report.colours import BLUE, ORANGE
from phoneloop.report.figures import plot
from phoneloop.report.results import Context, Results, records

TITLE = "Would more data help?"
LINES = {MANY: ("Less of each speaker", BLUE), FEW: ("Fewer speakers", ORANGE)}


def context(results: Results) -> Context | None:
    curves = results.groups("learning_curve", "taken_from")
    curves = {kind: rows for kind, rows in curves.items() if rows.minutes.nunique() > 1}
    if not curves:
        return None
    steps = {kind: records(rows)[-2:] for kind, rows in curves.items()}
    return {"svg": results.show("learning-curve", _figure(curves)), "steps": steps, "few": FEW}


def _figure(curves: dict[str, pd.DataFrame]) -> Figure:
    figure, axes = plot("Minutes of training speech a language", "Named correctly (%)")
    for kind, rows in curves.items():
        label, colour = LINES[kind]
        axes.plot(rows.minutes, rows.accuracy, color=colour, marker="o", markersize=4, label=label)
        ends = rows.accuracy_low, rows.accuracy_high
        axes.fill_between(rows.minutes, *ends, color=colour, alpha=0.1, linewidth=0)
    axes.set_xlim(left=0)
    if len(curves) > 1:
        axes.legend(loc="lower right")
    return figure
