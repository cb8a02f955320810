import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.phonetics import ipa
from phoneloop.phonetics.narrow import NARROW, is_mark, nearest_phones, spelt_phones
from phoneloop.phonetics.pronounce import pronounce


@pytest.mark.parametrize(
    ("phone", "nearest"),
    [
        ("t͡ɕʰ", "tɕʰ"),
        ("ʧ", "tʃ"),
        ("t̪ʰ", "tʰ"),
        ("bʱ", "bʰ"),
        ("a:", "aː"),
        ("g", "ɡ"),
        ("é", "e"),
        ("ˈaɪ", "a ɪ"),
        ("ⁿd", "n d"),
        ("ɢ", "ɡ"),
        ("kʼ", "k"),
        ("ǃ", ""),
        ("AH0", ""),
        ("sil", ""),
    ],
)
def test_the_nearest_phones(phone, nearest):
    assert nearest_phones(phone, NARROW) == tuple(nearest.split())


def test_composed_letters_are_the_same():
    assert nearest_phones("\u00e3", NARROW) == ("a\u0303",)


@given(st.text([*ipa.CHART, *ipa.DIACRITICS, "\u0361", "ˈ", "˥"], min_size=1, max_size=5))
def test_any_ipa_has_phones_of_the_set(text):
    found = nearest_phones(text, NARROW)
    assert {*found} <= {*NARROW} and bool(found) == any(c in ipa.CHART for c in text)


def test_a_word_is_spelt_into_phones():
    assert spelt_phones("ʔuˈt͡ɕʰiː.ᵐbatsa˥") == ("ʔ", "u", "t͡ɕʰ", "iː", "ᵐb", "a", "ts", "a")
    assert all(map(is_mark, ["˥˩", "ˈ", "35", "."])) and not any(map(is_mark, ["ʔ", "ǃ", "ⁿ"]))


@pytest.mark.parametrize(
    ("language", "word", "variants"),
    [
        ("fi", "uusi", ["uː s ɪ", "ʔ uː s ɪ"]),
        ("vi", "ai", ["ʔ aː j"]),
        ("hi", "खाना", ["kʰ aː n aː"]),
    ],
)
def test_narrow_words_keep_length_and_aspiration(language, word, variants):
    ((found,),) = pronounce([(language, word)], shared_phones="narrow").words
    assert [" ".join(own) for own in found.pronunciations] == variants
