"""The exact engine against the enumeration of every path."""

import tracemalloc
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.decoding.settings import Decoder
from phoneloop.decoding.trellis import all_paths
from phoneloop.decoding.viterbi import best_path
from phoneloop.kaldi.model import Transition
from phoneloop.ngrams.counts import MOST_NGRAMS, Counts, order_starts, path_counts, spell
from phoneloop.ngrams.diversity import diversity
from phoneloop.ngrams.expected import expected_counts

ONE_STATE = [(0, 0), (0, -1)]
TWO_STATES = [(0, 0), (0, 1), (1, 1), (1, -1)]
THREE_STATES = [(0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (2, -1)]
SKIP_AND_RETURN = [(0, 1), (0, 2), (1, 2), (2, 1), (2, -1)]
TOPOLOGIES = st.sampled_from([ONE_STATE, TWO_STATES, THREE_STATES, SKIP_AND_RETURN])


def random_loop(topologies, random):
    transitions = [
        Transition(0, phone, source, target, 3 * phone + source, np.log(random.uniform(0.1, 1)))
        for phone, arcs in enumerate(topologies)
        for source, target in arcs
    ]
    return transitions, PhoneLoop.of(transitions, {p: str(p) for p in range(len(topologies))})


def every_path(transitions, scores, decoder):
    """Each path's log weight, phones and pdfs, straight from the definition."""
    phones = 1 + max(t.phone for t in transitions)
    entry = -decoder.grammar_scale * np.log(phones) - decoder.insertion_penalty
    paths = [(0.0, (), (), -1)]
    for frame in scores:
        entered = [
            (w + entry, (*s, p), a, 0) for w, s, a, at in paths if at < 0 for p in range(phones)
        ]
        paths = [
            (
                weight
                + decoder.transition_scale * t.log_probability
                + decoder.acoustic_scale * frame[t.pdf],
                sequence,
                (*pdfs, t.pdf),
                t.target,
            )
            for weight, sequence, pdfs, state in paths + entered
            for t in transitions
            if (t.phone, t.source) == (*sequence[-1:], state)
        ]
    return [path[:3] for path in paths if path[3] < 0]


@given(st.lists(TOPOLOGIES, min_size=2, max_size=3), st.integers(3, 7), st.integers(0, 999))
def test_counts_and_best_path_equal_those_of_enumeration(topologies, frames, seed):
    random = np.random.default_rng(seed)
    transitions, loop = random_loop(topologies, random)
    if topologies == [SKIP_AND_RETURN] * len(topologies):
        frames = max(frames, 4)
    scores = random.normal(0, 5, (frames, 3 * len(topologies))).astype("f")
    decoder = Decoder(*random.uniform(0.1, 1, 3), insertion_penalty=random.normal())
    paths = every_path(transitions, scores, decoder)
    total, expected = sum(np.exp(weight) for weight, *_ in paths), Counter()
    for (weight, sequence, _), n in product(paths, (1, 2, 3)):
        for i in range(len(sequence) - n + 1):
            expected[tuple(map(str, sequence[i : i + n]))] += np.exp(weight) / total

    trellis = all_paths(loop, scores, decoder)
    counts = expected_counts(trellis)
    names = [spell(ngram, loop.phones) for ngram in range(len(counts))]
    np.testing.assert_allclose(counts, [expected[name] for name in names], rtol=1e-4, atol=1e-7)

    _, sequence, pdfs = max(paths)
    path = best_path(trellis)
    assert tuple(loop.pdfs[path]) == pdfs
    assert tuple(path.segments(loop)[0]) == sequence


@pytest.mark.parametrize("last", [THREE_STATES, SKIP_AND_RETURN])
@pytest.mark.parametrize("phones", [5, 41, 124])
def test_each_order_sums_to_the_one_below(phones, last):
    """Also past one vector of phones, and past one block of frames."""
    random = np.random.default_rng(phones)
    _, loop = random_loop([THREE_STATES] * (phones - 1) + [last], random)
    scores = random.normal(0, 20, (300, 3 * phones)).astype("f")
    scores[:3], scores[-3:] = -1000, -1000
    for t in range(3):  # every path starts and ends with phone 0
        scores[t, t] = scores[t - 3, t] = 0
    counts = expected_counts(all_paths(loop, scores, Decoder()))
    uni, bi, tri, _ = np.split(counts.astype(float), order_starts(phones, 3)[1:])
    bi, tri = bi.reshape(phones, phones), tri.reshape(phones, phones, phones)
    assert uni.sum() == pytest.approx(bi.sum() + 1) == pytest.approx(tri.sum() + 2)
    np.testing.assert_allclose(bi.sum(axis=1)[1:], uni[1:], rtol=1e-4)
    np.testing.assert_allclose(tri.sum(axis=2)[:, 1:], bi[:, 1:], rtol=1e-4, atol=1e-8)
    np.testing.assert_allclose(tri.sum(axis=0)[1:], bi[1:], rtol=1e-4, atol=1e-8)


def test_extreme_likelihoods_do_not_underflow():
    random = np.random.default_rng(0)
    _, loop = random_loop([THREE_STATES] * 4, random)
    scores = random.normal(0, 1e4, (5000, 12)).astype("f")
    counts = expected_counts(all_paths(loop, scores, Decoder(acoustic_scale=1)))
    assert counts[:4].sum() == pytest.approx(counts[20:].sum() + 2, rel=1e-4)


def test_no_frame_holds_the_square_of_the_phone_set():
    random, phones, frames = np.random.default_rng(0), 100, 3000
    _, loop = random_loop([THREE_STATES] * phones, random)
    trellis = all_paths(loop, random.normal(0, 20, (frames, 300)).astype("f"), Decoder())
    expected_counts(trellis._replace(entries=trellis.entries[:9], arcs=trellis.arcs[:9]))
    tracemalloc.start()
    expected_counts(trellis)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert trellis.arcs.nbytes < peak < 4 * frames * phones**2 / 4


def test_default_skipping_loses_little(english, speech):
    from phoneloop.adaptation.model import AdaptedModel

    trellis = all_paths(english.loop, AdaptedModel(english.si).log_likelihoods(speech), Decoder())
    exact, quick = expected_counts(trellis), expected_counts(trellis, skip=Decoder().skip)
    assert np.all(quick <= exact * 1.0001)
    assert 0.8 < quick[1640:].sum() / exact[1640:].sum() < 1


@given(st.lists(st.integers(0, 3), min_size=1, max_size=30))
def test_one_best_counts(sequence):
    counts = path_counts(np.array(sequence), 4, 3)
    text = "".join("abcd"[p] for p in sequence)
    expected = Counter(text[i : i + n] for n in (1, 2, 3) for i in range(len(text) - n + 1))
    assert {"".join(spell(i, "abcd")): c for i, c in enumerate(counts) if c} == expected


@given(st.integers(1, 2_000_000), st.floats(0, 30), st.integers(0, 99))
def test_stored_counts_are_bounded_and_precise(size, floor, seed):
    dense = np.random.default_rng(seed).exponential(3, size).astype("f") + 1e-3
    packed = Counts.prune(dense, floor).pack()
    counts = Counts.unpack(packed)
    assert packed.nbytes <= 3 * MOST_NGRAMS + size / 128 + 6
    assert min(MOST_NGRAMS, np.sum(dense > floor)) - 5 <= len(counts.ngrams) <= MOST_NGRAMS
    np.testing.assert_allclose(counts.values, dense[counts.ngrams], rtol=2**-11)
    assert np.delete(dense, counts.ngrams).max(initial=0) <= dense[counts.ngrams].min(
        initial=np.inf
    )


def test_diversity_is_equation_9():
    first, second = np.array([3, 0, 1, 0.001, 0], "f"), np.array([0, 4, 1, 0.005, 0], "f")
    assert diversity(first, second, 0.01) == pytest.approx(5 / 3)
