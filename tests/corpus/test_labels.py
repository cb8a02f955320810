import pytest
from corpus.sounds import write
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.corpus.labels import unify_labels
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source, Utterance


def unified(labels, field="speaker"):
    utterances = [Utterance("", Source(""), **{field: label}) for label in labels]
    return [getattr(utterance, field) for utterance in unify_labels(utterances)]


@pytest.mark.parametrize("field", ["language", "speaker"])
@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("Anna", "anna"),
        ("Zoé", "Zoe\u0301"),
        ("de", "De"),
        ("de", "ｄｅ"),
        ("de", "de."),
        ("de", "\u200ede"),
        ("zh-CN", "zh_cn"),
        ("Åse O'Neil", "Åse\xa0 O’Neil"),
    ],
)
def test_the_commonest_spelling_wins(field, usual, other):
    assert unified([other, usual, usual], field) == [usual] * 3


def test_other_labels_stay_as_they_are():
    labels = ["Zoe\u0301", "Zoe", "Hà", "Hạ", "7", "007", "1-2", "1_2", "12", "", ".", "DE"]
    assert unified(labels) == labels


@given(st.lists(st.text("aAé\u0301e _.", max_size=3)))
def test_the_order_of_rows_and_a_second_pass_change_nothing(labels):
    once = unified(labels)
    assert unified(labels[::-1]) == once[::-1]
    assert unified(once) == once


def test_a_corpus_is_read_with_one_spelling(tmp_path):
    rows = "path,language,speaker\na.wav,De,Anna\nb.wav,de,anna\nc.wav,de,Anna\n"
    found = read_corpus(write(tmp_path / "list.csv", rows))
    assert {(utterance.language, utterance.speaker) for utterance in found} == {("de", "Anna")}
