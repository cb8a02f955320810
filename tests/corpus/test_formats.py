"""Real files, as users bring them."""

from collections import Counter

import numpy as np
import pytest

from phoneloop.corpus import audio
from phoneloop.corpus.check import check_corpus
from phoneloop.corpus.folds import assign_folds
from phoneloop.corpus.read import find_audio, read_corpus
from phoneloop.errors import PhoneloopError
from phoneloop.phonetics.pronounce import pronounce


def decoded(shared, name):
    found = find_audio([str(shared / "formats/audio" / name)])
    return [audio.read(utterance.source, 8000) for utterance in found]


def test_common_voice(shared):
    found = read_corpus(shared / "formats/commonvoice")
    assert len(found) == len({utterance.speaker for utterance in found}) == 12
    assert {utterance.language for utterance in found} == {"ar", "de", "zh-CN"}
    assert sum(utterance.text.count('"') == 2 for utterance in found) == 1
    findings = check_corpus(found, lambda source: audio.stream(source, 8000))
    assert (findings.errors, findings.unusable) == ([], {})


def test_librispeech(shared):
    found = read_corpus(shared / "formats/librispeech")
    assert [utterance.speaker for utterance in found] == ["19", "19"]
    assert all(utterance.text and audio.probe(utterance.source.path).seconds for utterance in found)


@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        ("german-mulaw.sph", 7.37),
        ("german-streamed-header.wav", 7.37),
        ("german-phone-memo.m4a", 7.37),
        ("arabic-carried-timestamps.opus", 11.7),
    ],
)
def test_lengths(shared, name, seconds):
    (samples,) = decoded(shared, name)
    assert len(samples) / 8000 == pytest.approx(seconds, abs=0.02)
    assert audio.probe(shared / "formats/audio" / name).seconds == pytest.approx(seconds, abs=0.02)


def test_the_same_speech_in_a_call_and_a_memo(shared):
    (german,) = decoded(shared, "german-mulaw.sph")
    (memo,) = decoded(shared, "german-phone-memo.m4a")
    left, right = decoded(shared, "german-left-mandarin-right.sph")
    length = len(german)
    assert np.corrcoef(left[:length], german)[0, 1] > 0.9999
    assert np.abs(left[length:]).max() < 1e-3
    assert abs(np.corrcoef(right[:length], german)[0, 1]) < 0.1
    assert np.corrcoef(memo[:length], german)[0, 1] > 0.95


@pytest.mark.parametrize(
    ("name", "label", "expected"),
    [
        ("elan-offset", "language", [(6, 11, "zh")]),
        (
            "kaldi-recording-labels",
            "language",
            [(0, 5, "de"), (5, 10, "de"), (0, 5, "zh"), (5, 10, "zh")],
        ),
        ("lhotse-json", "language", [(None, None, "de")]),
        ("rttm", "speaker", [(0, 5, "p1"), (5, 10, "p2")]),
        ("audacity", "language", [(0, 5, "de"), (5, 10, "zh")]),
        ("textgrid-exponent", "text", [(6.25e-05, 4, "guten tag")]),
        ("textgrid-phones-only", "phones", [(None, None, "a t")]),
    ],
)
def test_segments_and_their_labels(shared, name, label, expected):
    found = read_corpus(shared / "formats" / name)
    assert [(*u.source[1:3], getattr(u, label)) for u in found] == expected
    assert all(len(audio.read(utterance.source, 8000)) > 8000 for utterance in found)


def test_fleurs(shared):
    found = read_corpus(shared / "formats/fleurs-layout")
    assert Counter((u.language, u.split) for u in found) == {
        (language, split): count
        for language in ("de_de", "en_us")
        for split, count in (("train", 6), ("dev", 2), ("test", 2))
    }
    assert all(u.text and not u.speaker for u in found)


def test_hugging_face_audio_folder(shared):
    found = read_corpus(shared / "formats/hf-audiofolder")
    assert Counter(u.language for u in found if u.text) == {"en": 3, "de": 3}


def test_voxlingua(shared):
    folds = assign_folds(read_corpus(shared / "formats/voxlingua")).of
    assert len({(name.partition("__")[0], fold) for name, fold in folds.items()}) == 10


def test_a_textgrid_in_latin_1(shared):
    with pytest.raises(PhoneloopError, match="save it as UTF-8"):
        read_corpus(shared / "formats/textgrid-latin1")


@pytest.mark.parametrize(
    ("name", "lengths"), [("mfa-mixed-lexicon", [3, 3, 4, 3]), ("lexicon-colon", [4, 4, 4, 4])]
)
def test_lexicons(shared, name, lengths):
    folder = shared / "formats" / name
    texts = [(u.language, u.text) for u in read_corpus(folder)]
    words = [word for own in pronounce(texts, lexicon=folder / "lexicon.txt").words for word in own]
    assert [len(word.pronunciations[0]) for word in words] == lengths
    assert "mota" not in [word.text for word in words]
