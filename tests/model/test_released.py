"""Models as users stored them with each release give the answers that they gave then."""

import json
import os
from collections import defaultdict

import kaldialign
import numpy as np
import pytest
from commands import phoneloop, rows, scores, write_rows

LANGUAGES = ("de", "es", "zh")


def stored(shared, name):
    """The model, its expected rows, and their audio."""
    folder = shared / "released/format-1" / name
    if not folder.is_dir():
        pytest.skip("needs the released models")
    expected = rows(folder / "expected.tsv")
    return folder / "model", expected, list(dict.fromkeys(row["path"] for row in expected))


def need_whisper():
    hub = pytest.importorskip("huggingface_hub")
    try:
        hub.snapshot_download("openai/whisper-tiny", allow_patterns=["*.json", "*.safetensors"])
    except OSError:
        pytest.skip("needs Whisper-tiny")


@pytest.mark.parametrize("name", ["paper", "encoder"])
def test_a_released_model_names_the_same_languages(shared, name):
    model, expected, paths = stored(shared, name)
    if name == "encoder":
        need_whisper()
    found = rows(phoneloop("identify", model, *paths, "--cores", 1, cwd=shared).stdout)
    assert [row["path"] for row in found] == paths
    for row, before in zip(found, expected, strict=True):
        assert row["language"] == before["language"]
        assert float(row["probability"]) == pytest.approx(float(before["probability"]), abs=0.15)
    now, then = ([[float(r[n]) for n in LANGUAGES] for r in table] for table in (found, expected))
    assert np.abs(np.subtract(now, then)).mean() < 0.1 * np.abs(then).mean()


def test_a_released_model_recognizes_much_the_same_phones(shared):
    model, expected, paths = stored(shared, "non-native")
    found = rows(phoneloop("transcribe", model, *paths, "--cores", 1, cwd=shared).stdout)

    def by_path(table):
        phones, observed = defaultdict(list), {}
        for row in table:
            phones[row["path"]].append(row["phone"])
            observed[row["path"]] = max(("en", "vi", "zh"), key=lambda n: float(row[f"P({n})"]))
        return phones, observed

    (now, observed_now), (then, observed_then) = by_path(found), by_path(expected)
    assert observed_now == observed_then
    edits = sum(kaldialign.edit_distance(then[path], now[path])["total"] for path in paths)
    assert edits < 0.2 * len(expected)


def test_a_released_record_repeats_its_scores_with_the_energy_rule(shared, tmp_path):
    model, _, paths = stored(shared, "paper")
    data = write_rows(tmp_path / "a.tsv", [{"utterance": p, "path": shared / p} for p in paths])
    config = {"label": {"model": os.fspath(model), "data": [os.fspath(data)]}}
    (tmp_path / "record.json").write_text(json.dumps({"config": config, "versions": {}}))
    phoneloop("run", tmp_path / "record.json", "--out", tmp_path / "out")
    found = scores(tmp_path / "out/results/labels.tsv", LANGUAGES)
    for utterance, expected in scores(model.with_name("expected.tsv"), LANGUAGES).items():
        np.testing.assert_allclose(found[utterance], expected, atol=0.01)
    record = json.loads((tmp_path / "out/results/record.json").read_text())
    assert record["config"]["speech_detection"] == "energy"
