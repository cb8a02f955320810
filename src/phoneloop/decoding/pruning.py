"""The lattice of a small loop, without a start of Kaldi.

Kaldi's search keeps at least `MIN_ACTIVE` states whatever its beam. A loop with no more than that
is searched whole, and its lattice is every arc on a path within the lattice beam of the best.
"""

import numpy as np

from phoneloop import simd, tiles
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.decoding.backward import backward
from phoneloop.decoding.trellis import Trellis
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH

MIN_ACTIVE = 200


def is_searched_whole(loop: PhoneLoop) -> bool:
    return 1 + len(loop.phones) * loop.states <= MIN_ACTIVE


def prune(trellis: Trellis, lattice_beam: float) -> Trellis:
    loop, entries, arcs = trellis.loop, trellis.entries.copy(), trellis.arcs.copy()
    choices = backward(trellis, best=True)
    _prune(*choices, loop.sources, loop.targets, np.exp(-lattice_beam), entries, arcs)
    return Trellis(loop, entries, arcs)


@kernel
def _prune(
    starts: np.ndarray,
    steps: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    floor: float,
    entries: np.ndarray,
    weights: np.ndarray,
) -> None:
    """The product of the choices along a path is its weight, as a share of the best path's."""
    frames, arcs, phones = weights.shape
    states = targets[-1]
    now = tiles.zeros(states + 1, phones, np.float32)
    then = tiles.zeros(states + 1, phones, np.float32)
    between_phones = 1.0
    for t in range(frames):
        leaving = simd.fill(0, now)
        for low in range(0, phones, WIDTH):
            best = simd.load(starts, t, low) * between_phones
            kept = simd.where_above(best, floor, simd.load_or(0, entries, t, low))
            simd.store_within(kept, entries, t, low)
            simd.store(simd.maximum(best, simd.load(now, 0, low)), now, 0, low)
            for state in range(states + 1):
                simd.store(0, then, state, low)
            for a in range(arcs):
                best = simd.load(steps, t, a, low) * simd.load(now, sources[a], low)
                kept = simd.where_above(best, floor, simd.load_or(0, weights, t, a, low))
                simd.store_within(kept, weights, t, a, low)
                best = simd.maximum(best, simd.load(then, targets[a], low))
                simd.store(simd.where_above(best, floor, best), then, targets[a], low)
            leaving = simd.maximum(leaving, simd.load(then, states, low))
        now, then, between_phones = then, now, simd.highest(leaving)
