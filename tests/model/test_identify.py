import json
import shutil
import subprocess
import sys

import numpy as np
import psutil
import pytest
from commands import manifest_rows, metric, phoneloop, rows, run_config, scores, write_rows
from scipy.io import wavfile

import phoneloop as library
from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Source


@pytest.fixture(scope="module")
def model(trained):
    return library.load(trained / "model")


@pytest.fixture(scope="module")
def identified(trained, unseen):
    return phoneloop("identify", trained / "model", unseen, "--cores", 1).stdout


def test_the_run_has_a_row_for_each_system_and_learns(trained):
    systems = [
        row["system"] for row in rows(trained / "results/metrics.tsv") if row["test"] == "folds"
    ]
    assert systems == [
        "A1",
        "A3",
        "B3",
        *(f"{r}/{s}" for r in ("en", "zh") for s in ("A1", "A3", "B3")),
        "default",
    ]
    assert metric(trained, "eer") < 10 and metric(trained, "accuracy", "unseen") > 80
    assert len(rows(trained / "results/fusions.tsv")) == 3 * 3
    gains = {row["system"]: float(row["gain"]) for row in rows(trained / "results/adaptation.tsv")}
    assert gains["A1"] == 0 < min(gains["A3"], gains["B3"])


def test_a_systems_row_is_the_mean_over_the_recognizers(trained):
    fused, en, zh = (
        scores(trained / f"results/scores/unseen/{n}A3.tsv") for n in ("", "en/", "zh/")
    )
    for utterance, ratios in fused.items():
        np.testing.assert_allclose(ratios, (en[utterance] + zh[utterance]) / 2, atol=2e-4)


def test_identify_gives_the_scores_of_the_run(trained, identified):
    assert identified.startswith("path\tlanguage\tprobability\t")
    np.testing.assert_equal(
        scores(identified), scores(trained / "results/scores/unseen/default.tsv")
    )


def test_so_it_does_on_minutes_of_speech(trained, minutes):
    found = scores(phoneloop("identify", trained, minutes).stdout)
    np.testing.assert_equal(found, scores(trained / "results/scores/minutes/default.tsv"))
    system = library.open_run(trained).system("en/A1")
    assert len(list(system.decoded(*found))) >= 4


def test_score_takes_what_identify_prints(trained, identified, unseen, tmp_path):
    (tmp_path / "scores.tsv").write_text(identified)
    overall = rows(phoneloop("score", tmp_path / "scores.tsv", unseen).stdout)[0]
    assert float(overall["cllr"]) == metric(trained, "cllr", "unseen")


def test_scores_depend_on_no_other_file_nor_order_nor_cores(trained, unseen, identified, tmp_path):
    shutil.copytree(trained / "model", tmp_path / "moved")
    chosen = manifest_rows(unseen)[::-2]
    found = rows(
        phoneloop("identify", tmp_path / "moved", *(r["path"] for r in chosen), "--cores", 2).stdout
    )
    assert [row["path"] for row in found] == [row["path"] for row in chosen]
    for row, given in zip(found, chosen, strict=True):
        assert [float(row[n]) for n in ("de", "en", "es")] == scores(identified)[
            given["utterance"]
        ].tolist()


def test_the_same_speech_scores_the_same_through_other_layouts(model, unseen, tmp_path):
    phoneloop("export", "data", unseen, tmp_path / "kaldi")
    for row in manifest_rows(unseen):
        folder = tmp_path / "folders" / row["language"] / row["speaker"]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(row["path"], folder)

    def scored(data):
        utterances = library.find_audio(data)
        results = zip(utterances, model.identify_all(utterances), strict=True)
        return sorted((u.language, *result.scores.values()) for u, result in results)

    assert scored(unseen) == scored(tmp_path / "kaldi") == scored(tmp_path / "folders")


def test_python_takes_a_path_or_samples(model, unseen, identified):
    row = manifest_rows(unseen)[0]
    rate, samples = wavfile.read(row["path"])
    result = model.identify(row["path"])
    assert result == model.identify(samples, rate)
    assert result.language == row["language"] == next(iter(result.probabilities))
    assert sum(result.probabilities.values()) == pytest.approx(1)
    np.testing.assert_allclose(
        list(result.scores.values()), scores(identified)[row["utterance"]], atol=1e-4
    )
    with pytest.raises(library.PhoneloopError, match="rate"):
        model.identify(samples)


def test_candidates_can_be_limited(model, unseen):
    german = manifest_rows(unseen)[0]["path"]
    assert model.identify(german, languages=["en", "es"]).probabilities.keys() == {"en", "es"}
    assert "unknown" in model.identify(german, open_set=True).probabilities
    with pytest.raises(library.PhoneloopError, match="does not know 'xx'"):
        model.identify(german, languages=["en", "xx"])


def test_the_timeline_finds_where_the_language_changes(trained, unseen, tmp_path):
    parts = {"de": [], "es": []}
    for row in manifest_rows(unseen):
        rate, samples = wavfile.read(row["path"])
        parts.get(row["language"], []).append(samples)
    wavfile.write(tmp_path / "both.wav", rate, np.concatenate(parts["de"] + parts["es"]))
    first, second = rows(phoneloop("identify", trained, tmp_path / "both.wav", "--timeline").stdout)
    assert (first["language"], second["language"]) == ("de", "es")
    assert float(second["start"]) == pytest.approx(sum(map(len, parts["de"])) / rate, abs=3)


def test_a_long_recording_scores_alike_on_any_cores(model, unseen):
    rate, samples = wavfile.read(manifest_rows(unseen)[0]["path"])
    long = np.tile(samples, 100 * rate // len(samples))
    assert model.identify(long, rate, cores=2) == model.identify(long, rate)


def test_resampling_leaves_no_thread_to_hang_a_fork(unseen):
    path, threads = manifest_rows(unseen)[0]["path"], psutil.Process().num_threads
    stream = audio.stream(Source(path), 8000)
    before = threads()
    next(stream)
    assert threads() <= before


def test_bad_files_get_no_language_and_cost_the_others_nothing(trained, unseen, tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.mp3").write_text("not audio")
    wavfile.write(tmp_path / "silent.wav", 8000, np.zeros(16000, np.int16))
    wavfile.write(tmp_path / "10ms.wav", 8000, np.arange(80, dtype=np.int16) * 300)
    bad, good = [*tmp_path.iterdir(), tmp_path / "absent.wav"], manifest_rows(unseen)[0]["path"]
    result = phoneloop("identify", trained / "model", *bad, good, fails=True)
    assert [row["path"] for row in rows(result.stdout)] == [good]
    assert all(path.name in result.stderr for path in bad)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("model.json", lambda text: text.replace(b'"format": 2', b'"format": 99'), "newer format"),
        ("model.json", lambda text: text[:200], "damaged"),
        ("model.json", lambda text: text.replace(b'"exact"', b'"other"'), "damaged"),
        ("classifiers/en/A1.npz", lambda content: content[:-9], "damaged"),
        ("recognizers/zh/final.mdl", lambda content: b"", "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(trained, tmp_path, name, change, cause):
    shutil.copytree(trained / "model", tmp_path / "model")
    path = tmp_path / "model" / name
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(library.PhoneloopError, match=cause) as error:
        library.load(tmp_path / "model")
    assert name in str(error.value)


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], {"numpy", "numba", "av", "snakemake", "matplotlib"}),
        (["identify"], {"snakemake", "matplotlib", "sklearn", "pandas", "pydantic", "torch"}),
    ],
)
def test_commands_import_only_what_they_need(trained, unseen, arguments, heavy):
    if arguments == ["identify"]:
        arguments = ["identify", str(trained / "model"), manifest_rows(unseen)[0]["path"]]
    program = (
        "import json, sys; from phoneloop.cli import main; "
        "main(sys.argv[1:], standalone_mode=False); print(json.dumps(list(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
    loaded = set(json.loads(printed.splitlines()[-1]))
    assert "phoneloop.cli" in loaded and not loaded & heavy


def test_an_archive_is_labelled_as_identify_would(trained, unseen, identified, tmp_path):
    wavfile.write(tmp_path / "silent.wav", 8000, np.zeros(16000, np.int16))
    silent = {"utterance": "silent", "path": str(tmp_path / "silent.wav")}
    archive = write_rows(tmp_path / "archive.tsv", [*manifest_rows(unseen), silent])
    result = run_config(
        tmp_path, label={"model": str(trained / "model"), "data": str(archive)}, shard_hours=0.01
    )
    np.testing.assert_equal(scores(tmp_path / "out/results/labels.tsv"), scores(identified))
    assert "silent.wav" in result.stderr and "labels.tsv" in result.stdout
