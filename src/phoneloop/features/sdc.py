"""Shifted delta cepstra 7-1-3-7, as Kaldi's `add-deltas-sdc` gives them."""

import numpy as np

CEPSTRA, BLOCKS, SHIFT = 7, 7, 3


def shifted_deltas(static: np.ndarray) -> np.ndarray:
    """[frame, 56]: the first cepstra, and their deltas at this frame and at six later ones."""
    static = static[:, :CEPSTRA]
    frames = np.arange(len(static))[:, None] + SHIFT * np.arange(BLOCKS)
    after, before = (static.take(frames + step, axis=0, mode="clip") for step in (1, -1))
    return np.hstack([static, (after - before).reshape(len(static), -1) / 2])
