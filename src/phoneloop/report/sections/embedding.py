"""A map of the embedding, coloured by language and by speaker."""

import numpy as np
import pandas as pd

from phoneloop.metrics.rows import Row
from phoneloop.report.colours import colour
from phoneloop.report.results import Context, Results, records

TITLE = "Map"
SIZE, MARGIN = 500, 24  # of the drawing, in its own units
LETTER, LINE, LONGEST = 9, 15, 18  # a label's width a character, its height, and its characters
ABOVE = 26  # from a language's middle to its label


def context(results: Results) -> Context | None:
    points = results.table("map")
    if points.empty:
        return None
    places = points[["x", "y"]] - points[["x", "y"]].min()
    places = MARGIN + (SIZE - 2 * MARGIN) * places / places.max().clip(lower=1e-9)
    points = points.assign(**places.round().astype(int))
    languages = _groups(points, ["language"])
    shares_speaker = points.duplicated(["language", "speaker"], keep=False) & (points.speaker != "")
    return {
        "size": SIZE,
        "count": len(points),
        "languages": languages,
        "labels": _labels(languages),
        "speakers": _groups(points[shares_speaker], ["language", "speaker"]),
        "others": records(points[~shares_speaker]),
    }


def _groups(points: pd.DataFrame, by: list[str]) -> list[Row]:
    """Each one's middle is its point that is nearest to the rest."""
    groups = []
    for number, (names, own) in enumerate(points.groupby(by)):
        places = (own.x + 1j * own.y).to_numpy()
        middle = places[np.abs(places - places[:, None]).sum(axis=1).argmin()]
        group = {"name": names[-1], "colour": colour(number), "points": own.to_dict("records")}
        groups.append(group | {"x": int(middle.real), "y": int(middle.imag)})
    return groups


def _labels(groups: list[Row]) -> list[Row]:
    """As many as fit without covering each other."""
    placed: list[Row] = []
    for group in groups:
        name = group["name"]
        text = name if len(name) <= LONGEST else name[: LONGEST - 1] + "…"
        half = LETTER * len(text) / 2
        x, y = min(max(group["x"], half), SIZE - half), max(group["y"] - ABOVE, LINE)
        if all(abs(x - o["x"]) > half + o["half"] or abs(y - o["y"]) > LINE for o in placed):
            placed.append({"text": text, "half": half, "x": x, "y": y})
    return placed
