"""Expected trigram counts: a second forward pass, with each phone's mass split by the phone before.

The count of [p, q, r] is the sum over frames of P(q ends here, after p) * P(r starts next). The
lanes are the phones p, and q is taken one at a time, so no frame holds phones² numbers.
"""

import numpy as np

from phoneloop import simd, tiles
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.decoding.backward import TINY, Choices
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH

BLOCK = 64  # frames in one product
LEAST_MASS = TINY**2  # is added to each state's, so that none decays into a denormal
THREE_STATES = [0, 0, 1, 1, 2, 2], [0, 1, 1, 2, 2, 3]  # the usual arcs' sources and targets


def count_trigrams(
    loop: PhoneLoop, choices: Choices, ends: np.ndarray, skip: float, counts: np.ndarray
) -> None:
    """Fill counts [p, q, r], from the frames at which `ends[frame, q]` is over `skip`."""
    is_usual = (loop.sources.tolist(), loop.targets.tolist()) == THREE_STATES
    frames = choices.steps[:-1], ends[:-1], choices.starts[1:]
    _trigrams(*frames, loop.sources, loop.targets, is_usual, float(skip), counts)


@kernel
def _trigrams(
    steps: np.ndarray,
    ends: np.ndarray,
    next_starts: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    is_usual: bool,
    skip: float,
    counts: np.ndarray,
) -> None:
    phones, states = len(counts), targets[-1]
    sums = tiles.zeros(phones * phones, phones, np.float32)  # [q and p, r]
    masses = tiles.zeros(phones * states, phones, np.float32)  # [q and state, p]
    leaving = tiles.zeros(BLOCK, phones, np.float32)  # [kept frame, p]
    following = tiles.zeros(BLOCK, phones, np.float32)  # [kept frame, r]
    for first in range(0, len(steps), BLOCK):
        last = first + BLOCK
        block = steps[first:last], ends[first:last], next_starts[first:last]
        for q in range(phones):
            # Unsigned indices need no test for wrapping around.
            own, mass, kept = np.uint64(q), masses[q * states :], 0
            for low in range(0, phones, WIDTH):
                if is_usual:
                    kept = _run_usual(block, own, low, skip, mass, leaving, following)
                else:
                    kept = _run(block, own, low, skip, mass, leaving, following, sources, targets)
            if kept:
                tiles.multiply(leaving[:kept].T[:phones], following, sums[q * phones :], True)
    for p in range(phones):
        for q in range(phones):
            for low in range(0, phones, WIDTH):
                found = simd.load(sums, q * phones + p, low)
                simd.store_within(simd.where_above(found, TINY, found), counts, p, q, low)


@kernel
def _run(
    block: tuple[np.ndarray, ...],
    q: int,
    low: int,
    skip: float,
    mass: np.ndarray,
    leaving: np.ndarray,
    following: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
) -> int:
    """Move q's mass through a block of frames. Returns how many of them are kept."""
    (steps, ends, next_starts), states, kept = block, targets[-1], 0
    moved = tiles.zeros(states + 1, WIDTH, np.float32)
    for t in range(np.uint64(len(steps))):
        simd.store(simd.load(ends, t, low) * next_starts[t, q] + LEAST_MASS, moved, 0, 0)
        for state in range(1, states + 1):
            simd.store(LEAST_MASS, moved, state, 0)
        for arc, target in enumerate(targets):
            taken = simd.load(mass, sources[arc], low) * steps[t, arc, q]
            simd.store(taken + simd.load(moved, target, 0), moved, target, 0)
        for state in range(states):
            simd.store(simd.load(moved, state, 0), mass, state, low)
        simd.store(simd.load(moved, states, 0), leaving, kept, low)
        simd.store(simd.load(next_starts, t, low), following, kept, low)
        kept += ends[t, q] > skip
    return kept


@kernel
def _run_usual(
    block: tuple[np.ndarray, ...],
    q: int,
    low: int,
    skip: float,
    mass: np.ndarray,
    leaving: np.ndarray,
    following: np.ndarray,
) -> int:
    """The same for `THREE_STATES`, whose mass stays in registers. That is twice as fast."""
    (steps, ends, next_starts), kept = block, 0
    a, b, c = simd.load(mass, 0, low), simd.load(mass, 1, low), simd.load(mass, 2, low)
    for t in range(np.uint64(len(steps))):
        simd.store(c * steps[t, 5, q], leaving, kept, low)
        simd.store(simd.load(next_starts, t, low), following, kept, low)
        kept += ends[t, q] > skip
        c = c * steps[t, 4, q] + (b * steps[t, 3, q] + LEAST_MASS)
        b = b * steps[t, 2, q] + (a * steps[t, 1, q] + LEAST_MASS)
        a = a * steps[t, 0, q] + (simd.load(ends, t, low) * next_starts[t, q] + LEAST_MASS)
    simd.store(a, mass, 0, low)
    simd.store(b, mass, 1, low)
    simd.store(c, mass, 2, low)
    return kept
