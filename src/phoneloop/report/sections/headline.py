"""The main system's result on each test, in plain words."""

from phoneloop.report.results import Context, Results

TITLE = "Result"


def context(results: Results) -> Context | None:
    tests = [
        {
            "row": row,
            "languages": results.table("languages", test=row["test"], system=row["system"]),
        }
        for row in results.mains()
    ]
    notes = results.record["notes"]
    return {"tests": tests, "notes": notes} if tests or notes else None
