"""The weighted paths through a phone loop. Both engines give one, and all results come from it."""

import functools
from typing import NamedTuple

import numpy as np

from phoneloop import simd, tiles
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.decoding.settings import Decoder
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH

LOG_FLOOR = -60.0  # below a frame's best state; keeps float32 weights clear of denormals


class Trellis(NamedTuple):
    """A path's weight is the product of its entries and arcs. It ends by leaving a phone."""

    loop: PhoneLoop
    entries: np.ndarray  # [frame, phone]: the weight of starting the phone at this frame
    arcs: np.ndarray  # [frame, arc, phone]: the weight of taking this frame along the arc


@functools.lru_cache(maxsize=16)
def loop_weights(loop: PhoneLoop, decoder: Decoder) -> tuple[float, np.ndarray]:
    """The log weights of entering a phone and of the arcs [arc, phone], for both engines."""
    exists = np.isfinite(loop.log_probabilities)
    scaled = decoder.transition_scale * np.where(exists, loop.log_probabilities, 0)
    entry = -decoder.grammar_scale * np.log(len(loop.phones)) - decoder.insertion_penalty
    return entry, np.where(exists, scaled, -np.inf)


def all_paths(loop: PhoneLoop, log_likelihoods: np.ndarray, decoder: Decoder) -> Trellis:
    """The exact engine: nothing is pruned. `log_likelihoods` is [frame, pdf]."""
    entry, arcs = loop_weights(loop, decoder)
    scores = np.ascontiguousarray(log_likelihoods, np.float32)
    entries = np.full((len(scores), len(loop.phones)), np.exp(entry), np.float32)
    transitions = np.exp(arcs, dtype=np.float32)
    weights = _weigh(scores, float(decoder.acoustic_scale), loop.pdfs.view(np.uint32), transitions)
    return Trellis(loop, entries, weights)


@kernel
def _weigh(
    scores: np.ndarray, scale: float, pdfs: np.ndarray, transitions: np.ndarray
) -> np.ndarray:
    (frames, states), (arcs, phones) = scores.shape, pdfs.shape
    weights = np.empty((frames, arcs, phones), np.float32)
    emissions = tiles.zeros(1, states, np.float32)
    for t in range(frames):
        peaks = simd.fill(-np.inf, scores)
        for low in range(0, states, WIDTH):
            peaks = simd.maximum(peaks, simd.load_or(-np.inf, scores, t, low))
        peak = simd.highest(peaks)
        for low in range(0, states, WIDTH):
            below = simd.maximum((simd.load_or(peak, scores, t, low) - peak) * scale, LOG_FLOOR)
            simd.store(simd.exp2(below * (1 / np.log(2))), emissions, 0, low)
        for a in range(arcs):
            for q in range(phones):
                weights[t, a, q] = transitions[a, q] * emissions[0, pdfs[a, q]]
    return weights
