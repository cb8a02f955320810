"""Non-native speech: Table 3 and Figures 3 to 5 of Sam, Castelli and Besacier."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from phoneloop.metrics.non_native import OVER_GROUPS, OVER_PHONES
from phoneloop.report.colours import COLOURS, GREY
from phoneloop.report.figures import plot
from phoneloop.report.results import Context, Results

TITLE = "Non-native speech"
PAPER = {  # the average row of its Table 3, and MonoPR from its text
    "MultPR": 43.7,
    "MLLR": 44.8,
    "INTER": 48.6,
    "INTER+MLLR": 50.7,
    "oracle-INTER": 52.5,
    "oracle-INTER+MLLR": 52.8,
    "MonoPR": 48.9,
}
COMPARED = ("MultPR", "INTER+MLLR", "MonoPR")


def context(results: Results) -> Context | None:
    observer = results.table("observer")
    if observer.empty:
        return None
    groups = results.groups("phone_accuracy", "group")
    real = [group for group in groups if group not in (OVER_GROUPS, OVER_PHONES)]
    names = observer.group
    if not names.is_unique:
        names = names + " (" + observer.test + ")"
    measures = {"LID": (observer, "lid"), "LID+ORG": (observer, "lid_org")}
    accuracies = {  # the averages come last
        system: (results.table("phone_accuracy", system=system).head(len(real)), "pla")
        for system in COMPARED
    }
    return {
        "groups": groups,
        "paper": PAPER,
        "figure_3": results.show("observer", _bars(names, measures, "Accuracy (%)")),
        "figure_4": results.show("posteriors", _simplex(results.groups("posteriors", "group"))),
        "figure_5": real and results.show("phone-accuracy", _bars(real, accuracies, "PLA (%)")),
    }


def _bars(
    names: Sequence[str], series: Mapping[str, tuple[pd.DataFrame, str]], label: str
) -> Figure:
    figure, axes = plot(label, "", legend=True)
    axes.set_position((0.3, 0.13, 0.48, 0.84))
    height = 0.8 / len(series)
    for i, (name, (rows, measure)) in enumerate(series.items()):
        value, low, high = (rows[measure + end] for end in ("", "_low", "_high"))
        places = np.arange(len(names)) + height * (i + 0.5) - 0.4
        reach = np.abs([value - low, high - value])
        axes.barh(places, value, height, xerr=reach, label=name, error_kw={"lw": 0.8})
    axes.set_yticks(range(len(names)), names)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _simplex(groups: Mapping[str, pd.DataFrame]) -> Figure:
    """Posteriors sum to 1, so three lie in a triangle. More languages make it a polygon."""
    figure, axes = plot("", "", legend=True)
    columns = [name for name in next(iter(groups.values())) if name.startswith("P(")]
    corners = 1j * np.exp(2j * np.pi * np.arange(len(columns)) / len(columns))
    axes.fill(corners.real, corners.imag, fill=False, color=GREY)
    for name, corner in zip(columns, 1.15 * corners, strict=True):
        axes.text(corner.real, corner.imag, name, ha="center", va="center")
    for i, (group, rows) in enumerate(groups.items()):
        points = rows[columns].to_numpy(float) @ corners
        axes.scatter(
            points.real, points.imag, 9, COLOURS[i % len(COLOURS)], alpha=0.6, lw=0, label=group
        )
    axes.set(aspect="equal", xlim=(-1.25, 1.25), ylim=(min(-0.8, 1.25 * corners.imag.min()), 1.25))
    axes.axis("off")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=2)
    return figure
