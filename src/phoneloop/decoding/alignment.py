"""Forced alignment: the best path through a transcript's phones, on any phone loop's HMMs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.decoding.settings import Decoder
from phoneloop.decoding.trellis import loop_weights
from phoneloop.kernels import kernel

ANY = -1  # a phone that stands for any sound
ANY_COST = 0.7  # a frame, against the best state
BAND = 512  # phones around the likeliest, which a long transcript's search keeps to


class Token(NamedTuple):
    """A word, or a phone where the words are not known."""

    variants: Sequence[Sequence[int]]  # each a sequence of the loop's phones
    pause_cost: float = 0.0  # of a silence before it


class Node(NamedTuple):
    """One phone of the transcript's graph. Silence has the token -1."""

    source: int  # the junction that it starts from
    target: int
    phone: int
    token: int = -1
    variant: int = 0
    place: int = 0  # in the variant


class Alignment(NamedTuple):
    nodes: list[Node]  # on the path
    first: np.ndarray  # [node]: its first frame
    pdfs: np.ndarray  # [frame]: ANY for such a phone

    @property
    def last(self) -> np.ndarray:
        return np.append(self.first[1:], len(self.pdfs)) - 1


def force(
    loop: PhoneLoop, log_likelihoods: np.ndarray, tokens: Sequence[Token], silence: int
) -> Alignment | None:
    """None if no path reaches the end, as when there are too few frames."""
    nodes, costs, end = _graph(tokens, silence)
    sources, targets, phones, *_ = np.array(nodes).T.copy()
    scaled = np.float32(Decoder().acoustic_scale) * log_likelihoods
    scaled = np.c_[scaled, scaled.max(axis=1) - np.float32(ANY_COST)]
    # The last column is ANY's: the HMM of the loop's last phone, on the last score.
    weights = loop_weights(loop, Decoder())[1]
    weights = np.c_[weights, weights[:, -1]]
    pdfs = np.c_[loop.pdfs, np.full(len(weights), ANY)]
    hmms = loop.sources, loop.targets, weights[:, phones].T.copy(), pdfs[:, phones].T.copy()
    path, arcs = _search(scaled, sources, targets, np.array(costs), end, *hmms, BAND)
    if not len(path):
        return None
    first = np.append(0, np.flatnonzero(loop.targets[arcs[:-1]] == loop.states) + 1)
    return Alignment([nodes[i] for i in path[first]], first, pdfs[arcs, phones[path]])


def _graph(tokens: Sequence[Token], silence: int) -> tuple[list[Node], list[float], int]:
    """The nodes, the cost of entering each, and the last junction. Silence returns to its own."""
    nodes, costs, start = [], [], 0
    for t, token in enumerate(tokens):
        nodes.append(Node(start, start, silence))
        costs.append(token.pause_cost if t else 0.0)
        inner, end = start, start + 1 + sum(len(variant) - 1 for variant in token.variants)
        for v, variant in enumerate(token.variants):
            junctions = [start, *range(inner + 1, inner + len(variant)), end]
            nodes += [
                Node(junctions[i], junctions[i + 1], p, t, v, i) for i, p in enumerate(variant)
            ]
            costs += [0.0] * len(variant)
            inner += len(variant) - 1
        start = end
    return [*nodes, Node(start, start, silence)], [*costs, 0.0], start


@kernel
def _search(
    scores: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    costs: np.ndarray,
    end: int,
    arc_sources: np.ndarray,
    arc_targets: np.ndarray,
    weights: np.ndarray,
    pdfs: np.ndarray,
    band: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi's. Gives each frame's node and arc; `weights` and `pdfs` are [node, arc]."""
    frames, nodes, states, never = len(scores), len(sources), arc_targets[-1], -1e30
    width = min(band, nodes)
    lows = np.zeros(frames + 1, np.int64)
    arc_into = np.zeros((frames, width, states + 1), np.uint8)
    flags = np.zeros((frames, width), np.uint8)  # 1: just entered. 2: its junction's best
    inside, after = np.full((nodes, states + 1), never), np.empty(states + 1)
    junctions, winners = np.full(end + 1, never), np.zeros(end + 1, np.int64)
    junctions[0] = 0
    for t in range(frames):
        low, best, likeliest = lows[t], never, 0
        for n in range(low, low + width):
            if junctions[sources[n]] - costs[n] > inside[n, 0]:
                inside[n, 0], flags[t, n - low] = junctions[sources[n]] - costs[n], 1
            after[:] = never
            for a in range(len(arc_sources)):
                score = inside[n, arc_sources[a]] + weights[n, a] + scores[t, pdfs[n, a]]
                if score > after[arc_targets[a]]:
                    after[arc_targets[a]], arc_into[t, n - low, arc_targets[a]] = score, a
            for state in range(states + 1):
                inside[n, state] = after[state]
                if after[state] > best:
                    best, likeliest = after[state], n
        for n in range(low, low + width):
            junctions[sources[n]] = junctions[targets[n]] = never
        for n in range(low, low + width):
            if inside[n, states] >= junctions[targets[n]]:
                junctions[targets[n]], winners[targets[n]] = inside[n, states], n
        for n in range(low, low + width):
            flags[t, n - low] += 2 * (winners[targets[n]] == n)
        lows[t + 1] = max(low, min(likeliest - width // 2, nodes - width))

    length = frames if junctions[end] > never / 2 else 0
    path, arcs = np.empty(length, np.int64), np.empty(length, np.int64)
    junction, n, state = end, 0, states
    for t in range(length - 1, -1, -1):
        low = lows[t]
        if state == states:
            n = low
            while targets[n] != junction or flags[t, n - low] < 2:
                n += 1
        path[t], arcs[t] = n, arc_into[t, n - low, state]
        state = arc_sources[arcs[t]]
        if state == 0 and flags[t, n - low] % 2:
            junction, state = sources[n], states
    return path, arcs
