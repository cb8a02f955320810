"""Times and tiers, as the makers of annotation files meant them."""

import pytest
from corpus.sounds import write
from corpus.tiers import save_eaf, save_textgrid
from pympi import Eaf

from phoneloop.corpus.read import find_audio, read_corpus
from phoneloop.errors import PhoneloopError

PHONES = [(1, 1.1, "a"), (1.1, 1.2, "t"), (1.2, 1.3, "ɔ")]


@pytest.fixture
def tape(tmp_path):
    return write(tmp_path / "de/a.wav", b"")


def rows(tape, *names):
    found = read_corpus(tape.parent.parent)
    return [(*u.source[1:3], *(getattr(u, name) for name in names)) for u in found]


def test_elans_time_origin_is_that_of_the_recording_that_is_read(tape):
    eaf = Eaf()
    eaf.add_linked_file("file:///gone/a.mp4", "./a.mp4", "video/mp4", time_origin=1000)
    eaf.add_linked_file("file:///gone/a.wav", "./a.wav", "audio/x-wav", time_origin=6000)
    eaf.add_annotation("default", 0, 5000, "ja")
    eaf.to_file(str(tape.with_suffix(".eaf")))
    assert rows(tape) == [(6, 11)]
    tape.rename(tape.with_suffix(".mp4"))
    assert rows(tape) == [(1, 6)]


def test_participants_come_before_a_sessions_folder(tmp_path):
    write(tmp_path / "de/session 1/a.wav", b"")
    save_eaf(tmp_path / "de/session 1/a.eaf", ["./a.wav"], {"Anna": [0], "Bert": [1]})
    assert [utterance.speaker for utterance in read_corpus(tmp_path)] == ["Anna", "Bert"]


@pytest.mark.parametrize(("written", "start"), [("6.25e-05", 6.25e-05), ("-0.5", 0)])
def test_textgrid_times_with_an_exponent_or_a_sign(tape, written, start):
    grid = save_textgrid(tape.with_suffix(".TextGrid"), {"text": [(0.25, 4, "1e3")]})
    grid.write_text(grid.read_text().replace("0.25", written), encoding="utf-8-sig")
    assert rows(tape, "text") == [(start, 4, "1e3")]


def test_a_textgrid_in_latin_1(tape):
    grid = save_textgrid(tape.with_suffix(".TextGrid"), {"text": [(0, 4, "grüße")]})
    grid.write_text(grid.read_text("utf-8"), encoding="latin-1")
    with pytest.raises(PhoneloopError, match=r"a\.TextGrid: .*save it as UTF-8"):
        rows(tape)


@pytest.mark.parametrize(
    "tiers",
    [
        {"phones": PHONES},
        {"segments": PHONES},
        {"IPA": PHONES, "notes": [(0, 6, "windy")]},
        {"phones": PHONES, "language": [(start, end, "multi") for start, end, _ in PHONES]},
        {"phones": [(0, 6, "a t ɔ")], "language": [(0, 6, "multi")]},
    ],
)
def test_phones_define_no_utterances_and_no_languages(tape, tiers):
    save_textgrid(tape.with_suffix(".TextGrid"), tiers)
    assert rows(tape, "language", "speaker", "phones") == [(None, None, "de", "", "a t ɔ")]


def test_phones_add_nothing_to_a_recordings_own_segments(tape):
    save_eaf(tape.with_suffix(".eaf"), ["./a.wav"], {"Anna": [1]})
    for name in ("a", "of no recording"):
        save_textgrid(tape.parent.parent / f"{name}.TextGrid", {"phones": PHONES})
    assert rows(tape, "speaker") == [(1, 1.9, "Anna")]


def test_languages_beside_phones_still_count(tape):
    tiers = {"phones": PHONES, "language": [(0, 2, "fr"), (2, 6, "it")]}
    save_textgrid(tape.with_suffix(".TextGrid"), tiers)
    assert rows(tape, "language") == [(0, 2, "fr"), (2, 6, "it")]


def test_rttm(tape):
    turn = "SPEAKER {} 1 {} 5.0 <NA> <NA> {} <NA> <NA>\n".format
    text = ";; turns\n" + turn("a", 0, "p1") + turn("a", 1, "p2") + turn("a", 9, "SPEAKER_00")
    write(tape.with_suffix(".rttm"), text)
    assert rows(tape, "speaker", "text") == [
        *((0, 5, "p1", ""), (1, 6, "p2", ""), (9, 14, "a:SPEAKER_00", ""))
    ]
    for more, message in [(turn("b", 0, "p1"), "several recordings"), ("SPEAKER a", "line 5")]:
        write(tape.with_suffix(".rttm"), text + more)
        with pytest.raises(PhoneloopError, match=message):
            rows(tape)


def test_audacity_labels_are_languages_or_text(tape):
    def labelled(first, second):
        text = f"0,000\t5,000\t{first}\r\n\\\t100.0\t200.0\n5.0\t5.0\tclick\n5.0\t9.5\t{second}\n"
        write(tape.with_suffix(".txt"), text)
        return rows(tape, "language", "text")

    assert labelled("de", "zh") == [(0, 5, "de", ""), (5, 9.5, "zh", "")]
    assert labelled("ja", "guten Tag") == [(0, 5, "de", "ja"), (5, 9.5, "de", "guten Tag")]
    with pytest.raises(PhoneloopError, match="may be languages or words"):
        labelled("fr", "zh")
    write(tape.with_suffix(".txt"), "0 46797 She had your dark suit")
    assert rows(tape) == [(None, None)]


def test_a_picked_tier_gives_each_segment_its_phones(tape):
    tiers = {"text": [(0.5, 1.2, "at"), (1.2, 3, "o")], "IPA": PHONES}
    save_textgrid(tape.with_suffix(".TextGrid"), tiers)
    found = find_audio([tape.parent], tiers={"phones": ["IPA"]})
    assert [(u.text, u.phones) for u in found] == [("at", "a t"), ("o", "ɔ")]
