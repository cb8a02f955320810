"""How much speech each set has, and what was left out."""

from phoneloop.report.results import Context, Results, records

TITLE = "Data"


def context(results: Results) -> Context | None:
    sets, left_out = results.groups("data", "set"), results.table("left_out")
    return {"sets": sets, "left_out": records(left_out)} if sets or len(left_out) else None
