"""The backward pass, on which the best path, the lattice and the expected counts all rest."""

from typing import NamedTuple

import numpy as np

from phoneloop import simd, tiles
from phoneloop.decoding.trellis import Trellis
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH

TINY = 1e-12  # smaller shares become 0, so that no product of three is a denormal


class Choices(NamedTuple):
    """Each way on from a state, by the weight of the paths that take it, as a share of the state's.

    The phones are filled up to whole lanes with zeros.
    """

    starts: np.ndarray  # [frame, phone], from between phones
    steps: np.ndarray  # [frame, arc, phone], from the arc's source


def backward(trellis: Trellis, best: bool = False) -> Choices:
    """Paths are summed, which gives probabilities. With `best`, only the best of them counts."""
    entries, arcs = (np.ascontiguousarray(weights, np.float32) for weights in trellis[1:])
    return Choices(*_backward(entries, arcs, trellis.loop.sources, trellis.loop.targets, best))


@kernel
def _backward(
    entries: np.ndarray, weights: np.ndarray, sources: np.ndarray, targets: np.ndarray, best: bool
) -> tuple[np.ndarray, np.ndarray]:
    frames, arcs, phones = weights.shape
    states = targets[-1]
    starts = tiles.zeros(frames, phones, np.float32)
    steps = tiles.zeros(frames * arcs, phones, np.float32)
    onward = tiles.zeros(states + 1, phones, np.float64)  # from each state, up to a scale
    ways, inverses = tiles.zeros(arcs + 1, phones, np.float64), tiles.zeros(states, 1, np.float64)
    between_phones, scale = 1.0, 1.0
    for t in range(frames - 1, -1, -1):
        mass = entering = simd.fill(0, onward)
        for low in range(0, phones, WIDTH):
            simd.store(between_phones, onward, states, low)
            for a in range(arcs):
                later = simd.load(onward, targets[a], low) * scale
                simd.store(simd.load_or(0, weights, t, a, low) * later, ways, a, low)
            for state in range(states):
                own = simd.fill(0, onward)
                for a in range(arcs):
                    if sources[a] == state:
                        way = simd.load(ways, a, low)
                        own = simd.maximum(own, way) if best else own + way
                mass += own
                simd.store(own, onward, state, low)
                simd.store(1 / simd.maximum(own, 1e-300), inverses, state, 0)
            for a in range(arcs):
                step = simd.load(ways, a, low) * simd.load(inverses, sources[a], 0)
                simd.store(simd.where_above(step, TINY, step), steps, t * arcs + a, low)
            way = simd.load_or(0, entries, t, low) * simd.load(onward, 0, low)
            simd.store(way, ways, arcs, low)
            entering = simd.maximum(entering, way) if best else entering + way
        between_phones = simd.highest(entering) if best else simd.total(entering)
        for low in range(0, phones, WIDTH):
            start = simd.load(ways, arcs, low) * (1 / max(between_phones, 1e-300))
            simd.store(simd.where_above(start, TINY, start), starts, t, low)
        scale = 1 / (simd.total(mass) + between_phones)  # so that they cannot underflow together
    return starts, steps.reshape(frames, arcs, starts.shape[1])
