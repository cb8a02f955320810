import wave
from itertools import product

import numpy as np
import pandas as pd
import pytest

from phoneloop.corpus.synthetic import synthesize
from phoneloop.errors import PhoneloopError

NINE_GROUPS = list(product(["en", "fr", "vi"], repeat=2))
SIZE = {"speakers": 2, "utterances": 2, "words": 6}


def read(manifest):
    return pd.read_csv(manifest, sep="\t")


def audio(manifest):
    return {path.name: path.read_bytes() for path in manifest.parent.glob("audio/*")}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return synthesize(tmp_path_factory.mktemp("nine"), NINE_GROUPS, **SIZE)


def test_the_manifest_lists_all_nine_groups(manifest):
    table = read(manifest)
    assert " ".join(table) == "utterance path speaker language native_language text"
    assert set(zip(table.language, table.native_language, strict=True)) == set(NINE_GROUPS)
    assert (table.utterance.nunique(), table.speaker.nunique()) == (36, 18)
    assert {len(text.split()) for text in table.text} == {6}


def test_recordings_are_speech_over_faint_noise(manifest):
    assert len(set(audio(manifest).values())) == 36
    for path in read(manifest).path:
        with wave.open(str(manifest.parent / path)) as wav:
            samples = np.frombuffer(wav.readframes(wav.getnframes()), np.int16)
            assert 1.2 < len(samples) / wav.getframerate() < 6
        assert 5 < samples[:2000].std() < 50
        assert samples.std() > 500


def test_a_recording_repeats_whatever_else_is_made(manifest, tmp_path):
    few = audio(synthesize(tmp_path, [("vi", "fr"), ("fr", "fr")], **SIZE))
    assert len(few) == 8
    assert few.items() <= audio(manifest).items()


def test_another_seed_brings_other_speakers(manifest, tmp_path):
    other = read(synthesize(tmp_path, [("en", "en")], **SIZE, seed=1))
    assert not set(other.speaker) & set(read(manifest).speaker)
    assert not set(other.text) & set(read(manifest).text)


def test_only_files_that_differ_are_written_again(tmp_path):
    manifest = synthesize(tmp_path, [("de", "it")], **SIZE)
    original = audio(manifest)
    damaged, *others = sorted(tmp_path.glob("audio/*"))
    damaged.write_bytes(b"")
    times = {path: path.stat().st_mtime_ns for path in [manifest, *others]}
    synthesize(tmp_path, [("de", "it")], **SIZE)
    assert audio(manifest) == original
    assert times == {path: path.stat().st_mtime_ns for path in times}


@pytest.mark.parametrize(
    ("split", "expected"), [("test", "test test test"), (("train", "dev"), "train dev train")]
)
def test_speakers_take_the_splits_in_turn(tmp_path, split, expected):
    manifest = synthesize(tmp_path, [("es", "es")], speakers=3, utterances=1, words=1, split=split)
    assert " ".join(read(manifest).split) == expected


def test_requests_that_cannot_be_met(tmp_path):
    with pytest.raises(PhoneloopError, match=r"no word list .* 'fi'. Choose from en, fr"):
        synthesize(tmp_path, [("en", "fi")], **SIZE)
    with pytest.raises(PhoneloopError, match="at least one"):
        synthesize(tmp_path, [("en", "en")], speakers=0, utterances=1)
