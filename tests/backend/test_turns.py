"""From chunks' scores to turns."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phoneloop.backend.turns import forward_backward, runs, smooth, without_short_turns


def test_forward_backward_equals_enumeration():
    random, priors = np.random.default_rng(0), np.array([0.2, 0.3, 0.5])
    likelihoods, draw = random.uniform(size=(4, 3)) ** 4, random.uniform(size=3)
    posteriors, draws = np.zeros((4, 3)), np.zeros(3)
    for path in map(np.array, np.ndindex(3, 3, 3, 3)):
        for drawn in map(np.array, np.ndindex(2, 2, 2)):
            moves = np.where(drawn, draw * priors[path[1:]], (1 - draw) * (path[1:] == path[:-1]))
            weight = priors[path[0]] * moves.prod() * likelihoods[range(4), path].prod()
            posteriors[range(4), path] += weight
            draws += weight * np.bincount(path, np.append(1, drawn), 3)
    found = forward_backward(likelihoods, draw, priors)
    np.testing.assert_allclose(found.posteriors, posteriors / posteriors[0].sum())
    np.testing.assert_allclose(found.draws, draws / posteriors[0].sum())


def test_weak_evidence_makes_a_turn_only_between_pauses():
    scores = np.array([[3.0, 0]] * 3 + [[0, 3]] + [[3, 0]] * 3)

    def path(pause):
        starts = (1.5 + pause) * np.arange(7)
        return smooth(scores, np.c_[starts, starts + 1.5], np.full(2, 0.5)).argmax(axis=1).tolist()

    assert path(0) == [0] * 7 and path(1) == [0, 0, 0, 1, 0, 0, 0]


@given(st.integers(0, 999), st.integers(1, 30), st.floats(0, 8))
def test_no_turn_is_too_short_and_long_ones_stay(seed, count, shortest):
    random = np.random.default_rng(seed)
    posteriors, seconds = random.dirichlet(np.ones(3), count), random.uniform(0.2, 2, count)
    best = without_short_turns(posteriors, seconds, shortest)
    lengths = np.add.reduceat(seconds, runs(best)[:-1])
    assert len(lengths) == 1 or lengths.min() >= shortest
    assert (best == posteriors.argmax(axis=1))[seconds >= shortest].all()
