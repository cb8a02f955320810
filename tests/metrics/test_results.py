import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from click.testing import CliRunner
from metrics.synthetic import fuse, make_key, make_scores
from report.runs import write_record

from phoneloop.cli import main
from phoneloop.metrics.results import summary, write_results
from phoneloop.metrics.rows import read_rows

SYSTEMS = ("A1", "B1", "en/A1", "B2")


def write(folder, order=1):
    key = make_key(["de", "=1+1", "ไทย"], durations=("30", "3", "10"))
    scores = {name: make_scores(key, 1 + n / 3, seed=n) for n, name in enumerate(SYSTEMS)}
    scores["A1"].llr[5] = np.nan
    pairs = {
        (first, second): (1e-5 * (1 + n), fuse(scores[first], scores[second]))
        for n, (first, second) in enumerate(combinations(SYSTEMS, 2))
    }
    scores["B1+B2"] = pairs["B1", "B2"][1]
    keys = {"folds": key[::order], "other": key[::order]}
    return write_results(folder, keys, dict.fromkeys(keys, scores), {"folds": pairs}, "B1", False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "results"
    paths = write(folder)
    assert set(paths) == set(folder.rglob("*.tsv"))
    write_record(folder.parent, [str(path.relative_to(folder)) for path in paths])
    return folder


def test_one_row_for_each_test_and_system(folder):
    rows = read_rows(folder / "metrics.tsv")
    assert list(rows[0])[:7] == ["test", "system", "trials", "eer", "cavg", "accuracy", "cllr"]
    assert [(row["test"], row["system"]) for row in rows] == [
        (test, system) for test in ("folds", "other") for system in (*SYSTEMS, "B1+B2")
    ]
    assert (rows[0]["trials"], rows[0]["unscored"]) == ("96", "1")


@pytest.mark.parametrize("system", ["A1", "en/A1", "B1+B2"])
def test_score_gives_the_same_figures_from_the_files(folder, tmp_path, system):
    scores, key = folder / "scores/folds", folder / "keys/folds.tsv"
    arguments = ["score", scores / f"{system}.tsv", key, "--compare", scores / "B1.tsv"]
    (tmp_path / "out.tsv").write_text(CliRunner().invoke(main, list(map(str, arguments))).stdout)
    printed = read_rows(tmp_path / "out.tsv")

    def written(*tables):
        rows = [row for table in tables for row in read_rows(folder / f"{table}.tsv")]
        return [row for row in rows if (row.pop("test"), row.pop("system")) == ("folds", system)]

    for got, expected in zip(printed, written("metrics", "durations", "languages"), strict=True):
        assert expected.items() <= got.items()
    (comparison,) = written("comparisons")
    assert comparison.pop("baseline") == "B1"
    assert comparison.items() <= printed[0].items()
    assert [row["duration"] for row in printed[:4]] == ["all", "3", "10", "30"]


def test_fusions_and_their_correlation_with_diversity(folder):
    eer = {row["system"]: float(row["eer"]) for row in read_rows(folder / "metrics.tsv")}
    fusions = read_rows(folder / "fusions.tsv")
    assert list(fusions[0])[:5] == ["test", "first", "second", "diversity", "eer"]
    for row in fusions:
        members, fused = (eer[row["first"]], eer[row["second"]]), float(row["eer"])
        assert float(row["gain_over_mean"]) == pytest.approx(np.mean(members) - fused, abs=2e-4)
        assert float(row["gain_over_better"]) == pytest.approx(min(members) - fused, abs=2e-4)
    assert float(fusions[4]["eer"]) == eer["B1+B2"]
    correlations = read_rows(folder / "correlations.tsv")
    assert [row["measure"] for row in correlations] == ["eer", "gain_over_mean"]
    for row in correlations:
        x, y = ([float(pair[name]) for pair in fusions] for name in ("diversity", row["measure"]))
        assert float(row["r"]) == pytest.approx(np.corrcoef(x, y)[0, 1], abs=1e-3)
        assert -1 <= float(row["r_low"]) < float(row["r"]) < float(row["r_high"]) <= 1


def test_the_order_of_the_key_changes_no_byte(folder, tmp_path):
    for path in write(tmp_path, order=-1):
        assert path.read_bytes() == (folder / path.relative_to(tmp_path)).read_bytes()


def test_a_run_with_no_test_has_headers_and_no_summary(tmp_path):
    write_results(tmp_path / "results", {}, {}, {}, None, False)
    assert (
        (tmp_path / "results/fusions.tsv")
        .read_text()
        .startswith("test\tfirst\tsecond\tdiversity\teer")
    )
    write_record(tmp_path, ["metrics.tsv"])
    assert summary(tmp_path / "results") == ""


def test_the_summary_lines_up_and_needs_no_numpy(folder):
    program = (
        "import pathlib, sys; from phoneloop.metrics.results import summary;"
        "print(summary(pathlib.Path(sys.argv[1]))); assert 'numpy' not in sys.modules"
    )
    lines = subprocess.check_output([sys.executable, "-c", program, folder], text=True).splitlines()
    eer = float(read_rows(folder / "metrics.tsv")[0]["eer"])
    assert lines[1].split()[:5] == ["folds", "A1", "96", "1", f"{eer:.2f}"]
    assert len(lines) == 11
    assert len(set(map(len, lines))) == 1
