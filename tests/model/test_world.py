"""The shipped language model, and the default `train`."""

import os
import subprocess
import sys

import numpy as np
import pytest
import yaml
from commands import ROOT, manifest_rows, metric, phoneloop, rows, run_config, scores, write_rows
from stages import values

import phoneloop as library
from phoneloop.experiment.config import Config

TINY = "openai/whisper-tiny"


def test_world_names_real_speech_that_it_has_not_heard(shared, tmp_path):
    clips = manifest_rows(shared / "corpora/commonvoice-extra/manifest.tsv")
    clips = [row for row in clips if row["language"] in ("el", "hu", "ro")][::20]
    found = rows(phoneloop("identify", "world", write_rows(tmp_path / "list.tsv", clips)).stdout)
    right = [
        row for row, clip in zip(found, clips, strict=True) if row["language"] == clip["language"]
    ]
    assert len(right) > 0.7 * len(clips)
    assert {row["name"] for row in right} == {"Greek", "Hungarian", "Romanian"}


def test_world_takes_every_option_and_transcribes(unseen, tmp_path):
    model, path = library.load("world"), manifest_rows(unseen)[0]["path"]
    names = yaml.load((ROOT / "conf/world.yaml").read_text(), yaml.BaseLoader)["language_names"]
    assert model.names == names and model.languages == sorted(names) and len(names) == 102
    result = model.identify(path, languages=["de", "ja"], open_set=True)
    assert result.probabilities.keys() == {"de", "ja", "unknown"}
    assert result.probabilities["de"] > result.probabilities["ja"]
    assert model.transcribe(path).phones
    (stretch, *_) = rows(phoneloop("identify", "world", path, "--timeline").stdout)
    assert stretch["name"] == names[stretch["language"]]
    run_config(tmp_path, label={"model": "world", "data": path})
    (labelled,) = rows(tmp_path / "out/results/labels.tsv")
    assert labelled["name"] == names[model.identify(path).language]


@pytest.fixture(scope="module")
def default(tmp_path_factory, corpus, unseen):
    """From two corpora."""
    folder, records = tmp_path_factory.mktemp("default"), manifest_rows(corpus)
    parts = write_rows(folder / "a.tsv", records[:15]), write_rows(folder / "b.tsv", records[15:])
    phoneloop("train", *parts, "--test", unseen, "--out", folder / "out")
    return folder / "out"


def test_the_default_is_the_encoder_alone(default, unseen):
    assert list(library.open_run(default).metrics["system"].unique()) == ["pooled", "default"]
    assert metric(default, "trials") == 45 and metric(default, "accuracy", "unseen") > 90
    found = scores(phoneloop("identify", default, unseen, "--cores", 2).stdout)
    np.testing.assert_equal(found, scores(default / "results/scores/unseen/default.tsv"))


def test_it_loads_neither_pytorch_nor_numba(default, unseen):
    program = (
        "import sys, phoneloop; phoneloop.load(sys.argv[1]).identify(sys.argv[2]); "
        "print(*{'torch', 'numba', 'onnxruntime'} & {*sys.modules})"
    )
    command = [sys.executable, "-c", program, default, manifest_rows(unseen)[0]["path"]]
    assert subprocess.check_output(command, text=True).split() == ["onnxruntime"]


def test_with_no_network_and_no_weights_it_names_both_remedies(corpus, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    result = phoneloop("train", corpus, "--out", tmp_path / "out", fails=True, env=offline)
    assert "--encoder DIR" in result.stderr and "--encoder none" in result.stderr


@pytest.mark.parametrize(
    ("settings", "recognizers", "systems"),
    [
        ({}, ["en", "zh", "multi"], ["A1", "B1"]),
        ({"encoder": "none"}, ["en", "zh", "multi"], ["A1", "B1"]),
        ({"encoder": TINY}, [], ["pooled"]),
        ({"encoder": TINY, "recognizers": "zh"}, ["zh"], ["A1", "pooled"]),
        ({"encoder": TINY, "systems": "a3"}, ["en", "zh", "multi"], ["A3", "pooled"]),
    ],
)
def test_an_encoder_needs_no_recognizer(settings, recognizers, systems):
    config = Config.model_validate({"train": "data"} | settings)
    assert (config.recognizers, config.systems) == (recognizers, systems)


def test_a_fixed_calibration_scales_whispers_own_scores(corpus, unseen, tmp_path):
    whisper = pytest.importorskip("transformers.models.whisper.tokenization_whisper")
    fixed = {"scales": {"whisper": 0.5}, "unknown": -9}
    settings = {"encoder": TINY, "systems": ["whisper"], "augmentation": [], "calibration": fixed}
    run_config(tmp_path, train=str(corpus), test=str(unseen), **settings)
    model, path = library.load(tmp_path / "out"), manifest_rows(unseen)[0]["path"]
    ((_, encoded),) = values(model.identifier.classifiers[0].embedder.encoder, path)
    logits = encoded.detector[[list(whisper.LANGUAGES).index(code) for code in model.languages]]
    found = np.log([model.identify(path).probabilities[code] for code in model.languages])
    np.testing.assert_allclose(found - found[0], 0.5 * (logits - logits[0]), atol=1e-4)
