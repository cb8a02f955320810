"""Only speech gets a language: through the commands and `phoneloop.load` alone."""

import pickle
import shutil
import subprocess

import non_speech
import numpy as np
import pytest
import yaml
from commands import PHONELOOP, ROOT, manifest_rows, phoneloop, rows, run_config, write_rows
from non_speech import RATE, SOUNDS, write
from scipy import signal
from scipy.io import wavfile

import phoneloop as library


@pytest.fixture(scope="module")
def model(trained):
    return library.load(trained / "model")


@pytest.fixture(scope="module")
def clips(unseen):
    """A clip of each language, at the rate of the other sounds."""
    found = {}
    for row in manifest_rows(unseen):
        rate, samples = wavfile.read(row["path"])
        found[row["language"]] = signal.resample_poly(samples / 32768, RATE, rate)
    return found


@pytest.fixture(scope="module")
def archive(tmp_path_factory, clips):
    """One file of speech, one that is damaged, and a file of each other sound."""
    folder = tmp_path_factory.mktemp("archive")
    for name, sound in SOUNDS.items():
        write(folder / f"{name}.wav", sound(8))
    write(folder / "speech.wav", clips["de"])
    (folder / "broken.wav").write_text("not audio")
    return folder


REASONS = {f"{name}.wav": "no_speech" for name in SOUNDS} | {"broken.wav": "damaged"}


def reasons(table):
    return {row["path"].rpartition("/")[2]: row["reason"] for row in rows(table)}


@pytest.mark.parametrize("command", ["identify", "identify --timeline", "transcribe"])
def test_only_speech_gets_rows_and_the_rest_is_listed(trained, archive, tmp_path, command):
    table = tmp_path / "new/skipped.tsv"
    arguments = trained / "model", archive, "--skipped", table, "--cores", 2
    result = phoneloop(*command.split(), *arguments, fails=True)
    assert {row["path"] for row in rows(result.stdout)} == {str(archive / "speech.wav")}
    assert all(f"{name}.wav holds no speech" in result.stderr for name in SOUNDS)
    assert table.read_text().startswith("path\tutterance\treason\tcause\n")
    assert reasons(table) == REASONS


def test_an_earlier_table_of_skipped_files_is_replaced(archive, tmp_path):
    table = tmp_path / "skipped.tsv"
    phoneloop("transcribe", "en", archive, "--format", "ctm", "--skipped", table, fails=True)
    assert reasons(table) == REASONS
    phoneloop("transcribe", "en", archive / "speech.wav", "--skipped", table)
    assert table.read_text() == "path\tutterance\treason\tcause\n"


@pytest.mark.parametrize("name", ["speech.wav", "empty.wav", "notes.tsv", "link.tsv", "again.tsv"])
def test_skipped_replaces_no_input_and_no_other_file(archive, tmp_path, name):
    shutil.copy(archive / "speech.wav", tmp_path)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.tsv").write_text("path\tlanguage\n")
    (tmp_path / "link.tsv").symlink_to("empty.wav")
    (tmp_path / "again.tsv").write_text("path\tutterance\treason\tcause\nempty.wav\tu\tdamaged\t\n")
    before = (tmp_path / name).read_bytes()
    arguments = "en", "speech.wav", "again.tsv", "--skipped", name
    result = phoneloop("transcribe", *arguments, cwd=tmp_path, fails=True)
    assert "--skipped another name" in result.stderr and not result.stdout
    assert (tmp_path / name).read_bytes() == before


def test_skipped_does_not_write_over_standard_output(archive, tmp_path):
    command = [PHONELOOP, "transcribe", "en", archive, "--skipped", tmp_path / "both.tsv"]
    with (tmp_path / "both.tsv").open("w") as output:
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
    assert result.returncode and "--skipped another name" in result.stderr


def test_python_tells_no_speech_from_damage(model, archive):
    for method in (model.identify, model.timeline, model.transcribe):
        with pytest.raises(library.NoSpeechError, match="holds no speech"):
            method(non_speech.band(8), RATE)
    music, broken = model.identify_all(
        library.find_audio(archive / "band.wav", archive / "broken.wav")
    )
    assert type(pickle.loads(pickle.dumps(music))) is library.NoSpeechError
    assert isinstance(broken, library.AudioError) and not isinstance(broken, library.NoSpeechError)


def test_faint_noise_after_speech_does_not_outvote_it(model, clips):
    for language, clip in clips.items():
        speech = np.resize(clip, 22 * RATE)
        alone = model.identify(speech, RATE)
        found = model.identify(np.concatenate([speech, non_speech.hiss(120)]), RATE)
        assert found.language == language
        assert found.scores == pytest.approx(alone.scores, abs=0.5)


def test_leading_silence_changes_no_answer_and_shifts_the_phones(model, clips):
    clip, late = clips["en"], np.concatenate([np.zeros(5 * RATE), clips["en"]])
    expected = model.identify(clip, RATE).scores
    assert model.identify(late, RATE).scores == pytest.approx(expected, abs=0.3)
    first, shifted = (model.transcribe(x, RATE).phones[0].start for x in (clip, late))
    assert shifted - first == pytest.approx(5, abs=0.05)


def test_music_around_speech_gets_no_phones_and_no_vote(model, clips):
    music = non_speech.band(45)
    samples = np.concatenate([music, clips["es"], music])
    assert model.identify(samples, RATE).language == "es"
    phones = model.transcribe(samples, RATE).phones
    assert phones[0].start > 44 and phones[-1].end < 46 + len(clips["es"]) / RATE


def test_labelling_lists_files_with_no_speech_however_many(trained, archive, tmp_path):
    label = {"model": str(trained / "model"), "data": str(archive)}
    run_config(tmp_path, label=label, most_left_out=0.2)
    assert [row["language"] for row in rows(tmp_path / "out/results/labels.tsv")] == ["de"]
    assert reasons(tmp_path / "out/results/left_out.tsv") == REASONS


@pytest.mark.parametrize("detection", ["neural", "energy"])
def test_a_model_finds_speech_as_its_training_did(corpus, archive, tmp_path, detection):
    listed = manifest_rows(corpus)
    listed.append(listed[0] | {"utterance": "music", "path": archive / "band.wav"})
    train = str(write_rows(tmp_path / "train.tsv", listed))
    chosen = {"speech_detection": "energy"} if detection == "energy" else {}
    run_config(tmp_path, train=train, recognizers="en", **chosen)
    left_out, model = tmp_path / "out/results/left_out.tsv", tmp_path / "out/model"
    found = phoneloop("identify", model, archive / "band.wav", fails=detection == "neural")
    if detection == "neural":
        assert reasons(left_out) == {"band.wav": "no_speech"}
    else:
        assert not left_out.exists() and len(rows(found.stdout)) == 1


def test_a_recognizer_takes_whole_what_has_a_transcript(corpus, archive, tmp_path):
    """In its training and in its test."""
    listed = [r | {"split": "train"} for r in manifest_rows(corpus) if r["language"] == "en"]
    for name, split in (("melody", "train"), ("band", "test")):
        own = {"utterance": name, "speaker": name, "path": archive / f"{name}.wav", "split": split}
        listed.append(listed[0] | own)
    data = str(write_rows(tmp_path / "sung.tsv", listed))
    new = {"data": data, "gaussians": 1, "rounds": 4, "sat": False, "parts": 1}
    run_config(tmp_path, new_recognizers={"sung": new})
    assert not (tmp_path / "out/results/left_out.tsv").exists()
    (measured,) = rows(tmp_path / "out/results/recognizers.tsv")
    assert np.isfinite(float(measured["accuracy"]))


def test_a_non_native_test_is_scored_whole(corpus, unseen, archive, tmp_path):
    listed = [row for row in manifest_rows(unseen) if row["language"] == "en"]
    listed.append(listed[0] | {"utterance": "sung", "path": archive / "band.wav"})
    test = str(write_rows(tmp_path / "test.tsv", listed))
    non_native = {"recognizers": {"en": "en", "de": "multi"}, "min_seconds": 0}
    run_config(tmp_path, train=str(corpus), test=test, non_native=non_native)
    assert not (tmp_path / "out/results/left_out.tsv").exists()
    assert "sung" in {row["utterance"] for row in rows(tmp_path / "out/results/hypotheses.tsv")}


@pytest.mark.parametrize("name", ["lre07", "non-native-paper"])
def test_the_papers_configurations_keep_the_energy_rule(name):
    assert yaml.safe_load((ROOT / f"conf/{name}.yaml").read_text())["speech_detection"] == "energy"
