"""What to do next."""

from phoneloop.report.advice import next_steps
from phoneloop.report.results import Context, Results

TITLE = "What next"


def context(results: Results) -> Context | None:
    if not results.mains():
        return None
    return {"steps": list(next_steps(results.folder, "DIR/model"))}
