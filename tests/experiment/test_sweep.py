"""A configuration that sweeps settings."""

import json

import pytest
from commands import jobs_run, metric, phoneloop, rows, run_config

from phoneloop import PhoneloopError, compare, load, open_run
from phoneloop.experiment.config_file import read_config

SCORES = "results/scores/folds/default.tsv"
SIX = {"backend.nuisance": [0, 1], "backend": {"power": [0.3, 0.5, 1]}}


def test_six_settings_decode_once_and_each_is_a_run_like_any_other(corpus, tmp_path):
    settings, out = {"train": str(corpus), "recognizers": ["en"]}, tmp_path / "out"
    printed = run_config(tmp_path, **settings, sweep=SIX).stdout
    assert [jobs_run(out)[rule] for rule in ("speech", "decode", "backend", "report")] == [
        1,
        1,
        6,
        6,
    ]
    table, chosen = rows(out / "results/sweep.tsv"), out / "runs/power-1_nuisance-1"
    assert len({(row["backend.power"], row["backend.nuisance"]) for row in table}) == 6
    assert table[-1]["run"] == chosen.name and float(table[-1]["eer"]) == metric(chosen, "eer")
    assert chosen.name in printed and len(compare(out)) == 6
    assert len({(run / SCORES).read_text() for run in out.glob("runs/*")}) == 6
    assert load(chosen).languages and open_run(chosen).system("A1")

    phoneloop("run", chosen / "results/record.json", "--out", tmp_path / "alone")
    assert (tmp_path / "alone" / SCORES).read_text() == (chosen / SCORES).read_text()
    assert "holds a sweep" in run_config(tmp_path, **settings, fails=True).stderr

    run_config(tmp_path, **settings, sweep=SIX | {"backend.nuisance": [1]})
    assert jobs_run(out) == {"compare": 1} and len(rows(out / "results/sweep.tsv")) == 3


def read(folder, text):
    (folder / "config.yaml").write_text("train: data\ndecoder: {order: 2, skip: 0}\n" + text)
    return read_config(folder / "config.yaml")


def test_each_run_has_its_own_defaults_and_a_plain_name(tmp_path):
    sweep = {
        "recognizers": [["en"], None, ["en"]],
        "title": ["../a b", "../A;b"],
        "decoder.order": [None],
    }
    runs = read(tmp_path, f"sweep: {json.dumps(sweep)}").runs
    assert [run.systems for run in runs.values()] == [["A1"]] * 2 + [["A1", "B1"]] * 2
    assert {(run.decoder.order, run.decoder.skip) for run in runs.values()} == {(3, 0)}
    assert len({*map(str.lower, runs)}) == 4 and not {*"".join(runs)} & {*"/ ;"}


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("backend.powr: [1]", "line 4: backend.powr is no setting. Did you mean backend.power"),
        ("decoder.order: [1, 7]", "line 4: decoder.order"),
        ("decoder.order: 1", "line 3: sweep.decoder.order lists no values"),
        ("train.x: [1]", "train has no settings under it"),
        ("cache: [a, b]", "Move it out of sweep"),
    ],
)
def test_a_mistake_in_any_run_is_named_with_its_line(tmp_path, sweep, message):
    with pytest.raises(PhoneloopError, match=message):
        read(tmp_path, f"sweep:\n  {sweep}")
