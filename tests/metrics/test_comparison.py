"""`phoneloop compare`, on the results of made-up scores."""

import json
import re

import numpy as np
import pytest
from commands import phoneloop, rows
from markdown_it import MarkdownIt

from phoneloop import PhoneloopError, compare
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.metrics import comparison, typeset
from phoneloop.metrics.results import write_results
from phoneloop.metrics.scores import Scores

LANGUAGES = ["007", "NA", "no"]
HOSTILE = "=1+1 | <b>*x*</b> [a](b) `c` \\input{d} 50% & $e_f^g$ ~#\n\nh --i"


def write_run(folder, separation, trials=60, record={"format": 2}, **config):  # noqa: B006
    truth = np.arange(trials) % 3
    key = [
        Utterance(f"u{i}", Source(""), language=LANGUAGES[language], speaker=f"s{i % 12}")
        for i, language in enumerate(truth)
    ]
    noise = np.random.default_rng(0).normal(size=(trials, 3))
    systems = {
        name: Scores([u.id for u in key], LANGUAGES, noise + gain * separation * np.eye(3)[truth])
        for name, gain in (("default", 1), ("en/A1", 0.5))
    }
    results = folder / "results"
    paths = write_results(results, {"folds": key}, {"folds": systems}, {}, None, False)
    files = [str(path.relative_to(results)) for path in paths]
    (results / "record.json").write_text(json.dumps(record | {"config": config, "files": files}))
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    common = {"engine": "exact", "speech_detection": "energy"}
    return (
        write_run(folder / "a", 1, **common, title="A", decoder={"order": 3, "skip": 1e-5}),
        write_run(
            folder / "b", 2, **common, title="B", decoder={"order": 3, "skip": 0.0}, encoder=HOSTILE
        ),
    )


def test_the_table_has_the_settings_that_differ_and_the_intervals_of_score(runs):
    first, second = rows(phoneloop("compare", *runs).stdout)
    assert list(first)[:6] == ["run", "test", "system", "decoder.skip", "encoder", "trials"]
    assert (first["decoder.skip"], first["difference"]) == ("1e-05", "")
    assert second["encoder"] == "'" + HOSTILE and second["baseline"] == str(runs[0])
    a, b = (run / "results/scores/folds/default.tsv" for run in runs)
    scored = rows(phoneloop("score", b, runs[1] / "results/keys/folds.tsv", "--compare", a).stdout)
    for name in ("eer", "eer_low", "cavg", "difference", "difference_low", "difference_high"):
        assert second[name] == scored[0][name]
    assert float(second["difference_high"]) < 0


def test_an_older_run_is_measured_again_and_other_trials_are_not_paired(runs, tmp_path):
    old = write_run(tmp_path / "old", 1, record={}, engine="exact")
    (old / "results/metrics.tsv").write_text("test\tsystem\teer\nfolds\tdefault\t1.0\n")
    table = compare(runs[0], old / "results", write_run(tmp_path / "more", 1, trials=63))
    assert table.eer[1] == table.eer[0] > 1 and "speech_detection" not in table
    assert table.difference_low[1] == table.difference_high[1] == 0
    assert np.isnan(table.difference[2])


def test_systems_are_chosen_and_mistakes_are_named(runs, tmp_path):
    table = compare(*runs, systems=["en/A1", "default"])
    assert table.difference[1:].tolist() == pytest.approx((table.eer - table.eer[0])[1:].tolist())
    with pytest.raises(PhoneloopError, match="Choose from default, en/A1"):
        compare(*runs, systems="B9")
    with pytest.raises(PhoneloopError, match="finished run"):
        compare(runs[0], tmp_path)


def test_users_text_stays_text_in_markdown_and_latex(runs):
    labels, found, _ = comparison.compare(runs)
    tokens = MarkdownIt("js-default").parse(typeset.markdown(found, labels))
    parts = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in parts} == {"text"}
    assert " ".join(HOSTILE.split()) in [part.content for part in parts]
    lines = [line for line in typeset.latex(found, labels).splitlines() if line.endswith(r"\\")]
    assert len(lines) == 3 and len({line.count(" & ") for line in lines}) == 1
    cell = lines[2].split(" & ")[4]
    assert not {*re.sub(r"\\[&%$#_{}]|\\text\w+\{\}|\{[*[]?\}", "", cell)} & {*"\\&%$#_{}^~<>|"}
    assert r"\textbackslash{}input\{d\}" in cell and "$-$" in lines[2]
