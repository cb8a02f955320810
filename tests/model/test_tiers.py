"""ELAN's and Praat's files: what is written, and what is never replaced."""

import os
import wave
from xml.etree import ElementTree

import parselmouth
import pytest
from corpus.tiers import save_eaf, save_textgrid
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from parselmouth.praat import call
from praatio import textgrid
from pympi import Eaf

from phoneloop.corpus.read import find_audio, find_transcribed
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.model.tiers import TierWriter

SUFFIXES = {"textgrid": ".TextGrid", "eaf": ".eaf"}
WORDS = {"words": [(0.5, 1.0, 'ʃo "a" <b> & c'), (1.0, 2.0, "item [2]:")]}
both = pytest.mark.parametrize("layout", SUFFIXES)


def silence(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(4 * 8000 * 6))
    return path


@pytest.fixture
def tape(tmp_path):
    return silence(tmp_path / "tapes/tape #1.wav")


def write(layout, out, *given, tiers=WORDS, command="align", utterances=()):
    utterances = utterances or find_audio(given)
    writer = TierWriter(command, layout, out, utterances, given)
    return [path for u in utterances if (path := writer.add(u, tiers))]


def read(path):
    """With Praat itself, or with pympi."""
    if path.suffix == ".eaf":
        eaf = Eaf(str(path))
        found = {name: eaf.get_annotation_data_for_tier(name) for name in eaf.get_tier_names()}
        return {n: [(a / 1000, b / 1000, t) for a, b, t, *_ in own] for n, own in found.items()}
    grid, tiers = parselmouth.read(str(path)), {}
    asks = ("Get start time of interval", "Get end time of interval", "Get label of interval")
    for tier in range(1, call(grid, "Get number of tiers") + 1):
        if call(grid, "Is interval tier", tier):
            numbers = range(1, call(grid, "Get number of intervals", tier) + 1)
            found = [tuple(call(grid, ask, tier, i) for ask in asks) for i in numbers]
            tiers[call(grid, "Get tier name", tier)] = [one for one in found if one[2]]
    tiers.pop("phoneloop-recording", None)
    return tiers


def users_file(layout, tape):
    path = tape.with_suffix(SUFFIXES[layout])
    if layout == "eaf":
        save_eaf(path, [f"./{tape.name}"], {"words": [1], "Anna": [1]})
    else:
        save_textgrid(path, {"words": [(1, 1.9, "word")], "Anna": [(1, 1.9, "word")]})
    return path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@both
def test_segments_overlaps_and_channels_share_a_file(layout, tape, tmp_path):
    sources = [(3, 6, None), (0, 3, None), (1, 4, None), (0, 3, 1)]
    utterances = [Utterance(str(one), Source(str(tape), *one)) for one in sources]
    (path,) = write(layout, tmp_path / "out", utterances=utterances)

    def at(offset):
        return [(start + offset, end + offset, text) for start, end, text in WORDS["words"]]

    assert path == tmp_path / "out" / (tape.stem + SUFFIXES[layout])
    assert read(path) == {
        "words": at(0) + at(3),
        "words (overlap 2)": at(1),
        "words (channel B)": at(0),
    }


@both
def test_our_untouched_output_is_replaced_and_keeps_other_commands_tiers(layout, tape):
    language = {"language": [(0, 6, "de")]}
    write(layout, tape.parent, tape, tiers=language, command="identify")
    write(layout, tape.parent, tape, tiers={"words": [(0, 1, "old")]})
    (path,) = write(layout, tape.parent, tape)
    assert read(path) == language | WORDS
    assert {*tape.parent.iterdir()} == {tape, path}


@both
def test_an_edited_output_and_an_input_are_copied(layout, tape):
    (first,) = write(layout, tape.parent, tape, tiers={"text": [(0, 6, "old")]})
    before = first.read_bytes()
    (second,) = write(layout, tape.parent, first)
    assert first.read_bytes() == before and second.stem == f"{tape.stem}.phoneloop"
    edit(second, "old", "mine")
    before = second.read_bytes()
    (third,) = write(layout, tape.parent, tape)
    assert second.read_bytes() == before and third.stem == f"{tape.stem}.phoneloop-2"
    assert read(third) == read(second) | {"phoneloop2-words": WORDS["words"]}


@both
@pytest.mark.parametrize("out", ["tapes", "elsewhere"])
def test_the_users_file_is_copied_as_it_now_is(layout, out, tape, tmp_path):
    own = users_file(layout, tape)
    write(layout, tmp_path / out, tape)
    edit(own, "Anna", "Bert")
    before = own.read_bytes()
    assert {u.speaker for u in find_audio([tape.parent])} == {"Bert"}
    (path,) = write(layout, tmp_path / out, tape)
    assert own.read_bytes() == before
    assert read(path) == read(own) | {"phoneloop-words": WORDS["words"]}
    assert {u.source.path for u in find_audio([path])} == {str(tape)}


@both
def test_edits_to_both_an_original_and_its_copy_are_not_passed_over(layout, tape):
    own = users_file(layout, tape)
    (copy,) = write(layout, tape.parent, tape)
    edit(own, "Anna", "Bert")
    edit(copy, "ʃo", "ʃa")
    if layout == "eaf":
        Eaf(str(copy)).to_file(str(copy))
    else:
        parselmouth.read(str(copy)).save(str(copy))
    for use in (lambda: find_audio([tape.parent]), lambda: write(layout, tape.parent, tape)):
        with pytest.raises(PhoneloopError, match=f"edited since {copy.name} was copied"):
            use()
    assert len(find_audio([tape.parent], units="recording")) == 1


@both
def test_the_users_tiers_may_go_on_in_the_copy(layout, tape):
    own = users_file(layout, tape)
    (copy,) = write(layout, tape.parent, tape)
    edit(copy, "Anna", "Bert")
    own.write_text(own.read_text() + "\n")  # saved again, with nothing new
    assert "Bert" in {u.speaker for u in find_audio([tape.parent])}
    edit(own, "Anna", "Bert")  # and the same edit in both
    assert "Bert" in {u.speaker for u in find_audio([tape.parent])}


def test_a_tier_of_glosses_doubles_nothing(tape):
    path = tape.with_suffix(".TextGrid")
    save_textgrid(path, {"IPA Wort": [(1, 2, "hʊnt")], "Englisch": [(1, 2, "dog")]})
    assert len(find_audio([path])) == 1
    with pytest.raises(PhoneloopError, match="--tier text=NAME"):
        find_transcribed([path])
    assert [u.text for u in find_transcribed([path], tiers={"text": ["ipa*"]})] == ["hʊnt"]


@both
def test_a_recording_stands_for_the_annotation_beside_it(layout, tape):
    assert [u.text for u in find_transcribed([str(tape)])] == [""]
    own = users_file(layout, tape)
    write(next(other for other in SUFFIXES if other != layout), tape.parent, tape)
    assert find_transcribed([str(tape)]) == find_audio([own])


@both
def test_a_copy_that_took_its_originals_place_keeps_the_users_tiers(layout, tape):
    own = users_file(layout, tape)
    write(layout, tape.parent, tape)[0].replace(own)
    for _ in range(2):
        (path,) = write(layout, tape.parent, tape)
        assert path.stem == f"{tape.stem}.phoneloop" and "Anna" in read(path)


@both
def test_namesakes_stay_apart(layout, tmp_path):
    tapes = [silence(tmp_path / "tapes" / folder / "a.wav") for folder in ("x", "y")]
    beside = write(layout, tmp_path / "tapes", tmp_path / "tapes")
    assert beside == [tape.with_suffix(SUFFIXES[layout]) for tape in tapes]
    assert [path.stem for path in write(layout, tmp_path / "out", *tapes)] == ["x_a", "y_a"]
    write(layout, tmp_path / "out", tapes[0])
    with pytest.raises(PhoneloopError, match="belongs to"):
        write(layout, tmp_path / "out", tapes[1])


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), min_size=1))
def test_praats_own_files_keep_every_label(tmp_path_factory, label):
    tape = silence(tmp_path_factory.mktemp("praat") / "a.wav")
    grid = call("Create TextGrid", -0.5, 6, "text bell", "bell")
    call(grid, "Insert boundary", 1, 6.25e-05)
    call(grid, "Set interval text", 1, 2, f' {label} "é中" ')
    call(grid, "Insert point", 2, 1 / 3, label)
    grid.save_as_short_text_file(str(tape.with_suffix(".TextGrid")))
    (path,) = write("textgrid", tape.parent / "out", tape)
    original, copy = (parselmouth.read(str(p)) for p in (tape.with_suffix(".TextGrid"), path))
    for tier in (1, 2):
        assert call(copy, "Extract one tier", tier) == call(original, "Extract one tier", tier)


def test_praatio_reads_the_textgrid(tape):
    (path,) = write("textgrid", tape.parent, tape, tiers={"words": [(1, 2, "ja")]})
    (tier,) = textgrid.openTextgrid(str(path), False).tiers
    assert [tuple(entry) for entry in tier.entries] == [(1, 2, "ja")]


def test_elans_origin_vocabularies_and_unknown_attributes_survive(tape, tmp_path):
    eaf, own = Eaf(), tape.with_suffix(".eaf")
    eaf.add_linked_file("file:///C:/gone.wav", f"./{tape.name}", "audio/x-wav", time_origin=750)
    eaf.add_annotation("default", 0, 5000, " ja ")
    eaf.add_controlled_vocabulary("answers")
    eaf.to_file(str(own))
    edit(own, "<ALIGNABLE_ANNOTATION ", '<ALIGNABLE_ANNOTATION CVE_REF="yes" ')
    (path,) = write("eaf", tmp_path / "out", tape)
    assert [one[:2] for one in read(path)["phoneloop-words"]] == [(0, 0.25), (0.25, 1.25)]
    for tag in ("TIER/ANNOTATION/*", "TIER/ANNOTATION/*/*", "CONTROLLED_VOCABULARY"):
        before, after = (ElementTree.parse(file).find(tag) for file in (own, path))
        assert before.attrib == after.attrib and (len(before) or before.text == after.text)
    (media,) = Eaf(str(path)).media_descriptors
    assert media["RELATIVE_MEDIA_URL"] == "../tapes/tape %231.wav"


@pytest.mark.parametrize("version", ["3.0", "2.8"])
def test_new_files_and_copies_fit_elans_schema(version, tape, tmp_path):
    if not (folder := os.environ.get("PHONELOOP_EAF_SCHEMAS")):
        pytest.skip("needs ELAN's schemas, which .ci/run fetches")
    if version == "2.8":  # pympi's
        users_file("eaf", tape)
    write("eaf", tmp_path / "[100%] é", tape, tiers={"language": []}, command="identify")
    (path,) = write("eaf", tmp_path / "[100%] é", tape, tiers={"words": [(0, 1, "\x01<&>")]})
    document = etree.fromstring(path.read_bytes())
    assert document.get("VERSION") == version
    etree.XMLSchema(file=f"{folder}/EAFv{version}.xsd").assertValid(document)
