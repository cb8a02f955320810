"""What a run tells the user at its end."""

from itertools import product
from pathlib import Path

from phoneloop.experiment.plan_sweep import RUNS
from phoneloop.metrics import results
from phoneloop.metrics.folder import ResultsFolder
from phoneloop.metrics.rows import read_rows, readable
from phoneloop.report.advice import DEFAULT, is_experiment, next_steps
from phoneloop.steps.compare import TABLE
from phoneloop.steps.publishing import written_by
from phoneloop.steps.survey import indented
from phoneloop.tables import read_table

SHOWN = {
    "recognizers.tsv": ("recognizer", "model", "phones", "test_speakers", "accuracy"),
    "phone_accuracy.tsv": ("group", "system", "phones", "pla"),
}


def summary(out: Path) -> str:
    parts = [_aligned(_rows(out, name), columns) for name, columns in SHOWN.items()]
    folder = ResultsFolder(out / "results")
    is_plain = "metrics" in folder.names and not is_experiment(folder)
    parts.append(_result(folder) if is_plain else results.summary(folder.path))
    parts.append("\n".join(folder.record["notes"]))
    places = {"Labels": "results/labels.tsv", "Model": "model/model.json", "Report": "report.html"}
    written = {*written_by(out, "report"), *written_by(out, "model")}
    lines = [
        f"{name}: {out / place.removesuffix('model.json')}"
        for name, place in places.items()
        if place in written
    ]
    if "suspect_labels" in folder.names:
        count = len(folder.rows("suspect_labels"))
        where = f", in {folder.path / 'suspect_labels.tsv'}" if count else ""
        lines.insert(0, f"Suspect labels: {count}{where}")
    parts.append("\n".join(lines))
    if is_plain:
        parts.append(_next(folder, out / "model"))
    return "\n\n".join(filter(None, parts))


def sweep_summary(out: Path) -> str:
    rows = read_rows(out / TABLE)
    places = f"Table: {out / TABLE}\nModels, reports and what was left out: {out / RUNS}"
    return f"{readable(rows, ('test', 'run'))}\n\n{places}"


def left_out(out: Path) -> str:
    causes = [row["cause"] for row in _rows(out, "left_out.tsv")]
    where = out / "results/left_out.tsv"
    return f"Left out, as {where} lists:\n{indented(causes)}" if causes else ""


def _result(folder: ResultsFolder) -> str:
    """The model's own system on each test."""
    rows = folder.rows("metrics", system=DEFAULT)
    titles = {"accuracy": "accuracy % (95% interval)", "eer": "EER % (95% interval)"}
    for row, (name, title) in product(rows, titles.items()):
        ends = [f"{float(cell):.1f}" for end in ("_low", "_high") if (cell := row[name + end])]
        interval = f" ({' to '.join(ends)})" if ends else ""
        row[title] = row[name] and f"{float(row[name]):.1f}{interval}"
    return _aligned(rows, ("test", "system", "trials", *titles.values()))


def _next(folder: ResultsFolder, model: Path) -> str:
    """The best way to a better model, if there is one, and how to use this one."""
    *improvements, use = next_steps(folder, str(model))
    steps = zip(("Next", "Then"), [*improvements[:1], use], strict=False)
    return "\n".join(f"{when}: {s.title}. {s.text}\n  {s.command}".rstrip() for when, s in steps)


def _rows(out: Path, name: str) -> list[dict[str, str]]:
    if f"results/{name}" not in written_by(out, "report"):
        return []
    return [row for _, row in read_table(out / "results" / name).records()]


def _aligned(rows: list[dict[str, str]], columns: tuple[str, ...]) -> str:
    def cell(row: dict[str, str], name: str) -> str:
        return (
            f"{float(row[name]):.1f}%" if name in ("accuracy", "pla") and row[name] else row[name]
        )

    lines = [columns, *([cell(row, column) for column in columns] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines if rows)
