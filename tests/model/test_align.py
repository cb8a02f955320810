"""`align`, on recordings whose words are joined at known times."""

import wave

import numpy as np
import pytest
from commands import phoneloop, rows, write_rows
from praatio import textgrid

import phoneloop as library
from phoneloop.acoustic.folder import SHIPPED
from phoneloop.phonetics.speech import SAMPLE_RATE, Prompt, speak
from phoneloop.phonetics.voices import find_voice

TEXT = "seven small fish swim near five shells"
OTHER = "nobody wanted to go around by the old road again"


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """The recording, and each word's start and end."""
    spoken = speak([Prompt(word, find_voice("en"), "m3", speed=150) for word in TEXT.split()])
    samples, times = np.zeros(SAMPLE_RATE, np.int16), []
    for i, word in enumerate(np.frombuffer(own, np.int16) for own in spoken):
        first, last = np.flatnonzero(abs(word) > 100)[[0, -1]]
        times.append(np.array([0, last - first]) + len(samples))
        pause = np.zeros(SAMPLE_RATE * (i == 2), np.int16)
        samples = np.concatenate([samples, word[first:last], pause])
    path = tmp_path_factory.mktemp("said") / "tape.wav"
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(np.pad(samples, (0, SAMPLE_RATE // 2)).tobytes())
    return path, np.array(times) / SAMPLE_RATE


@pytest.fixture(scope="module")
def universal():
    return library.load("universal")


@pytest.mark.parametrize("model", ["universal", "multi", SHIPPED / "en"])
def test_words_start_and_end_where_they_are_said(said, model):
    found = library.load(model).align(said[0], text=TEXT, language="en")
    assert [word.text for word in found.words] == TEXT.split() and not found.is_doubtful
    errors = np.abs([word[:2] for word in found.words] - said[1])
    assert np.median(errors) < 0.025 and errors.max() < 0.1


def test_phones_stay_as_the_user_spelt_them(said, universal):
    phones = "s ˈɛ v ə n̩ s m ɔː ɫ ˥ f ɪ ʃ s w ɪ m n ɪə f a͡ɪ v ʃ ɛ ǁ z"
    found = universal.align(said[0], phones=phones, text=TEXT, language="en")
    assert [phone.symbol for phone in found.phones] == phones.replace("˥", "").split()
    assert [word.text for word in found.words] == TEXT.split()
    assert np.abs([word.start for word in found.words] - said[1][:, 0]).max() < 0.06


def test_a_lexicons_variants_and_gaps(said, universal, tmp_path):
    entries = "seven s ɛ v ə n", "small b u m", "small s m ɔ l", "fish f ɪ ʃ", "near n ɪ ɹ"
    (tmp_path / "words").write_text("\n".join([*entries, "five f aɪ v", "shells ʃ ɛ l z"]))
    found = universal.align(said[0], text=TEXT, lexicon=tmp_path / "words").phones
    assert [phone.symbol for phone in found if phone.word == "small"] == ["s", "m", "ɔ", "l"]
    (unknown,) = [phone for phone in found if not phone.symbol]
    assert unknown.word == "swim" and said[1][3, 0] - 0.1 < unknown.start < said[1][3, 1]


def test_a_text_in_ipa_needs_the_option(said, universal):
    text = "sɛvən smɔl fɪʃ swɪm nɪɹ faɪv ʃɛlz."
    with pytest.raises(library.PhoneloopError, match="--ipa"):
        universal.align(said[0], text=text, language="xx")
    found = universal.align(said[0], text=f"[{text}]", ipa=True).words
    assert np.abs([word.start for word in found] - said[1][:, 0]).max() < 0.06
    with pytest.raises(library.PhoneloopError, match="neither IPA"):
        universal.align(said[0], phones="S EH1 V AH0 N")


def test_transcripts_that_do_not_fit_are_named(said, tmp_path):
    texts = {"right": TEXT, "other": OTHER, "part": "seven", "long": OTHER * 12, "none": ""}
    records = [{"utterance": name, "path": said[0], "text": text} for name, text in texts.items()]
    arguments = write_rows(tmp_path / "list.tsv", records), "--skipped", tmp_path / "skipped.tsv"
    result = phoneloop("align", "universal", *arguments, "--language", "en", fails=True)
    flags = {row["utterance"]: row["doubtful"] for row in rows(result.stdout)}
    assert flags == {"right": "no", "other": "yes", "part": "yes"}
    assert "Doubtful: other" in result.stderr and "too long" in result.stderr
    skipped = [(row["utterance"], row["reason"]) for row in rows(tmp_path / "skipped.tsv")]
    assert skipped == [("long", "transcript"), ("none", "transcript")]


def test_a_recordings_segments_come_back_in_one_file(said, tmp_path):
    (path, times), words = said, TEXT.split()
    (tmp_path / path.name).write_bytes(path.read_bytes())
    segments = [(0.8, times[2, 1] + 0.2, " ".join(words[:3]))]
    segments.append((times[3, 0] - 0.3, times[-1, 1] + 0.2, " ".join(words[3:])))
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("text", segments, 0, times[-1, 1] + 0.5))
    grid.save(str(tmp_path / "tape.TextGrid"), "long_textgrid", True)
    options = "--language", "en", "--format", "textgrid", "--out", tmp_path / "out"
    phoneloop("align", "en", tmp_path, *options)
    (written,) = (tmp_path / "out").iterdir()
    back = textgrid.openTextgrid(str(written), False)
    assert back.getTier("text").entries == grid.getTier("text").entries
    found = back.getTier("phoneloop-words").entries
    assert [word.label for word in found] == words
    assert np.abs([word.start for word in found] - times[:, 0]).max() < 0.1
