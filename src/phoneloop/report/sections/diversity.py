"""The diversity of two systems against the EER of their fusion: Figure 1 of Leung, Ma and Li."""

import pandas as pd
from matplotlib.figure import Figure

from phoneloop.report.colours import BLUE, ORANGE
from phoneloop.report.figures import plot
from phoneloop.report.results import Context, Results
from phoneloop.report.sections.systems import PAPER

TITLE = "Diversity and fusion"
MAX_LABELLED = 6  # among more pairs, only the paper's two and the best are named


def context(results: Results) -> Context | None:
    tests = [
        {
            "name": test,
            "pairs": pairs.sort_values("eer", kind="stable"),
            "svg": _figure(results, test, pairs.dropna(subset="diversity")),
            "correlations": results.table("correlations", test=test),
        }
        for test, pairs in results.groups("fusions", "test").items()
        if len(pairs) > 1 and pairs.eer.notna().all()
    ]
    return {"tests": tests} if tests else None


def _figure(results: Results, test: str, pairs: pd.DataFrame) -> str:
    return results.show(f"diversity-{test}", _scatter(pairs)) if len(pairs) > 1 else ""


def _scatter(pairs: pd.DataFrame) -> Figure:
    figure, axes = plot("Diversity of the n-gram counts", "EER of the fusion (%)")
    diversity, eer, names = pairs.diversity, pairs.eer, pairs["first"] + "+" + pairs["second"]
    colours = [ORANGE if name in PAPER else BLUE for name in names]
    axes.scatter(diversity, eer, 36, colours, edgecolors="white")
    axes.margins(0.12)
    axes.locator_params(nbins=5)
    axes.ticklabel_format(useOffset=False, scilimits=(-4, 6))
    for name, colour, x, y in zip(names, colours, diversity, eer, strict=True):
        if name in PAPER or y == min(eer) or len(pairs) <= MAX_LABELLED:
            axes.annotate(name, (x, y), (0, 6), textcoords="offset points", ha="center", c=colour)
    return figure
