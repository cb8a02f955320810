"""The phone recognizers that the run trained, and the words that they could not pronounce."""

from phoneloop.report.results import Context, Results, records

TITLE = "Phone recognizers"


def context(results: Results) -> Context | None:
    recognizers = records(results.table("recognizers"))
    missing = results.groups("missing_words", "recognizer")
    return {"recognizers": recognizers, "missing": missing} if recognizers or missing else None
