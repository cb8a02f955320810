"""What a run tells the user at its end."""

from pathlib import Path

from phoneloop.experiment.plan_sweep import RUNS
from phoneloop.files import read_json
from phoneloop.metrics import results
from phoneloop.metrics.rows import read_rows, readable
from phoneloop.steps.compare import TABLE
from phoneloop.steps.publishing import written_by
from phoneloop.steps.survey import indented
from phoneloop.tables import read_table

SHOWN = {
    "recognizers.tsv": ("recognizer", "model", "phones", "gaussians", "test_speakers", "accuracy"),
    "phone_accuracy.tsv": ("group", "system", "phones", "pla"),
}


def summary(out: Path) -> str:
    parts = [_aligned(_rows(out, name), columns) for name, columns in SHOWN.items()]
    parts.append(results.summary(out / "results") if _rows(out, "metrics.tsv") else "")
    parts.append("\n".join(read_json(out / "results/record.json")["notes"]))
    places = {"Labels": "results/labels.tsv", "Model": "model/model.json", "Report": "report.html"}
    written = {*written_by(out, "report"), *written_by(out, "model")}
    lines = [
        f"{name}: {out / place.removesuffix('model.json')}"
        for name, place in places.items()
        if place in written
    ]
    return "\n\n".join(filter(None, [*parts, "\n".join(lines)]))


def sweep_summary(out: Path) -> str:
    rows = read_rows(out / TABLE)
    places = f"Table: {out / TABLE}\nModels, reports and what was left out: {out / RUNS}"
    return f"{readable(rows, ('test', 'run'))}\n\n{places}"


def left_out(out: Path) -> str:
    causes = [row["cause"] for row in _rows(out, "left_out.tsv")]
    where = out / "results/left_out.tsv"
    return f"Left out, as {where} lists:\n{indented(causes)}" if causes else ""


def _rows(out: Path, name: str) -> list[dict[str, str]]:
    if f"results/{name}" not in written_by(out, "report"):
        return []
    return [row for _, row in read_table(out / "results" / name).records()]


def _aligned(rows: list[dict[str, str]], columns: tuple[str, ...]) -> str:
    lines = [columns, *([row[column] for column in columns] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines if rows)
