"""A tape's timeline, its correction, and the model that learns from that. Speech is synthetic."""

import re
import shutil
from dataclasses import replace
from itertools import pairwise

import non_speech
import numpy as np
import parselmouth
import pytest
from commands import jobs_run, manifest_rows, phoneloop, rows, write_rows
from corpus.tiers import save_eaf, save_textgrid
from parselmouth.praat import call
from pympi import Eaf
from scipy.io import wavfile

import phoneloop as library
from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source
from phoneloop.pipeline.speech import Speech


@pytest.fixture(scope="module")
def tape(tmp_path_factory, unseen):
    """Its path, and its turns. The languages take turns, a second and a half apart."""
    clips = sorted(manifest_rows(unseen), key=lambda row: (row["speaker"][-1], row["path"][-5:]))
    parts, turns = [], []
    for clip in clips:
        rate, samples = wavfile.read(clip["path"])
        start = sum(map(len, parts)) / rate
        parts += [samples, np.zeros(3 * rate // 2, samples.dtype)]
        turns.append((start, start + len(samples) / rate, clip["language"]))
    path = tmp_path_factory.mktemp("tapes") / "tape.wav"
    wavfile.write(path, rate, np.concatenate(parts))
    return path, turns


@pytest.fixture(scope="module")
def model(trained):
    return library.load(trained)


@pytest.mark.parametrize("detection", ["neural", "energy"])
def test_each_turn_has_a_row_and_the_pauses_have_none(model, tape, detection):
    path, turns = tape
    changed = model.pipeline.substitute(Speech, lambda own: replace(own, detection=detection))
    other = library.load(model.folder)
    other.pipeline = changed
    found = other.timeline(path)
    assert [row.language for row in found] == [language for *_, language in turns]
    np.testing.assert_allclose([row[:2] for row in found], [turn[:2] for turn in turns], atol=0.6)
    assert all(0.5 < row.probability <= 1 for row in found)


def test_music_has_no_row_and_a_short_pause_stays_in_its_row(model, unseen):
    rate = non_speech.RATE
    speech = audio.read(Source(manifest_rows(unseen)[0]["path"]), rate)
    speech = speech[slice(*np.flatnonzero(np.abs(speech) > 0.02)[[0, -1]])]
    parts = speech, np.zeros(rate // 2), speech, non_speech.band(6), speech
    first, second = model.timeline(np.concatenate(parts), rate)
    assert first.language == second.language == "de"
    assert second.start - first.end == pytest.approx(6, abs=0.7)


def test_the_shortest_turn_is_an_option(model, tape):
    found = model.timeline(tape[0], shortest_turn=8, cores=2)
    changes = [last.end for last, row in pairwise(found) if last.language != row.language]
    assert changes and np.diff([0, *changes, found[-1].end]).min() >= 8


def correct(path):
    """Spanish becomes Asturian, in Praat itself or with pympi."""
    if path.suffix == ".TextGrid":
        grid = parselmouth.read(str(path))
        call(grid, "Replace interval texts", 2, 1, 0, "es", "ast", "Literals")
        grid.save(str(path))
    else:
        eaf = Eaf(str(path))
        spans = eaf.get_annotation_data_for_tier("phoneloop-language")
        eaf.remove_all_annotations_from_tier("phoneloop-language")
        for start, end, label in spans:
            eaf.add_annotation("phoneloop-language", start, end, label.replace("es", "ast"))
        eaf.to_file(str(path))


def test_round_the_loop_in_each_format(trained, corpus, tape, tmp_path):
    run = tmp_path / "run"
    for layout, suffix in [("table", ""), ("eaf", ".eaf"), ("textgrid", ".TextGrid")]:
        folder = tmp_path / layout
        folder.mkdir()
        shutil.copy(tape[0], folder)
        timeline = "identify", trained, folder, "--timeline", "--cores", 1
        if layout == "table":
            found = rows(phoneloop(*timeline).stdout)
            edited = [row | {"language": row["language"].replace("es", "ast")} for row in found]
            corrections = write_rows(tmp_path / "timeline.tsv", edited)
            assert "8 of the 12 labels" in phoneloop("check", corrections).stderr
        else:
            own, corrections = folder / f"tape{suffix}", folder
            if layout == "eaf":
                save_eaf(own, ["./tape.wav"], {"Anna": [1]})
            else:
                save_textgrid(own, {"Anna": [(1, 2, "es")]})
            before = own.read_bytes()
            phoneloop(*timeline, "--format", layout, "--out", folder)
            correct(folder / f"tape.phoneloop{suffix}")
            assert own.read_bytes() == before
            (copy,) = library.find_audio(folder / f"tape.phoneloop{suffix}")
            assert (copy.speaker, copy.source.start) == ("Anna", 1)

        told = phoneloop("train", corpus, corrections, "--recognizer", "en", "--out", run).stdout
        assert re.search(r"8 of the 57 labels in training are phoneloop's own", told)
        said = [row.language for row in library.load(run).timeline(tape[0])]
        assert "ast" in said and "de" in said
        if layout != "table":  # the same stretches of the same audio
            assert jobs_run(run).keys().isdisjoint({"speech", "features", "decode"})


def test_saving_corrected_phones_keeps_the_timeline(trained, tape, tmp_path):
    shutil.copy(tape[0], tmp_path)
    written = "--format", "eaf", "--out", tmp_path
    phoneloop("transcribe", "en", tmp_path, *written)
    phoneloop("identify", trained, tmp_path, "--timeline", *written)
    Eaf(str(tmp_path / "tape.eaf")).to_file(str(tmp_path / "saved"))
    (tmp_path / "saved").replace(tmp_path / "tape.eaf")
    assert [u.language for u in read_corpus(tmp_path)] == [language for *_, language in tape[1]]
