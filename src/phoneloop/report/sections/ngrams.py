"""The phone n-grams that speak most for each language."""

from phoneloop.report.results import Context, Results

TITLE = "Telling sounds"


def context(results: Results) -> Context | None:
    systems = results.groups("ngrams", "system")
    return {"systems": systems} if systems else None
