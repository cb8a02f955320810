import shutil
from dataclasses import replace

import numpy as np
import pytest
from corpus.sounds import RATE, encode, write_wav
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.corpus import audio
from phoneloop.corpus.check import check_corpora
from phoneloop.corpus.copies import NEAR, nearest_pairs, overlaps
from phoneloop.corpus.folds import assign_folds
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.phonetics.speech import SAMPLE_RATE, Prompt, speak
from phoneloop.phonetics.voices import find_voice

CODECS = {
    "a.mp3": ("libmp3lame", 44100, 0.2),
    "a.opus": ("libopus", 16000, 1),
    "a.aac": ("aac", 22050, 0.5),
    "a.wav": ("pcm_mulaw", 8000, 0.1),
}


@pytest.fixture(scope="module")
def clips(corpus):
    return read_corpus(corpus)


def samples_of(*utterances):
    return np.hstack([32767 * audio.read(u.source, RATE) for u in utterances])


def copy_of(utterance, path, **labels):
    codec, rate, gain = CODECS[f"a{path.suffix}"]
    encode(path, gain * audio.read(utterance.source, rate), codec, rate)
    return replace(utterance, id=path.name, source=Source(str(path)), speaker="", **labels)


@pytest.mark.parametrize("name", CODECS)
def test_a_copy_in_another_codec_is_never_on_both_sides(clips, tmp_path, name):
    copy = copy_of(clips[0], tmp_path / name)
    (error,) = check_corpora(clips, {"test": [copy]}).errors
    assert "identical recording" in error and clips[0].source.path in error
    in_folds = [replace(u, fold=u.speaker[-1]) for u in clips]
    assert len(check_corpora([*in_folds, replace(copy, fold="1")], {}).errors) == 1
    (error,) = check_corpora([*clips, replace(copy, language="es")], {}).errors
    assert "their languages are 'es' and 'de'" in error


def test_copies_are_named_and_share_a_fold(clips, tmp_path):
    copies = [
        copy_of(u, tmp_path / f"{i}{name}") for i, u in enumerate(clips[:9]) for name in CODECS
    ]
    findings = check_corpora(clips + copies, {}, need=("language",))
    assert not findings.errors and len(findings.warnings) == len(copies)
    folds = assign_folds(clips + copies, copies=findings.copies).of
    assert all(folds[copy.id] == folds[clips[int(copy.id[0])].id] for copy in copies)


def test_a_copied_tape_leaks_however_it_is_cut(clips, tmp_path):
    tape = Utterance("tape", Source(str(write_wav(tmp_path / "a.wav", samples_of(*clips[:14])))))
    copy = copy_of(tape, tmp_path / "a.mp3")

    def errors(start, end):
        test = replace(copy, source=copy.source._replace(start=start, end=end))
        training = replace(tape, source=tape.source._replace(start=10, end=20))
        return len(check_corpora([training], {"test": [test]}).errors)

    assert (errors(17, 24), errors(21, 28)) == (1, 0)


def test_a_clip_cut_from_a_tape_is_a_copy_of_that_segment(clips, tmp_path):
    samples = samples_of(*clips[:5])
    segment = Utterance("a", Source(str(write_wav(tmp_path / "tape.wav", samples)), 6, 9))
    clip = copy_of(segment, tmp_path / "a.opus")
    assert len(check_corpora([segment], {"test": [clip]}).errors) == 1


@pytest.mark.parametrize("opening", [2, 13])
def test_recordings_that_only_open_alike_are_no_copies(clips, tmp_path, opening):
    for i in range(3):
        own = clips[opening * (i + 1) :][: min(opening, 6)]
        write_wav(tmp_path / f"{i}.wav", samples_of(*clips[:opening], *own, *own, *own))
    shutil.copy(tmp_path / "1.wav", tmp_path / "3.wav")
    copies = check_corpora(read_corpus(tmp_path), {}).copies
    assert sorted(source.path[-5] for source in copies) == ["1", "3"]


def test_one_sentence_by_many_voices_at_one_length_is_no_copy(tmp_path):
    voices = [(variant, pitch) for variant in ("m1", "m2", "m3", "f1", "f2") for pitch in (40, 50)]
    text, english = "the north wind and the sun were disputing", find_voice("en")
    for i, speech in enumerate(speak([Prompt(text, english, *voice, 160) for voice in voices])):
        write_wav(tmp_path / f"{i}.wav", np.frombuffer(speech, np.int16)[:44100], SAMPLE_RATE)
    assert not check_corpora(read_corpus(tmp_path), {}).copies


def test_the_search_finds_what_comparing_all_pairs_does():
    random = np.random.default_rng(0)
    bits = random.random((2000, 256)) < 0.5
    bits[-100:] = bits[:100] ^ (random.random((100, 256)) < 0.2)
    signs = 2.0 * bits - 1
    expected = np.argwhere(np.triu((256 - signs @ signs.T) / 2 <= NEAR - 10, 1))
    assert len(expected) == 100
    assert {*nearest_pairs(np.packbits(bits, axis=1), np.arange(2000))} >= {*map(tuple, expected)}


@given(
    st.lists(
        st.tuples(
            st.integers(0, 9), st.integers(1, 4), st.sampled_from([None, 0, 1]), st.booleans()
        )
    )
)
def test_overlaps_cross_sides_whenever_any_pair_does(rows):
    def overlap(a, b):
        return a[0] < b[0] + b[1] and b[0] < a[0] + a[1] and {a[2], b[2]} != {0, 1}

    utterances = [Utterance("", Source("a", start, start + n, side)) for start, n, side, _ in rows]
    pairs = [(rows[i], rows[j]) for i, j in overlaps(utterances, {})]
    assert all(overlap(*pair) for pair in pairs)
    leaks = any(overlap(a, b) and a[3] != b[3] for a in rows for b in rows)
    assert any(a[3] != b[3] for a, b in pairs) == leaks
