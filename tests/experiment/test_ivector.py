"""The system ivector, against Kaldi's own programs."""

import os
import pickle

import numpy as np
import pytest
from commands import manifest_rows, metric, phoneloop, run_config, scores, write_rows
from stages import values

from phoneloop import PhoneloopError, load
from phoneloop.acoustic.ivector import Extractor
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.experiment.data import Item
from phoneloop.experiment.plan_ivector import suited_size
from phoneloop.features.sdc import shifted_deltas
from phoneloop.kaldi.archives import matrices, pack, read_archive
from phoneloop.kaldi.programs import run
from phoneloop.pipeline.ivector import IVector
from phoneloop.training import ivector


@pytest.fixture(scope="module")
def out(tmp_path_factory, corpus, unseen):
    folder, listed = tmp_path_factory.mktemp("ivector"), manifest_rows(corpus)
    speakers = sorted({(row["language"], row["speaker"]) for row in listed})
    folds = {speaker: i % 3 + 1 for i, (_, speaker) in enumerate(speakers)}
    train = write_rows(folder / "list.tsv", [r | {"fold": folds[r["speaker"]]} for r in listed])
    size = {"gaussians": 32, "dimension": 20, "rounds": 2}
    run_config(folder, train=str(train), test=str(unseen), systems=["ivector"], ivector=size)
    return folder / "out"


@pytest.fixture(scope="module")
def spoken(out, unseen):
    """Each segment's features and i-vector, as the model gives them."""
    (stage,) = load(out).pipeline.find(IVector)
    sources = [utterance.source for utterance in read_corpus(unseen)]
    return [[x for one in sources for _, x in values(own, one)] for own in (stage.features, stage)]


@pytest.mark.parametrize("frames", [1, 5, 60])
def test_shifted_deltas_equal_kaldis(frames):
    cepstra = np.random.default_rng(0).standard_normal((frames, 13), "f")
    archive = run("add-deltas-sdc", "ark:-", "ark:-", stdin=pack([("a", cepstra[:, :7])])).stdout
    np.testing.assert_allclose(shifted_deltas(cepstra), matrices(archive)["a"], atol=1e-6)


def test_our_ivectors_equal_ivector_extracts(out, spoken, tmp_path):
    features, posteriors, theirs = (tmp_path / name for name in ("feats", "post", "ivectors"))
    ivector.write_features(spoken[0], features)
    ivector.write_posteriors(out / "model/ivector/final.dubm", features, posteriors)
    tables = (f"ark:{path}" for path in (features, posteriors, theirs))
    run("ivector-extract", out / "model/ivector/final.ie", *tables)
    expected = np.array([vector for _, vector in read_archive(theirs)])
    assert expected.shape == (12, 20) and expected.std() > 0.1
    np.testing.assert_allclose(spoken[1], expected, atol=1e-3)


def test_it_learns_and_identifies_with_no_kaldi(out, unseen):
    assert metric(out, "eer", system="ivector") < 35
    barred = out.parent / "programs"  # they come first on PATH, and fail
    barred.mkdir()
    for program in ("gmm-info", "gmm-global-get-post", "ivector-extract"):
        (barred / program).symlink_to("/bin/false")
    found = phoneloop("identify", out, unseen, env=os.environ | {"PATH": str(barred)}).stdout
    np.testing.assert_equal(scores(found), scores(out / "results/scores/unseen/default.tsv"))
    assert not list(out.glob("work/.partial-*/*"))


def test_no_extractor_has_heard_the_audio_that_it_is_tested_on(out, monkeypatch):
    monkeypatch.chdir(out)
    (backend,) = pickle.loads((out / "work/plan.pickle").read_bytes()).report.fitted.fuse.backends
    heard = {step.embedder: set(step.keys.read()) for step in backend.steps}
    training = backend.trials.read()["training"]
    assert heard[backend.embedder] == {key for *_, key in training}
    for tested, stored in zip("123", backend.by_fold, strict=True):
        assert heard[stored.stage] == {key for fold, *_, key in training if fold != tested}


def test_parts_add_up_to_the_whole(out, spoken, tmp_path):
    ubm, start = out / "model/ivector/final.dubm", out / "model/ivector/final.ie"
    for name, part in {"all": spoken[0], "a": spoken[0][:5], "b": spoken[0][5:]}.items():
        features, posteriors = tmp_path / f"{name}.ark", tmp_path / f"{name}.post"
        ivector.write_features(part, features)
        ivector.write_posteriors(ubm, features, posteriors)
        ivector.accumulate(start, features, posteriors, tmp_path / name)
    ivector.update(start, [tmp_path / "all"], tmp_path / "whole.ie")
    ivector.update(start, [tmp_path / "a", tmp_path / "b"], tmp_path / "parts.ie")
    whole, parts = (Extractor.load(ubm, tmp_path / name) for name in ("whole.ie", "parts.ie"))
    np.testing.assert_allclose(*(abs(e.ivector(spoken[0][0])) for e in (whole, parts)), atol=1e-3)


def test_too_little_speech_for_the_ubm_is_named(tmp_path):
    with pytest.raises(PhoneloopError, match=r"lower ivector\.gaussians"):
        ivector.train_ubm([np.ones((100, 56), "f")], 1, 64, tmp_path / "ubm")


@pytest.mark.parametrize(
    ("count", "seconds", "size"),
    [(45, 3, (16, 9)), (1600, 4.5, (128, 140)), (2000, 1800, (2048, 600))],
)
def test_its_size_suits_the_amount_of_speech(count, seconds, size):
    items = [Item(Utterance("a", Source("")), "", seconds, "", "", "")] * count
    assert suited_size(items, 30) == size
