"""From the scores of a recording's chunks of speech to its turns: a hidden Markov model.

Between two chunks the language either goes on or is drawn afresh from the priors, and the longer
the pause, the likelier the draw. The priors are learnt from the recording itself.
"""

from typing import NamedTuple

import numpy as np

# Chosen on joined recordings of commonvoice-extra.
FULL_WEIGHT = 0.9  # seconds: back ends never see shorter speech, and are too sure of it
DRAW_LOG_ODDS, PER_SECOND, LIKELIEST_DRAW = -3.0, 5.0, 0.9  # with no pause, and with one
CONCENTRATION = 8.0  # the turns that the given priors are worth
OFFSET_CHUNKS = 20  # the chunks that an offset of 0 is worth
ROUNDS = 3


class Smoothed(NamedTuple):
    posteriors: np.ndarray  # [chunk, class]
    draws: np.ndarray  # [class]: how often it is expected to have been drawn


def forward_backward(likelihoods: np.ndarray, draw: np.ndarray, priors: np.ndarray) -> Smoothed:
    """`draw` [chunk - 1] is the probability of a fresh draw after each chunk."""
    draw = np.append(1.0, draw)
    expected, posteriors = np.empty_like(likelihoods), np.empty_like(likelihoods)
    last = priors
    for t, likelihood in enumerate(likelihoods):
        expected[t] = (1 - draw[t]) * last + draw[t] * priors
        last = posteriors[t] = expected[t] * likelihood / (expected[t] @ likelihood)
    for t in range(len(likelihoods) - 1, 0, -1):
        ratios = posteriors[t] / expected[t]
        posteriors[t - 1] *= (1 - draw[t]) * ratios + draw[t] * (priors @ ratios)
    return Smoothed(posteriors, priors * (draw @ (posteriors / expected)))


def smooth(log_likelihoods: np.ndarray, times: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Posteriors [chunk, class]. `times` is [chunk, (start, end)] in seconds."""
    weights = np.clip(np.diff(times) / FULL_WEIGHT, 0, 1)
    scores, pauses = weights * log_likelihoods, times[1:, 0] - times[:-1, 1]
    draw = LIKELIEST_DRAW / (1 + np.exp(-DRAW_LOG_ODDS - PER_SECOND * pauses))
    adapted, learnt = scores, priors
    for _ in range(ROUNDS):
        likelihoods = np.exp(adapted - adapted.max(axis=1, keepdims=True))
        posteriors, draws = forward_backward(likelihoods, draw, learnt)
        learnt = CONCENTRATION * priors + np.maximum(draws - 1, 0)  # no turn vouches for itself
        learnt /= learnt.sum()
        adapted = scores - _offsets(scores, posteriors.argmax(axis=1))
    return posteriors


def _offsets(scores: np.ndarray, best: np.ndarray) -> np.ndarray:
    """[class]: how much the recording's room and microphone favour it where it is not spoken."""
    is_other = best[:, None] != np.arange(scores.shape[1])
    centred = scores - np.mean(scores, axis=1, where=is_other, keepdims=True)
    return np.sum(centred, axis=0, where=is_other) / (is_other.sum(axis=0) + OFFSET_CHUNKS)


def without_short_turns(posteriors: np.ndarray, seconds: np.ndarray, shortest: float) -> np.ndarray:
    """Each chunk's class. From the shortest up, a turn joins the neighbour that suits it better."""
    best, reached = posteriors.argmax(axis=1), np.append(0, np.cumsum(seconds))
    while len(edges := runs(best)) > 2 and (lengths := np.diff(reached[edges])).min() < shortest:
        first, last = edges[lengths.argmin() :][:2]
        neighbours = [best[i] for i in (first - 1, last) if 0 <= i < len(best)]
        best[first:last] = max(neighbours, key=lambda k: posteriors[first:last, k].sum())
    return best


def runs(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts, and where the last ends."""
    return np.r_[0, np.flatnonzero(np.diff(values)) + 1, len(values)]
