from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.corpus.folds import assign_folds, split_long
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import PhoneloopError


def clips(language, speakers):
    return [
        Utterance(f"{language}{i}", Source(f"/{language}/{i}.wav"), language, str(speaker))
        for i, speaker in enumerate(speakers)
    ]


def segments(language, tapes, each):
    return [
        Utterance(f"{language}{t}-{i}", Source(f"/{language}/{t}.wav", i, i + 1), language)
        for t in range(tapes)
        for i in range(each)
    ]


SPEAKERS = st.lists(st.integers(0, 12), min_size=15).filter(lambda ids: len(set(ids)) >= 5)


@given(SPEAKERS, SPEAKERS, st.randoms())
def test_speakers_stay_in_one_fold_in_any_order(first, second, random):
    utterances = clips("de", first) + clips("fr", second)
    folds = assign_folds(utterances)
    assert len({(u.speaker, folds.of[u.id]) for u in utterances}) == len({*first, *second})
    assert folds.note == ""
    random.shuffle(utterances)
    assert assign_folds(utterances) == folds


def test_each_language_is_balanced_whatever_its_size():
    utterances = clips("de", [f"d{i % 50}" for i in range(200)]) + clips("fr", range(20))
    folds = assign_folds(utterances)
    sizes = Counter((u.language, folds.of[u.id]) for u in utterances)
    assert sorted(sizes.values()) == [4] * 5 + [40] * 5


def test_without_speakers_recordings_stay_whole():
    utterances = segments("de", 4, 3) + clips("fr", ["Zoé"] * 6) + clips("it", range(5))
    folds = assign_folds(utterances)
    assert len({(u.source.path, folds.of[u.id]) for u in utterances}) == 4 + 6 + 5
    assert folds.note.startswith("In de, fr, speakers")
    assert folds.note.endswith("new speakers will score worse.")


def test_one_tape_is_spread_in_runs():
    tape = segments("de", 1, 15)
    folds = assign_folds(tape + clips("fr", range(5)))
    assert "".join(folds.of[u.id] for u in tape) == "111222333444555"
    assert "In de, there are fewer than 3 recordings" in folds.note


def test_given_folds_are_kept():
    utterances = [replace(u, fold=f"0{i}") for i, u in enumerate(clips("de", "abc"))]
    assert assign_folds(utterances) == ({"de0": "00", "de1": "01", "de2": "02"}, "")
    with pytest.raises(PhoneloopError, match="no fold"):
        assign_folds(utterances + clips("fr", "d"))


def test_only_languages_short_of_recordings_are_cut():
    utterances = clips("de", "a") + clips("fr", "bcd")
    with pytest.raises(PhoneloopError, match="too little data for language 'de'"):
        assign_folds(split_long(utterances, {u.source: 12 for u in utterances}))

    *stretches, _, _, _ = cut = split_long(utterances, {u.source: 600 for u in utterances})
    assert cut[-3:] == utterances[1:]
    assert [u.source.start for u in stretches] == list(range(0, 600, 30))
    assert [u.source.end for u in stretches] == [*range(30, 600, 30), None]
    assert len({assign_folds(cut).of[u.id] for u in stretches}) == 5


def test_a_corpus_without_folds_fills_the_given_ones():
    given = [
        replace(u, id=f"given{i}", source=Source(f"/{i}.wav"), fold="xyz"[i], origin="a, line 2")
        for i, u in enumerate(clips("de", ["Ann", "Ben", "Cai"]))
    ]
    folds = assign_folds(given + clips("fr", ["Cai", "Dov", "Eva", "Fay", "Gus", "Hal"])).of
    assert [folds[u.id] for u in given] == ["x", "y", "z"]
    assert folds["fr0"] == "z"
    assert Counter(folds.values()) == {"x": 3, "y": 3, "z": 3}


def test_copies_share_a_fold_even_under_two_speakers():
    utterances = clips("de", range(10))
    assert len({assign_folds(utterances).of[name] for name in ("de0", "de1")}) == 2
    copies = {u.source: utterances[0].source for u in utterances[:2]}
    assert len({assign_folds(utterances, copies=copies).of[name] for name in ("de0", "de1")}) == 1
