"""The main system's result on each test, in plain words."""

from phoneloop.metrics.rows import Row
from phoneloop.report.results import Context, Results

TITLE = "Result"
SURE = 90  # percent: the last bin of the reliability diagram


def context(results: Results) -> Context | None:
    tests = [
        {
            "row": row,
            "languages": results.table("languages", test=row["test"], system=row["system"]),
            "sureness": _sureness(results, row),
        }
        for row in results.mains()
    ]
    notes = results.record["notes"]
    reassuring = notes[-1:] if results.record.get("own_channel") == [] else []  # the channel's
    return {"tests": tests, "notes": notes, "reassuring": reassuring} if tests or notes else None


def _sureness(results: Results, main: Row) -> Context | None:
    """How many answers were sure, and how many of those were right."""
    bins = results.table("reliability", test=main["test"], system=main["system"])
    if bins.empty or (last := bins.iloc[-1]).confidence < SURE:
        return None
    return {"from": SURE, "share": 100 * last.trials / bins.trials.sum(), "right": last.accuracy}
