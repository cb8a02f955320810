"""Moving the boundaries between phones to where the spectrum changes."""

import numpy as np

REACH = 2  # frames
WEIGHTS = np.array([8] + [1] * 12, np.float32)  # of the energy and the cepstra


def refined(
    cepstra: np.ndarray, first: np.ndarray, last: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Between two phones that touch, each frame goes to the one whose middle it is more like."""
    static, middles = cepstra[:, : len(WEIGHTS)] * WEIGHTS, (first + last) // 2
    centres = static.take(middles[:, None] + [-1, 0, 1], axis=0, mode="clip").mean(axis=1)
    (i,) = np.nonzero(first[1:] == last[:-1] + 1)
    near = first[i + 1, None] + np.arange(-REACH, REACH + 1)  # [boundary, place]
    frames = static.take(near[:, :-1], axis=0, mode="clip")
    before, after = (np.square(frames - centres[j, None]).sum(axis=2) for j in (i, i + 1))
    gains = np.c_[np.zeros(len(i)), np.cumsum(after - before, axis=1)]
    gains[(near <= middles[i, None]) | (near > middles[i + 1, None])] = -np.inf
    first, last = first.copy(), last.copy()
    first[i + 1] = near[np.arange(len(i)), gains.argmax(axis=1)]
    last[i] = first[i + 1] - 1
    return first, last
