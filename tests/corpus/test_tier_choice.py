"""Picked tiers, and timelines that are read back."""

import pytest
from corpus.sounds import write
from corpus.tiers import save_textgrid
from pympi import Eaf

from phoneloop.corpus.own_labels import is_own, strays
from phoneloop.corpus.read import find_audio, read_corpus
from phoneloop.errors import PhoneloopError

FREE = {
    "Sprache": [(0, 3, "de"), (3, 6, "fr")],
    "Anna sagt": [(0, 2, "ja")],
    "Bert sagt": [(4, 5, "oui")],
    "Wetter": [(0, 6, "Regen")],
}
OURS = {
    "phoneloop-language": [(0, 3, "de"), (3, 6, "it")],
    "phoneloop-probability": [(0, 3, "de 0.99"), (3, 6, "it 0.60")],
}


@pytest.fixture
def tape(tmp_path):
    return write(tmp_path / "a.wav", b"")


def read(tape, tiers, /, *names, **options):
    save_textgrid(tape.with_suffix(".TextGrid"), tiers)
    found = read_corpus(tape.parent, **options)
    return [(*u.source[1:3], u.language, *(getattr(u, name) for name in names)) for u in found]


def test_picked_tiers_count_and_other_free_names_do_not(tape):
    assert read(tape, FREE, tiers={"language": ["sprache"]}) == [(0, 3, "de"), (3, 6, "fr")]
    picks = {"language": ["Sprache"], "text": ["* sagt"]}
    assert read(tape, FREE, "speaker", "text", tiers=picks) == [
        (0, 2, "de", "Anna sagt", "ja"),
        (4, 5, "fr", "Bert sagt", "oui"),
    ]
    assert len(read(tape, FREE, tiers={"ignore": ["Wetter", "Sprache"]})) == 2
    with pytest.raises(PhoneloopError, match=r"no labelled tier is called 'Sprahce'.*'Sprache'"):
        read(tape, FREE, tiers={"language": ["Sprahce"]})


def test_a_dependent_tier_of_elan_can_be_picked(tape):
    eaf = Eaf()
    eaf.add_annotation("default", 0, 2000, "ja")
    eaf.add_linguistic_type("symbolic", "Symbolic_Association", timealignable=False)
    eaf.add_linguistic_type("inside", "Included_In")
    eaf.add_tier("clause", "inside", "default")
    eaf.add_annotation("clause", 100, 1900, "main")
    eaf.add_tier("code@Anna", "symbolic", "clause")
    eaf.add_ref_annotation("code@Anna", "clause", 1000, "de")
    eaf.to_file(str(tape.with_suffix(".eaf")))
    (found,) = read_corpus(tape.parent, tiers={"language": ["code"]})
    assert (found.language, found.text) == ("de", "ja")


def test_a_timeline_gives_the_utterances_only_where_languages_are_wanted(tape):
    tiers = {"text": [(0, 1, "ja"), (1, 5, "ja si")], "phoneloop-words": [(0, 1, "x")]} | OURS
    assert read(tape, tiers, units="timeline") == [(0, 3, "de"), (3, 6, "it")]
    assert read(tape, tiers, "text") == [(0, 1, "de", "ja"), (1, 5, "", "ja si")]
    assert [u.source.start for u in find_audio([tape.parent], units="recording")] == [None]


def test_the_users_languages_count_until_ours_are_corrected(tape):
    tiers = {"language": [(0, 6, "fr")]} | OURS
    assert read(tape, tiers) == [(0, 6, "fr")]
    corrected = tiers | {"phoneloop-language": [(0, 3, "de"), (3, 6, "es")]}
    assert read(tape, corrected) == [(0, 3, "de"), (3, 6, "es")]
    found = read_corpus(tape.parent)
    assert list(map(is_own, found)) == [True, False] and strays(found, 3) == {"de"}


def test_a_timelines_table_reads_back_from_another_folder_without_its_unknowns(tape):
    header = (
        "path\tlanguage\tname\tprobability\tutterance\tstart\tend\tphoneloop_label\tabsolute_path"
    )
    rows = [("de", 0, "de"), ("unknown", 2, "unknown"), ("fr", 4, "unknown")]
    lines = [f"a.wav\t{now}\tx\t0.9\ta.wav\t{t}\t{t + 1}\t{was}\t{tape}" for now, t, was in rows]
    found = read_corpus(write(tape.parent / "tables/t.tsv", "\n".join([header, *lines])))
    assert [(u.source[:2], u.language, is_own(u)) for u in found] == [
        ((str(tape), 0), "de", True),
        ((str(tape), 4), "fr", False),
    ]


def test_the_labels_in_a_table_of_identify_are_its_own_until_changed(tape):
    text = "path,Language,Probability,de,fr\na.wav,de,0.9,2.2,-2.2\nb.wav,fr,0.9,2.2,-2.2\n"
    assert list(map(is_own, read_corpus(write(tape.with_name("t.csv"), text)))) == [True, False]
