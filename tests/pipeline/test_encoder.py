import os
import shutil

import numpy as np
import pytest
from commands import ROOT, jobs_run, metric, phoneloop, rows, run_config, scores

import phoneloop as library
from phoneloop.corpus.synthetic import synthesize
from phoneloop.encoders.weights import find_weights

TINY = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def weights():
    return find_weights(TINY).folder


@pytest.fixture(scope="module")
def out(weights, tmp_path_factory, corpus, unseen, minutes):
    """The encoder in both of its roles, and beside a recognizer on MFCCs."""
    folder = tmp_path_factory.mktemp("encoder")
    groups = [(language, language) for language in ("de", "en", "es")]
    others = synthesize(folder / "others", groups, speakers=5, utterances=3, words=8, seed=3)
    new = {"data": str(others), "encoder_frames": True, "gaussians": 2, "rounds": 8, "sat": False}
    settings = {"train": str(corpus), "systems": ["A1", "A3"], "encoder": TINY}
    settings["test"] = [str(unseen), str(minutes)]
    run_config(folder, **settings, new_recognizers={"frames": new}, recognizers=["frames", "en"])
    return folder / "out"


def test_both_roles_are_ordinary_systems(out):
    assert metric(out, "eer", system="pooled") < 10 and metric(out, "eer", system="frames/A3") < 25
    assert metric(out, "eer", system="detector") < 10
    table = rows(out / "results/fusions.tsv")
    pairs = {(r["first"], r["second"]): r for r in table if r["test"] == "folds"}
    assert pairs["A1", "A3"]["diversity"] and pairs["A1", "pooled"]["eer"]


def test_the_encoder_runs_once_an_utterance(out):
    """Both roles take the same pass. Only training shards have perturbed copies."""
    shards = [len(list(stage.glob("*.store"))) for stage in out.glob("work/cache/encode/*")]
    assert sorted(shards) == [1, 1, jobs_run(out)["speech"]]
    assert jobs_run(out)["encode"] == sum(shards)


def test_identify_gives_the_scores_of_the_run_with_no_network(out, unseen, minutes):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    for test in (unseen, minutes):
        found = scores(phoneloop("identify", out, test, env=offline).stdout)
        np.testing.assert_equal(
            found, scores(out / f"results/scores/{test.parent.name}/default.tsv")
        )


def test_other_weights_are_refused(out, weights, tmp_path):
    moved = shutil.copytree(weights, tmp_path / "moved")
    assert library.load(out, moved).languages == ["de", "en", "es"]
    with (moved / "model.safetensors").open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(b"1234")
    with pytest.raises(library.PhoneloopError, match="other weights"):
        library.load(out, moved)


def test_its_recognizer_needs_the_encoder(out, corpus, tmp_path):
    arguments = "train", corpus, "--recognizer", out / "model/recognizers/frames", "--out", tmp_path
    assert "Give the encoder" in phoneloop(*arguments, fails=True).stderr


def test_a_waveform_encoder_needs_the_extra_and_has_no_detector(corpus, tmp_path):
    transformers = pytest.importorskip("transformers")
    sizes = {"intermediate_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = transformers.Wav2Vec2Config(hidden_size=32, **sizes)
    transformers.Wav2Vec2Model(config).save_pretrained(tmp_path)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path)
    settings = {"train": str(corpus), "encoder": str(tmp_path), "systems": ["detector"]}
    assert "has no detector" in run_config(tmp_path / "run", fails=True, **settings).stderr
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    without = os.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT}/src"}
    refused = run_config(tmp_path / "run", fails=True, env=without, **settings)
    assert "pip install --editable '.[encoder]'" in refused.stderr
