"""The shipped neural recognizer, and those that are trained on from it."""

import os
import subprocess
import sys

import numpy as np
import pytest
from commands import (
    ROOT,
    jobs_run,
    manifest_rows,
    metric,
    phoneloop,
    rows,
    run_config,
    scores,
    write_rows,
)
from stages import values

import phoneloop as library
from phoneloop.acoustic.folder import SHIPPED
from phoneloop.decoding.settings import Lattices
from phoneloop.metrics.phones import edits, phone_accuracy
from phoneloop.phonetics.pronounce import pronounce
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.front_ends import FrontEnds

SPANISH = "p b t d k ɡ f θ s x tʃ m n ɲ l ʎ ɾ r j w i e a o u"


def phones_of(row, shared=False):
    (words,) = pronounce([(row["language"], row["text"])], shared_phones=shared).words
    return [phone for word in words for own in word.pronunciations[:1] for phone in own]


def test_it_makes_far_fewer_errors_than_multi_on_real_speech(shared):
    clips = manifest_rows(shared / "corpora/commonvoice-14/manifest.tsv")
    clips = [row for row in clips if row["language"] == "it"][::10]
    multi = library.load("multi")
    inventory = multi.pipeline.transcriber.scorer.loop.phones[1:]

    def error(model, **options):
        found = (model.transcribe(row["path"], **options).phones for row in clips)
        pairs = zip(clips, found, strict=True)
        counts = [edits(phones_of(row, True), [p.symbol for p in own]) for row, own in pairs]
        return 100 - phone_accuracy(np.sum(counts, axis=0))

    assert error(library.load("universal"), inventory=inventory) < 0.6 * error(multi)


def test_an_inventory_limits_the_phones_and_each_has_a_confidence(unseen, tmp_path):
    path = manifest_rows(unseen)[-1]["path"]
    (tmp_path / "phones.txt").write_text("\n".join(SPANISH.split()), "utf-8-sig")
    found = rows(phoneloop("transcribe", "universal", path, "--inventory", SPANISH).stdout)
    listed = phoneloop("transcribe", "universal", path, "--inventory", tmp_path / "phones.txt")
    assert found == rows(listed.stdout)
    assert 10 < len({row["phone"] for row in found}) <= len({*SPANISH.split()})
    assert {row["phone"] for row in found} <= {*SPANISH.split()}
    assert all(0 < float(row["confidence"]) <= 1 for row in found)
    for model, inventory, cause in (
        ("universal", "a b NG", "'NG'"),
        ("universal", "phone\na", "'phone'"),
        ("en", "a b", "neural"),
    ):
        with pytest.raises(library.PhoneloopError, match=cause):
            library.load(model).transcribe(path, inventory=inventory)


def test_it_needs_no_pytorch(unseen):
    program = (
        "import sys, phoneloop; sys.modules['torch'] = None; "
        "print(len(phoneloop.load('universal').transcribe(sys.argv[1]).phones))"
    )
    command = [sys.executable, "-c", program, manifest_rows(unseen)[0]["path"]]
    assert int(subprocess.check_output(command)) > 20


def test_it_is_an_ordinary_recognizer_that_shares_the_encoders_pass(corpus, unseen, tmp_path):
    settings = {"train": str(corpus), "test": str(unseen), "augmentation": []}
    settings |= {"recognizers": "universal", "systems": "A1 B2", "encoder": "openai/whisper-small"}
    run_config(tmp_path, **settings)
    out = tmp_path / "out"
    assert metric(out, "eer", system="A1") < 10 and metric(out, "eer", system="B2") < 15
    assert jobs_run(out)["encode"] == jobs_run(out)["speech"]
    system = library.open_run(out).system("B2")
    assert next(system.features(system.utterances[0]))[0].shape[1] == 39
    found = scores(phoneloop("identify", out, unseen).stdout)
    for name, own in scores(out / "results/scores/unseen/default.tsv").items():
        np.testing.assert_allclose(found[name], own, atol=1e-3)


def test_kaldi_searches_its_lattice_as_the_exact_engine_does(unseen):
    scorer, path = FrontEnds().scorer(SHIPPED / "universal", "u"), manifest_rows(unseen)[0]["path"]
    engines = Decode(scorer), Decode(scorer, "lattice", lattices=Lattices(keep=True))
    ((_, exact),), ((_, kaldi),) = (values(engine, path) for engine in engines)
    assert kaldi.lattice and np.array_equal(exact.path.phones, kaldi.path.phones)


def test_training_on_learns_the_users_own_phones(corpus, unseen, tmp_path):
    """This user writes each vowel as the next one, which `universal` cannot know."""
    pytest.importorskip("torch")
    shifted = dict(zip("aeiou", "eioua", strict=True))

    def spelt(manifest):
        return [
            {"path": r["path"], "phones": " ".join(shifted.get(p, p) for p in phones_of(r, True))}
            for r in manifest_rows(manifest)
        ]

    out, (*_, test) = tmp_path / "mine", spelt(unseen)
    told = phoneloop(
        "train-recognizer", write_rows(tmp_path / "a.tsv", spelt(corpus)[::2]), "--out", out
    )
    table = rows(out / "results/recognizers.tsv")
    accuracy = {row["model"]: float(row["accuracy"]) for row in table}
    assert accuracy["network"] > max(60, accuracy["universal"] + 15) and "universal" in told.stdout
    model, said = library.load(out / "model"), test["phones"].split()
    heard = [phone.symbol for phone in model.transcribe(test["path"]).phones]
    assert phone_accuracy(np.array(edits(said, heard))) > 60
    aligned = model.align(test["path"], phones=said)
    assert [phone.symbol for phone in aligned.phones] == said and not aligned.is_doubtful
    planned = run_config(tmp_path / "next", "-n", train=str(unseen), recognizers=str(out / "model"))
    assert "bottleneck" in planned.stdout


def test_too_little_speech_is_named(corpus, tmp_path):
    pytest.importorskip("torch")
    records = manifest_rows(corpus)
    data = str(write_rows(tmp_path / "a.tsv", [*records[:5], records[5] | {"text": ""}]))
    new = {"data": data, "neural": True, "gaussians": 1, "rounds": 4, "sat": False}
    told = run_config(tmp_path, new_recognizers={"few": new}, network={"schedule": {"epochs": 1}})
    assert "too little speech" in told.stdout and "no transcript: 1" in told.stdout


def test_training_says_that_it_needs_the_extra(corpus, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['torch'] = None")
    without = os.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT}/src"}
    told = phoneloop("train-recognizer", corpus, "--out", tmp_path / "out", fails=True, env=without)
    assert "pip install --editable '.[encoder]'" in told.stderr
