"""The suspect labels and the other wrong answers, each with its sound."""

from pathlib import PurePath

import pandas as pd

from phoneloop.corpus.utterance import Source
from phoneloop.metrics.rows import Row
from phoneloop.report import clips
from phoneloop.report.results import Context, Results, records

TITLE = "Suspect labels"
SHOWN = 60  # rows of each table
LEAST_OF_SPEAKER = 3  # suspects, before the speaker's own label is doubted


def context(results: Results) -> Context | None:
    suspects, tests = results.table("suspect_labels"), results.groups("errors", "test")
    if "folds" in tests and len(suspects):
        tests["folds"] = tests["folds"][~tests["folds"].utterance.isin(suspects.utterance)]
    errors = {test: _shown(results, rows) for test, rows in tests.items() if len(rows)}
    if suspects.empty and not errors:
        return None
    return {
        "suspects": _shown(results, suspects),
        "speakers": _speakers(suspects) if len(suspects) else [],
        "errors": errors,
        "is_embedded": _is_embedded(results),
    }


def _shown(results: Results, table: pd.DataFrame) -> Context:
    clip_of = clips.embedded if _is_embedded(results) else clips.linked
    rows = [
        row | {"clip": clip_of(_source(row), results.home), "file": PurePath(row["path"]).name}
        for row in records(table.head(SHOWN))
    ]
    return {"rows": rows, "count": len(table)}


def _speakers(suspects: pd.DataFrame) -> list[Row]:
    """Those of whom several recordings have the same suggestion, as when a folder is misplaced."""
    counts = suspects[suspects.speaker != ""].value_counts(["speaker", "label", "suggested"])
    return records(counts[counts >= LEAST_OF_SPEAKER].head(5).reset_index())


def _source(row: Row) -> Source:
    channel = ord(row["channel"]) - ord("A") if row["channel"] else None
    return Source(row["path"], row["start"], row["end"], channel)


def _is_embedded(results: Results) -> bool:
    return results.record["config"].get("embed_audio", False)
