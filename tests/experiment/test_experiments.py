"""Whole runs of each kind."""

import random
import shutil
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
from scipy.io import wavfile

import phoneloop as library
from phoneloop.files import read_json
from phoneloop.kaldi import archives, programs


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder / "runs/demo", phoneloop("demo", cwd=folder).stdout


def test_the_demo_runs_every_system_and_says_that_it_is_synthetic(demo):
    out, printed = demo
    assert "synthetic" in printed and "synthetic" in (out / "report.html").read_text()
    assert all(
        metric(out, "eer", system=name) < 25 for name in ("A1", "A5", "B3", "A3+A4", "B2+B3")
    )
    assert len(rows(out / "results/fusions.tsv")) == 28
    assert all(float(row["accuracy"]) > 60 for row in rows(out / "results/recognizers.tsv"))


def test_training_and_then_sat_raise_the_likelihood(demo):
    (folder,) = (demo[0] / "work/cache/training").iterdir()
    independent, sat = read_json(folder / "mono.json"), read_json(folder / "sat.json")[:-1]
    assert (len(independent), len(sat)) == (16, 8)
    assert independent == sorted(independent)
    assert sat[-1] > sat[0] and sat[-1] > independent[-1] + 1


def test_a_trained_recognizer_serves_another_run(demo, corpus, tmp_path):
    phoneloop("train", corpus, "--recognizer", demo[0], "--engine", "one-best", "--out", tmp_path)
    results = library.open_run(tmp_path).system("synthetic-en/A1")
    counts, path = results.counts(results.utterances[0]), results.best_path(results.utterances[0])
    assert counts.sum() == 3 * len(path) - 3
    assert counts[results.ngrams.index(tuple(phone for *_, phone in path[:3]))] >= 1
    assert metric(tmp_path, "eer") < 25


def test_a_lexicon_and_a_model_from_elsewhere(corpus, tmp_path):
    """Letters stand for phones, and one word has no entry. Only Kaldi's own files go on."""
    records = [row | {"speaker": "one"} for row in manifest_rows(corpus) if row["language"] == "es"]
    absent, *words = sorted({word for row in records for word in row["text"].lower().split()})
    (tmp_path / "lexicon.txt").write_text("".join(f"{word} {' '.join(word)}\n" for word in words))
    new = {"data": str(write_rows(tmp_path / "es.tsv", records)), "lexicon": "lexicon.txt"}
    run_config(
        tmp_path, new_recognizers={"letters": new | {"gaussians": 2, "rounds": 5, "sat": False}}
    )
    assert [row["word"].lower() for row in rows(tmp_path / "out/results/missing_words.tsv")] == [
        absent
    ]
    foreign = shutil.copytree(tmp_path / "out/model/recognizers/letters", tmp_path / "mono")
    (foreign / "recognizer.json").unlink()
    arguments = "train", corpus, "--recognizer", foreign, "--out", tmp_path / "second"
    assert "needs a SAT model" in phoneloop(*arguments, "--systems", "B1", fails=True).stderr
    phoneloop(*arguments)
    assert metric(tmp_path / "second", "eer") < 35


def test_kept_lattices_and_exports_work_with_kaldis_tools(corpus, english, tmp_path):
    lattices = {"keep": True, "lattice_beam": 3}
    run_config(
        tmp_path,
        train=str(corpus),
        recognizers=["en"],
        systems=["B2"],
        engine="lattice",
        lattices=lattices,
    )
    assert metric(tmp_path / "out", "eer") < 20
    phoneloop("export", "run", tmp_path / "out", tmp_path / "kaldi")

    def kaldi(*arguments):
        return programs.run(*arguments, cwd=tmp_path / "kaldi").stdout

    best = kaldi("lattice-best-path", "--acoustic-scale=0.1", "ark:lat.ark", "ark,t:-")
    model = english.folder / "final.mdl"
    assert best.split() == kaldi("ali-to-phones", model, "ark:ali.ark", "ark,t:-").split()
    results, first = (
        library.open_run(tmp_path / "out").system(),
        rows(tmp_path / "kaldi/keys.tsv")[0],
    )
    ((features, *_),), (decoded,) = (
        results.features(first["utterance"]),
        results.decoded(first["utterance"]),
    )
    moved = kaldi("transform-feats", "ark:feature_transforms.ark", "ark:feats.ark", "ark:-")
    expected = features @ decoded.feature_transform[:, :-1].T + decoded.feature_transform[:, -1]
    np.testing.assert_allclose(archives.matrices(moved)[first["key"]], expected, atol=1e-4)
    counts = kaldi("copy-vector", "ark:counts.ark", "ark,t:-").partition(b"]")[0].split()[2:]
    np.testing.assert_allclose(
        np.array(counts, float), results.counts(first["utterance"]), rtol=1e-5
    )


def test_adaptation_per_speaker_is_the_same_in_identify(corpus, unseen, tmp_path):
    settings = {"train": str(corpus), "test": str(unseen), "recognizers": ["en"], "systems": ["A2"]}
    run_config(tmp_path, **settings, adaptation={"per": "speaker"}, augmentation=["fast+noise"])
    results = library.open_run(tmp_path / "out").system()
    first, second, _, other = (
        next(results.decoded(u)).feature_transform for u in results.utterances[:4]
    )
    assert np.array_equal(first, second) and not np.array_equal(first, other)
    expected = scores(tmp_path / "out/results/scores/unseen/default.tsv")
    for utterance, found in scores(phoneloop("identify", tmp_path / "out", unseen).stdout).items():
        np.testing.assert_allclose(found, expected[utterance], atol=2e-3)
    alone = phoneloop("identify", tmp_path / "out", manifest_rows(unseen)[0]["path"], fails=True)
    assert "`speaker` column" in alone.stderr


def test_given_weights_and_an_open_set(corpus, unseen, tmp_path):
    known = write_rows(
        tmp_path / "known.tsv", [r for r in manifest_rows(corpus) if r["language"] != "es"]
    )
    settings = {"train": str(known), "test": str(unseen), "recognizers": ["en", "zh"]}
    run_config(tmp_path, **settings, weights={"en": 3}, open_set=True)
    folder, languages = tmp_path / "out/results/scores/unseen", ("de", "en")
    fused, en, zh = (
        scores(folder / f"{name}.tsv", languages) for name in ("default", "en/A1", "zh/A1")
    )
    found = scores(phoneloop("identify", tmp_path / "out", unseen, "--open-set").stdout, languages)
    for utterance, ratios in fused.items():
        np.testing.assert_allclose(ratios, 0.75 * en[utterance] + 0.25 * zh[utterance], atol=2e-4)
        np.testing.assert_allclose(ratios, found[utterance], atol=2e-4)


def test_any_text_in_paths_and_labels_stays_text(corpus, tmp_path):
    """Also: no speakers, and one language with ten times the audio of another."""
    odd, labels = tmp_path / "a {b} 'c' \"d\" $(e); 語", {"de": "=1+1", "en": "no", "es": "<b>007"}
    records = []
    for i, row in enumerate(manifest_rows(corpus)):
        (odd / "audio").mkdir(parents=True, exist_ok=True)
        path = shutil.copy(row["path"], odd / "audio" / f"{{{i}}} `x` & y.wav")
        records.append(
            {"utterance": f"0{i % 13}_{i}", "path": path, "language": labels[row["language"]]}
        )
    rate, samples = wavfile.read(records[0]["path"])
    wavfile.write(records[0]["path"], rate, np.tile(samples, 30))
    manifest = write_rows(odd / "list.tsv", records[:15] + records[15:19] + records[30:])
    result = phoneloop("train", manifest, "--recognizer", "en", "--out", odd / "out {0}")
    assert "new speakers will score worse" in result.stdout
    assert "<b>007" not in (odd / "out {0}/report.html").read_text()
    phoneloop("run", odd / "out {0}/config.yaml", "--out", odd / "out {0}")
    found = rows(
        phoneloop("identify", odd / "out {0}", *(records[i]["path"] for i in (1, 16, 31))).stdout
    )
    assert [row["language"] for row in found] == ["'=1+1", "no", "<b>007"]


def test_one_long_recording_a_language_is_enough(corpus, tmp_path):
    for language in ("de", "es"):
        clips = [
            wavfile.read(row["path"])
            for row in manifest_rows(corpus)
            if row["language"] == language
        ]
        (tmp_path / "data" / language).mkdir(parents=True)
        wavfile.write(
            tmp_path / "data" / language / "all.wav",
            clips[0][0],
            np.concatenate([c for _, c in clips]),
        )
    result = phoneloop("train", tmp_path / "data", "--recognizer", "en", "--out", tmp_path / "out")
    assert (
        "new recordings will score worse" in result.stdout and metric(tmp_path / "out", "eer") < 25
    )
    assert jobs_run(tmp_path / "out")["decode"] == 2  # the speech, and its pieces


def test_plain_snakemake_gives_the_same_scores(corpus, tmp_path):
    run_config(tmp_path, train=str(corpus), recognizers=["en"])
    snakemake = [sys.executable, "-m", "snakemake", "--configfile", tmp_path / "experiment.yaml"]
    subprocess.run(
        [*snakemake, "--directory", tmp_path / "plain"], cwd=ROOT, check=True, capture_output=True
    )
    name = "results/scores/folds/default.tsv"
    assert (tmp_path / "plain" / name).read_text() == (tmp_path / "out" / name).read_text()


def test_real_speech_is_recognized_unless_the_labels_are_shuffled(shared, tmp_path):
    records = manifest_rows(shared / "corpora/commonvoice-14/manifest.tsv")
    settings = {"train": str(write_rows(tmp_path / "list.tsv", records)), "recognizers": ["en"]}
    run_config(tmp_path, **settings)
    assert metric(tmp_path / "out", "eer") <= 21
    spoken = {row["speaker"]: row["language"] for row in records}
    shuffled = dict(
        zip(spoken, random.Random(0).sample(list(spoken.values()), len(spoken)), strict=True)
    )
    write_rows(
        tmp_path / "list.tsv", [row | {"language": shuffled[row["speaker"]]} for row in records]
    )
    run_config(tmp_path, **settings)
    assert 43 < metric(tmp_path / "out", "eer") < 55
