"""A run's results/ folder. Importing this is cheap: pandas loads only to write results."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from phoneloop.files import write_text
from phoneloop.metrics.folder import ResultsFolder
from phoneloop.metrics.rows import Row, format_rows, readable

if TYPE_CHECKING:
    from phoneloop.corpus.utterance import Utterance
    from phoneloop.metrics.scores import Scores

# Each table is always written, and starts with `test` and these columns.
TABLES = {
    "metrics": ("system", "trials", "eer", "cavg", "accuracy", "cllr"),
    "durations": ("system", "duration"),
    "languages": ("system", "language"),
    "confusions": ("system", "language", "answer", "trials"),
    "det": ("system", "threshold", "miss", "false_alarm"),
    "reliability": ("system", "confidence", "accuracy", "trials"),
    "comparisons": ("system", "baseline"),
    "fusions": ("first", "second", "diversity", "eer", "gain_over_mean", "gain_over_better"),
    "correlations": ("measure", "pairs", "r"),
}


def write_results(
    folder: Path,
    keys: Mapping[str, Sequence["Utterance"]],
    scores: Mapping[str, Mapping[str, "Scores"]],
    pairs: Mapping[str, Mapping[tuple[str, str], tuple[float, "Scores"]]],
    baseline: str | None,
    open_set: bool,
) -> list[Path]:
    """Write the scores, the keys and every table of metrics, and return their paths.

    All three mappings are by test. `scores` is then by system, and `pairs` gives the diversity
    and the fused scores of two of those systems. Each system is compared with `baseline`.
    """
    from phoneloop.corpus.key import label_table
    from phoneloop.metrics.key import Key
    from phoneloop.metrics.scores import write_scores
    from phoneloop.metrics.tabulate import tabulate

    paths = []
    tables: dict[str, list[Row]] = {name: [] for name in TABLES}
    for test, systems in scores.items():
        key = Key(label_table(keys[test]), open_set)
        paths.append(folder / "keys" / f"{test}.tsv")
        write_text(paths[-1], format_rows(key.table().to_dict("records")))
        for system, its_scores in systems.items():
            paths.append(folder / "scores" / test / f"{system}.tsv")
            write_scores(paths[-1], its_scores)
        for name, table in tabulate(key, systems, pairs.get(test, {}), baseline):
            tables[name] += table.assign(test=test).to_dict("records")
    for name, rows in tables.items():
        paths.append(folder / f"{name}.tsv")
        write_text(paths[-1], format_rows(rows, ["test", *TABLES[name]]))
    return paths


def summary(folder: Path) -> str:
    """Every system's main metrics, with no final newline. Empty if the run had no test."""
    rows = ResultsFolder(folder).rows("metrics")
    return readable(rows, ("test", "system")) if rows else ""
