"""Every system's metrics: Tables 1 and 2 of Leung, Ma and Li, and the rows by duration."""

from typing import NamedTuple

from phoneloop.report.results import Context, Results, records

TITLE = "Systems"


class Published(NamedTuple):
    description: str
    eer: float  # percent, on the 30 s closed-set trials of NIST LRE07


PAPER = {
    "A1": Published("no adaptation", 4.39),
    "A2": Published("CMLLR", 3.97),
    "A3": Published("mean MLLR", 3.97),
    "A4": Published("variance MLLR", 4.18),
    "A5": Published("mean and variance MLLR", 4.14),
    "B1": Published("SAT, CMLLR", 3.71),
    "B2": Published("SAT, CMLLR, mean MLLR", 3.94),
    "B3": Published("SAT, CMLLR, variance MLLR", 3.85),
    "A3+A4": Published("mean + variance MLLR", 3.25),
    "B2+B3": Published("SAT, mean + variance MLLR", 3.07),
}


def context(results: Results) -> Context | None:
    tests = [_test(results, main["test"], main["system"]) for main in results.mains()]
    if results.is_experiment:
        adaptation = records(results.table("adaptation"))
        return {"tests": tests, "paper": PAPER, "adaptation": adaptation} if tests else None
    tests = [test for test in tests if test["main"] or test["durations"]]
    return {"tests": tests, "paper": {}, "adaptation": []} if tests else None


def _test(results: Results, test: str, main: str) -> Context:
    rows = results.systems(test)
    shown = set(rows.system) if len(rows) > 1 else set()
    compared = records(results.table("comparisons", test=test))
    comparisons = {row["system"]: row for row in compared if row["system"] in shown}
    fused = rows.system.str.contains("+", regex=False)
    durations = records(results.table("durations", test=test))
    return {
        "name": test,
        "main": main if shown else None,
        "single": records(rows[~fused]),
        "fused": records(rows[fused]),
        "baseline": next((row["baseline"] for row in comparisons.values()), None),
        "comparisons": comparisons,
        "durations": [row for row in durations if row["system"] in rows.system.values],
    }
