"""Expected n-gram counts over all paths of a trellis, by forward-backward.

Given the speech, the paths form a Markov chain. The backward pass finds its probabilities, and the
forward pass runs it.
"""

import numpy as np

from phoneloop import simd, tiles
from phoneloop.decoding.backward import TINY, backward
from phoneloop.decoding.trellis import Trellis
from phoneloop.kernels import kernel
from phoneloop.ngrams.counts import order_starts
from phoneloop.ngrams.trigrams import count_trigrams
from phoneloop.simd import WIDTH


def expected_counts(trellis: Trellis, order: int = 3, skip: float = 0.0) -> np.ndarray:
    """The unigrams [p], bigrams [p, q] and trigrams [p, q, r], flat and in that order.

    Trigrams leave out the frames at which their middle phone ends with a probability under `skip`.
    """
    loop, phones = trellis.loop, len(trellis.loop.phones)
    choices = backward(trellis)
    ends, unigrams = _forward(*choices, loop.sources, loop.targets)
    first = order_starts(phones, order)
    counts = np.empty(first[-1], np.float32)
    counts[:phones] = unigrams[:phones]
    if order > 1:
        counts[phones : first[2]] = _bigrams(choices.starts, ends)[:phones, :phones].ravel()
    if order > 2:
        trigrams = counts[first[2] :].reshape(phones, phones, phones)
        count_trigrams(loop, choices, ends, skip, trigrams)
    return counts


@kernel
def _forward(
    starts: np.ndarray, steps: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """P(the phone ends with this frame) [frame, phone], and its sum over the frames."""
    frames, arcs, width = steps.shape
    states = targets[-1]
    ends, sums = tiles.zeros(frames, width, np.float32), np.zeros(width)
    now = tiles.zeros(states + 1, width, np.float32)
    then = tiles.zeros(states + 1, width, np.float32)
    between_phones, scale = 1.0, 1.0
    for t in range(frames):
        mass = leaving = simd.fill(0, now)
        for low in range(0, width, WIDTH):
            entered = simd.load(now, 0, low) + simd.load(starts, t, low) * between_phones
            simd.store(entered, now, 0, low)
            a, moved = 0, entered
            for state in range(states + 1):
                moved = simd.fill(0, now)
                while a < arcs and targets[a] == state:
                    moved += simd.load(steps, t, a, low) * simd.load(now, sources[a], low)
                    a += 1
                moved = simd.where_above(moved, TINY, moved * scale)
                simd.store(moved, then, state, low)
                mass += moved
            simd.store(moved, ends, t, low)
            simd.store(moved + simd.load(sums, low), sums, low)
            leaving += moved
        now, then, between_phones = then, now, simd.total(leaving)
        scale = 1 / max(simd.total(mass), TINY)  # rounding must not add up
    return ends, sums


@kernel
def _bigrams(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    counts = tiles.zeros(ends.shape[1], ends.shape[1], np.float32)
    tiles.multiply(ends[:-1].T, starts[1:], counts, True)
    return counts
