"""The reliability diagram, with the expected calibration error."""

import pandas as pd
from matplotlib.figure import Figure

from phoneloop.report.colours import BLUE, GREY
from phoneloop.report.figures import plot
from phoneloop.report.results import Context, Results

TITLE = "Probabilities"


def context(results: Results) -> Context | None:
    tests = [
        {"main": main, "svg": results.show(f"reliability-{main['test']}", _diagram(bins))}
        for main in results.mains()
        if len(bins := results.table("reliability", test=main["test"], system=main["system"]))
    ]
    return {"tests": tests} if tests else None


def _diagram(bins: pd.DataFrame) -> Figure:
    figure, axes = plot("Probability given to the answer (%)", "Answers that were right (%)")
    confidence, accuracy = bins.confidence, bins.accuracy
    axes.plot([0, 100], [0, 100], color=GREY, linewidth=0.7, linestyle=":")
    axes.plot(confidence, accuracy, color=BLUE, linewidth=1)
    areas = 8 + 220 * bins.trials / bins.trials.max()
    axes.scatter(confidence, accuracy, areas, BLUE, edgecolors="white", zorder=3, clip_on=False)
    ticks = range(0, 101, 25)
    axes.set(xlim=(0, 100), ylim=(0, 102), xticks=ticks, yticks=ticks)
    return figure
