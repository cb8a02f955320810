"""Forced alignment against enumeration, and against Kaldi's own."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.adaptation.model import AdaptedModel
from phoneloop.decoding import alignment
from phoneloop.decoding.alignment import ANY, Token, force
from phoneloop.decoding.boundaries import refined
from phoneloop.decoding.settings import Decoder
from phoneloop.decoding.trellis import all_paths
from phoneloop.decoding.viterbi import best_path
from phoneloop.kaldi import archives
from phoneloop.kaldi.programs import run

LOOP = PhoneLoop.left_to_right(["sil", "a", "b", "c"], states=1)
VARIANTS = st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=2), min_size=1, max_size=2)
TOKENS = st.lists(st.builds(Token, VARIANTS, st.floats(0, 2)), min_size=1, max_size=2)


def readings(tokens):
    """Each sequence of phones that the transcript allows, and the cost of its pauses."""
    for variants in product(*(token.variants for token in tokens)):
        for pauses in product([0, 1], repeat=len(tokens) + 1):
            phones = [p for v, n in zip([*variants, []], pauses, strict=True) for p in [0] * n + v]
            yield (
                phones,
                sum(t.pause_cost * n for t, n in zip(tokens[1:], pauses[1:], strict=False)),
            )


@given(TOKENS, st.integers(1, 7), st.integers(0, 999))
def test_it_finds_the_best_of_all_paths(tokens, frames, seed):
    scores = np.random.default_rng(seed).normal(0, 20, (frames, 4)).astype("f")
    totals = [
        0.1 * scores[range(frames), np.repeat(phones, np.diff([0, *cuts, frames]))].sum() - cost
        for phones, cost in readings(tokens)
        for cuts in combinations(range(1, frames), len(phones) - 1)
    ]
    found = force(LOOP, scores, tokens, silence=0)
    assert (found is None) == (not totals)
    if found:
        spoken = [i for i, node in enumerate(found.nodes) if node.token >= 0]
        inner = found.nodes[spoken[0] : spoken[-1]]
        cost = tokens[-1].pause_cost * any(node.token < 0 for node in inner)
        total = 0.1 * scores[range(frames), found.pdfs].sum() - cost
        assert total == pytest.approx(max(totals), abs=1e-3)


def test_it_agrees_with_kaldi(english, speech, tmp_path):
    loop, features = english.loop, speech[:600]
    scores = AdaptedModel(english.si).log_likelihoods(features)
    heard = best_path(all_paths(loop, scores, Decoder())).segments(loop)[0]
    phones = np.delete(heard, slice(3, None, 4)).tolist()  # so that it has to force
    ids = loop.phone_ids[phones]
    lexicon = "".join(f"0 0 {i} {i}\n" for i in loop.phone_ids) + "0\n"
    (tmp_path / "L.fst").write_bytes(run("fstcompile", stdin=lexicon.encode()).stdout)
    (tmp_path / "feats").write_bytes(archives.pack([("u", features)]))
    model, text = english.folder / "final.mdl", f"u {' '.join(map(str, ids))}\n".encode()
    files = english.folder / "tree", model, tmp_path / "L.fst"
    graphs = run("compile-train-graphs", *files, "ark:-", "ark:-", stdin=text).stdout
    scales = "--transition-scale=0.1", "--self-loop-scale=0.1", "--acoustic-scale=0.1", "--beam=500"
    tables = "ark:-", f"ark:{tmp_path}/feats", "ark:-"
    aligned = run("gmm-align-compiled", *scales, model, *tables, stdin=graphs).stdout
    kaldi = run("ali-to-pdf", model, "ark:-", "ark,t:-", stdin=aligned).stdout.split()[1:]
    found = force(loop, scores, [Token([phones])], silence=0)
    spoken = slice(found.first[2], found.first[-2])  # ours may add silence at the ends
    ours = np.array(english.pdfs)[found.pdfs]
    assert np.array_equal(ours[spoken], np.array(kaldi, int)[spoken])


def test_a_long_transcript_is_followed_in_a_band(monkeypatch):
    random = np.random.default_rng(0)
    phones = 1 + np.cumsum(random.integers(1, 3, 400)) % 3
    truth = np.repeat(phones, random.integers(2, 9, len(phones)))
    scores = (40 * np.eye(4)[truth] + random.normal(0, 3, (len(truth), 4))).astype("f")
    monkeypatch.setattr(alignment, "BAND", 32)
    assert np.array_equal(force(LOOP, scores, [Token([[p]]) for p in phones], 0).pdfs, truth)


def test_any_takes_what_its_neighbours_are_not():
    scores = 40 * np.eye(4, dtype="f")[[1, 1, 3, 2, 3, 2, 2]]
    found = force(LOOP, scores, [Token([[1, ANY, 2]])], silence=0)
    assert found.pdfs.tolist() == [1, 1, ANY, ANY, ANY, 2, 2]


@given(st.lists(st.integers(-2, 2), min_size=3, max_size=3))
def test_boundaries_move_to_where_the_spectrum_changes(errors):
    cepstra = np.random.default_rng(0).normal(size=(4, 13)).repeat(12, axis=0)
    first = np.r_[0, np.add([12, 24, 36], errors)]
    first, last = refined(cepstra, first, np.r_[first[1:], 48] - 1)
    assert (first.tolist(), last.tolist()) == ([0, 12, 24, 36], [11, 23, 35, 47])
