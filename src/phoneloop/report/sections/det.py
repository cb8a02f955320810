"""Detection error trade-off (DET) curves."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy.special import ndtri

from phoneloop.report.colours import COLOURS, GREY
from phoneloop.report.figures import plot
from phoneloop.report.results import Context, Results

TITLE = "Detection"
TICKS = (0.1, 0.5, 2, 5, 10, 20, 40, 60, 80)  # percent


def context(results: Results) -> Context | None:
    tests = []
    for main in results.mains():
        test = main["test"]
        points = results.groups("det", "system", test=test)
        if not points or main["eer"] is None:
            continue
        # The main system comes first, and a single recognizer's systems last.
        names = results.systems(test).system.tolist()
        names.sort(key=lambda name: (name != main["system"], "/" in name))
        curves = {name: points[name] for name in names[: len(COLOURS)]}
        svg = results.show(f"det-{test}", _curves(curves))
        tests.append({"name": test, "svg": svg, "shown": len(curves), "systems": len(names)})
    return {"tests": tests} if tests else None


def _curves(curves: dict[str, pd.DataFrame]) -> Figure:
    figure, axes = plot("False alarms (%)", "Misses (%)", legend=len(curves) > 1)
    ticks, labels = _probit(TICKS), [f"{tick:g}" for tick in TICKS]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]])
    axes.plot(ticks, ticks, color=GREY, linewidth=0.7, linestyle=":")
    lines = []
    for number, points in enumerate(curves.values()):
        lines += axes.plot(
            *_probit([points.false_alarm, points.miss]),
            linewidth=1 if number else 2,
            zorder=2 if number else 3,
            marker="o",
            markersize=4 if number else 6,
            markevery=[points.threshold.tolist().index(0)],
        )
    if len(curves) > 1:
        axes.legend(lines, list(curves), loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _probit(percents: ArrayLike) -> np.ndarray:
    """Rates beyond the plot are drawn along its edge."""
    return ndtri(np.clip(percents, TICKS[0], 99.9) / 100)
