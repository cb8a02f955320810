"""The best path through a trellis."""

from typing import NamedTuple

import numpy as np

from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.decoding.backward import backward
from phoneloop.decoding.trellis import Trellis
from phoneloop.kernels import kernel


class BestPath(NamedTuple):
    """For each frame, the arc and the phone that take it. It indexes a loop's tables."""

    arcs: np.ndarray
    phones: np.ndarray

    def segments(self, loop: PhoneLoop) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each phone on the path, its first frame and its last frame."""
        last = np.flatnonzero(loop.targets[self.arcs] == loop.states)
        return self.phones[last], np.append(0, last[:-1] + 1), last


def best_path(trellis: Trellis) -> BestPath:
    loop = trellis.loop
    return BestPath(*_follow(*backward(trellis, best=True), loop.sources, loop.targets))


@kernel
def _follow(
    starts: np.ndarray, steps: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    frames, arcs, _ = steps.shape
    path_arcs, path_phones = np.empty(frames, np.uint8), np.empty(frames, np.int16)
    state, phone = targets[-1], 0
    for t in range(frames):
        if state == targets[-1]:
            state, phone = 0, starts[t].argmax()
        arc, best = 0, 0.0
        for a in range(arcs):
            if sources[a] == state and steps[t, a, phone] > best:
                arc, best = a, steps[t, a, phone]
        path_arcs[t], path_phones[t], state = arc, phone, targets[arc]
    return path_arcs, path_phones
