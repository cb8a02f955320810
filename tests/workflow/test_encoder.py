import json
import os
import shutil

import numpy as np
import pytest
from commands import jobs_run, manifest_rows, metric, phoneloop, rows, run_config, scores

import phoneloop as library
from phoneloop.corpus import audio
from phoneloop.corpus.synthetic import synthesize
from phoneloop.corpus.utterance import Source
from phoneloop.experiment.plan_languages import ENCODED_COPIES
from phoneloop.features.weights import find_weights

TINY = "openai/whisper-tiny"


def test_without_the_extra_the_option_says_what_to_install(corpus, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    without = os.environ | {"PYTHONPATH": str(tmp_path)}
    result = phoneloop(
        "train", corpus, "--encoder", TINY, "--out", tmp_path, fails=True, env=without
    )
    assert "pip install '.[encoder]'" in result.stderr


@pytest.fixture(scope="module")
def weights():
    pytest.importorskip("transformers")
    return find_weights(TINY).folder


@pytest.fixture(scope="module")
def out(weights, tmp_path_factory, corpus, unseen):
    """The encoder in both of its roles, and beside a recognizer on MFCCs."""
    folder = tmp_path_factory.mktemp("encoder")
    groups = [(language, language) for language in ("de", "en", "es")]
    others = synthesize(folder / "others", groups, speakers=5, utterances=3, words=8, seed=3)
    new = {"data": str(others), "encoder_frames": True, "gaussians": 2, "rounds": 8, "sat": False}
    settings = {"train": str(corpus), "test": str(unseen), "systems": ["A1", "A3"], "encoder": TINY}
    run_config(folder, **settings, new_recognizers={"frames": new}, recognizers=["frames", "en"])
    return folder / "out"


def test_both_roles_are_ordinary_systems(out):
    assert metric(out, "eer", system="pooled") < 10 and metric(out, "eer", system="frames/A3") < 25
    assert metric(out, "eer", system="detector") < 10
    pairs = {(r["first"], r["second"]): r for r in rows(out / "results/fusions.tsv")}
    assert pairs["A1", "A3"]["diversity"] and pairs["A1", "pooled"]["eer"]


def test_the_encoder_runs_once_an_utterance(out):
    """Both roles take the same pass. Only training shards have perturbed copies."""
    steps = json.loads((out / "work/plan.json").read_text())["steps"]["features"]
    shards = {
        step["name"]: len(list(out.glob(f"work/cache/features/{key}/*.store")))
        for key, step in steps.items()
    }
    copies = [shards[f"encoded {recipe}"] for recipe in ENCODED_COPIES]
    assert shards["encoded audio"] == shards["audio"] > copies[0] == copies[1] > 0
    assert jobs_run(out)["features"] == 2 * shards["audio"] + sum(copies)


def test_identify_gives_the_scores_of_the_run_with_no_network(out, unseen):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    found = scores(phoneloop("identify", out, unseen, env=offline).stdout)
    np.testing.assert_equal(found, scores(out / "results/scores/unseen/default.tsv"))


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


def whispers_own(model, samples):
    """The third layer's frames and the languages' logits, with the padding to 30 s."""
    import torch
    import transformers

    extractor = transformers.WhisperFeatureExtractor()
    inputs = extractor(samples, sampling_rate=16000, return_tensors="pt").input_features
    with torch.inference_mode():
        out = model(inputs, decoder_input_ids=torch.tensor([[50258]]), output_hidden_states=True)
    frames = torch.nn.functional.layer_norm(out.encoder_hidden_states[3][0], (384,))
    logits = out.logits[0, 0, 50259:50358].numpy()
    return frames.numpy(), logits - logits.mean()


@pytest.fixture
def both(weights):
    import transformers

    from phoneloop.features.encoder import Encoder

    return Encoder(weights), transformers.WhisperForConditionalGeneration.from_pretrained(weights)


def test_frames_and_logits_equal_whispers_own_on_30_s(both, corpus):
    import torch

    ours, own = both
    samples = np.resize(audio.read(Source(manifest_rows(corpus)[0]["path"]), 16000), 30 * 16000)
    frames, logits = whispers_own(own, samples)
    ours._seen.units = []
    with torch.inference_mode():
        np.testing.assert_allclose(ours._run(samples, 16000)[1], logits, atol=2e-3)
    np.testing.assert_allclose(ours._seen.frames, frames, atol=2e-3)
    assert ours(samples[:48000], 16000).frames.shape == (150, 384)
    assert len(ours(np.tile(samples, 2)[: 44 * 16000], 16000).frames) == pytest.approx(2200, abs=3)


def test_stand_ins_equal_whispers_padding_if_its_frames_are_alike(both, corpus, monkeypatch):
    ours, own = both
    samples = audio.read(Source(manifest_rows(corpus)[0]["path"]), 16000)[:32000]
    for model in (ours._model, own.model):
        positions = model.encoder.embed_positions.weight.data
        positions[100:] = positions[700].clone()
    frames, logits = whispers_own(own, samples)
    found = ours(samples, 16000)
    assert np.std(found.frames - frames[:100]) < 0.01 and np.std(found.detector - logits) < 0.05
    monkeypatch.setattr("phoneloop.features.whisper.STAND_INS", 0)
    assert np.std(ours(samples, 16000).frames - frames[:100]) > 0.05


def test_a_waveform_encoder_serves_too(weights, corpus, tmp_path):
    import transformers

    from phoneloop.features.encoder import Encoder

    sizes = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
    }
    transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**sizes)).save_pretrained(tmp_path)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path)
    samples = np.random.default_rng(0).normal(0, 0.1, 32000).astype("f")
    frames, pooled, _ = Encoder(find_weights(str(tmp_path)).folder)(samples, 16000)
    assert frames.shape == (100, 32) and pooled.shape == (2 * 64,)
    settings = {"train": str(corpus), "encoder": str(tmp_path), "systems": ["detector"]}
    assert "needs Whisper" in run_config(tmp_path / "run", fails=True, **settings).stderr
    (tmp_path / "preprocessor_config.json").write_text(json.dumps({"size": 224}))
    with pytest.raises(library.PhoneloopError, match="does not take speech"):
        find_weights(str(tmp_path))
