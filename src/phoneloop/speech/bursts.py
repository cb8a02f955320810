"""Breaths, clicks and faint onsets beside speech, which the energy rule keeps too.

Keeping them gives a clean clip much the same frames under either detector, so a model that was
trained with one answers alike with the other.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from phoneloop.speech.energy import levels, threshold

REACH = 200  # frames to each side of speech
LONGEST_BURST = 50  # frames
PIECE, PIECES_A_SHIFT, PIECES_A_WINDOW = 40, 2, 5  # a piece is 5 ms of samples at 8 kHz


class Meter:
    """The energy rule's frame energies of a stream that passes through, with no need of Numba."""

    def __init__(self) -> None:
        self._moments = [np.empty((2, 0), np.float32)]  # each piece's sum and sum of squares

    def measured(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        rest, ones = np.empty(0, np.float32), np.ones(PIECE, np.float32)
        for block in blocks:
            samples = np.concatenate([rest, block]) if len(rest) else block
            whole = len(samples) // PIECE * PIECE
            pieces, rest = samples[:whole].reshape(-1, PIECE), samples[whole:]
            self._moments.append(np.array([pieces @ ones, np.einsum("ij,ij->i", pieces, pieces)]))
            yield block

    def energies(self) -> np.ndarray:
        """Of each frame, less its mean."""
        moments = np.concatenate(self._moments, axis=1)
        starts = max(0, moments.shape[1] - PIECES_A_WINDOW + 1)
        total, squares = np.sum(
            [moments[:, i : i + starts : PIECES_A_SHIFT] for i in range(PIECES_A_WINDOW)], axis=0
        )
        return np.maximum(squares - total**2 / (PIECE * PIECES_A_WINDOW), 0)


def runs_of(chosen: np.ndarray) -> np.ndarray:
    """[run, (start, end)] of the true values."""
    padded = np.concatenate([[False], chosen, [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def bursts_near(speech: np.ndarray, energies: np.ndarray) -> np.ndarray:
    """Short runs of frames beside the runs `speech`, above the background and below the speech."""
    found: list[tuple[int, int]] = []
    passages: list[list[list[int]]] = []
    for run in speech.tolist():
        if not passages or run[0] - passages[-1][-1][1] > 2 * REACH:
            passages.append([])
        passages[-1].append(run)
    for passage in passages if len(energies) else []:
        found += _bursts_of(passage, energies)
    return np.array(found, int).reshape(-1, 2)


def _bursts_of(passage: list[list[int]], energies: np.ndarray) -> list[tuple[int, int]]:
    first, last = passage[0][0], passage[-1][1]
    offset = max(0, first - 2 * REACH)
    log_energy = np.log(energies[offset : last + 2 * REACH] + 1e-20)
    first, last = first - offset, last - offset
    start, end = max(0, first - REACH), last + REACH
    loud = log_energy > threshold(*levels(log_energy[start:end]))
    # A sound that goes on beyond the reach, such as a clock, is not the speaker's.
    if loud[:start].any():
        loud[:first] = False
    if loud[end:].any():
        loud[last:] = False
    for a, b in passage:
        loud[a - offset : b - offset] = False
    peak = log_energy[first:last].max(initial=-np.inf)
    return [
        (a + offset, b + offset)
        for a, b in runs_of(loud).tolist()
        if b - a <= LONGEST_BURST and log_energy[a:b].max() <= peak
    ]
