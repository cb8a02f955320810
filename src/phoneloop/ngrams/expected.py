"""Expected n-gram counts over all paths of a trellis, by forward-backward.

Given the speech, the paths form a Markov chain. The backward pass finds its probabilities, and the
forward pass runs it. For trigrams it runs again, with each phone's mass split by the phone before.
"""

import numpy as np

from phoneloop import simd, tiles
from phoneloop.decoding.backward import TINY, backward
from phoneloop.decoding.trellis import Trellis
from phoneloop.kernels import kernel
from phoneloop.ngrams.counts import order_starts
from phoneloop.simd import WIDTH

BLOCK = 64  # frames in one trigram product
LEAST_MASS = TINY**2  # is added to each state's, so that none decays into a denormal
THREE_STATES = [0, 0, 1, 1, 2, 2], [0, 1, 1, 2, 2, 3]  # the usual arcs' sources and targets


def expected_counts(trellis: Trellis, order: int = 3, skip: float = 0.0) -> np.ndarray:
    """The unigrams [p], bigrams [p, q] and trigrams [p, q, r], flat and in that order.

    Trigrams leave out the frames at which their middle phone ends with a probability under `skip`.
    """
    loop, phones = trellis.loop, len(trellis.loop.phones)
    starts, steps = backward(trellis)
    ends, unigrams = _forward(starts, steps, loop.sources, loop.targets)
    first = order_starts(phones, order)
    counts = np.empty(first[-1], np.float32)
    counts[:phones] = unigrams[:phones]
    if order > 1:
        counts[phones : first[2]] = _bigrams(starts, ends)[:phones, :phones].ravel()
    if order > 2:
        trigrams = counts[first[2] :].reshape(phones, phones, phones)
        is_usual = (loop.sources.tolist(), loop.targets.tolist()) == THREE_STATES
        arcs = loop.sources, loop.targets, is_usual
        _trigrams(starts[1:], steps, ends, *arcs, float(skip), trigrams)
    return counts


@kernel
def _forward(
    starts: np.ndarray, steps: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """P(the phone ends with this frame) [frame, phone], and its sum over the frames."""
    frames, arcs, width = steps.shape
    states = targets[-1]
    ends, sums = tiles.zeros(frames, width, np.float32), np.zeros(width)
    now, then = (
        tiles.zeros(states + 1, width, np.float32),
        tiles.zeros(states + 1, width, np.float32),
    )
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


@kernel
def _trigrams(
    next_starts: np.ndarray,
    steps: np.ndarray,
    ends: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    is_usual: bool,
    skip: float,
    counts: np.ndarray,
) -> None:
    """counts[p, q, r], the sum over frames of P(q ends here, after p) * P(r starts next).

    The lanes are the phones p, and q is taken one at a time, so no frame holds phones² numbers.
    """
    frames, phones, states = len(steps), len(counts), targets[-1]
    leaving, following = (
        tiles.zeros(BLOCK, phones, np.float32),
        tiles.zeros(BLOCK, phones, np.float32),
    )
    sums = tiles.zeros(phones * phones, phones, np.float32)  # [q and p, r]
    mass = tiles.zeros(phones * states, phones, np.float32)  # [q and state, p]
    moved = tiles.zeros(states + 1, WIDTH, np.float32)
    for first in range(0, frames - 1, BLOCK):
        block = range(np.uint64(first), np.uint64(min(first + BLOCK, frames - 1)))
        for q in range(phones):
            own, filled = np.uint64(q), 0  # unsigned indices need no test for wrapping around
            for low in range(0, phones, WIDTH):
                filled, at = 0, q * states
                if is_usual:  # the same as below, but in registers
                    a, b = simd.load(mass, at, low), simd.load(mass, at + 1, low)
                    c = simd.load(mass, at + 2, low)
                    for t in block:
                        simd.store(c * steps[t, 5, own], leaving, filled, low)
                        c = c * steps[t, 4, own] + (b * steps[t, 3, own] + LEAST_MASS)
                        b = b * steps[t, 2, own] + (a * steps[t, 1, own] + LEAST_MASS)
                        entering = simd.load(ends, t, low) * next_starts[t, own] + LEAST_MASS
                        a = a * steps[t, 0, own] + entering
                        simd.store(simd.load(next_starts, t, low), following, filled, low)
                        filled += ends[t, own] > skip
                    simd.store(a, mass, at, low)
                    simd.store(b, mass, at + 1, low)
                    simd.store(c, mass, at + 2, low)
                    continue
                for t in block:
                    simd.store(
                        simd.load(ends, t, low) * next_starts[t, own] + LEAST_MASS, moved, 0, 0
                    )
                    for state in range(1, states + 1):
                        simd.store(LEAST_MASS, moved, state, 0)
                    for arc, target in enumerate(targets):
                        taken = simd.load(mass, at + sources[arc], low) * steps[t, arc, own]
                        simd.store(taken + simd.load(moved, target, 0), moved, target, 0)
                    for state in range(states):
                        simd.store(simd.load(moved, state, 0), mass, at + state, low)
                    simd.store(simd.load(moved, states, 0), leaving, filled, low)
                    simd.store(simd.load(next_starts, t, low), following, filled, low)
                    filled += ends[t, own] > skip
            if filled:
                tiles.multiply(leaving[:filled].T[:phones], following, sums[q * phones :], True)
    for p in range(phones):
        for q in range(phones):
            for low in range(0, phones, WIDTH):
                found = simd.load(sums, q * phones + p, low)
                simd.store_within(simd.where_above(found, TINY, found), counts, p, q, low)
