"""Whether the recording channel alone gives the languages away.

If each language has its own microphone, room or telephone line, cross-validation rewards a model
for learning that. A linear classifier on the background and long-term spectra shows when it could.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

RATE = 8000
FRAME, SHIFT = 256, 800  # samples: a tenth as many frames as MFCCs take
MOST_FRAMES = 512  # beyond this the shift doubles, so memory is bounded
QUIETEST = 0.15  # of the frames: the background
FLOOR = 1e-10  # of a band's power, below the noise of 16-bit samples
WINDOW = np.hanning(FRAME).astype(np.float32)
# Each band's first bin. They are narrow at both ends, where microphones and lines cut off.
EDGES = np.array([0, 2, 4, 6, 8, 11, 15, 20, 26, 33, 42, 53, 66, 81, 96, 108, 116, 123])
DIMENSION = 2 * len(EDGES)
SHRINKAGE = 0.01  # of the covariance, towards a sphere
NAMED = 5  # languages, in a sentence
TELLING = 0.9  # the accuracy on pairs of languages that sound corpora seldom reach


class ChannelCheck(NamedTuple):
    accuracy: float  # from 0 to 1, with every language weighing the same
    chance: float
    separation: dict[str, float]  # the accuracy with which each is told from most of the others

    @property
    def suspects(self) -> list[str]:
        """The languages that seem to have a channel of their own."""
        return [language for language, value in self.separation.items() if value >= TELLING]

    @property
    def sentence(self) -> str:
        """For the headline."""
        measured = (
            f"The background and long-term spectrum alone give an accuracy of {self.accuracy:.0%}, "
            f"where chance is {self.chance:.0%}"
        )
        if not self.suspects:
            return f"{measured}."
        names = ", ".join(self.suspects[:NAMED])
        if len(self.suspects) > NAMED:
            names += f" and {len(self.suspects) - NAMED} more"
        return (
            f"{measured}, and set {names} apart. The model may have learnt the channel "
            "(microphone, room or line), so other recordings may score far worse. "
            "Record each language in several conditions."
        )


class ChannelMeter:
    """Takes one utterance's blocks at 8 kHz, with its pauses. How they are cut does not matter."""

    def __init__(self) -> None:
        self._frames = np.empty((0, FRAME), np.float32)
        self._rest = np.empty(0, np.float32)  # the last samples, in which a frame may have begun
        self._seen, self._shift = 0, SHIFT

    def watch(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """The same blocks, measured as they pass."""
        for block in blocks:
            self.add(block)
            yield block

    def add(self, block: np.ndarray) -> None:
        samples = np.concatenate([self._rest, block], dtype=np.float32)
        offset, self._seen = self._seen - len(self._rest), self._seen + len(block)
        while self._seen - FRAME >= MOST_FRAMES * self._shift:
            self._frames, self._shift = self._frames[::2], 2 * self._shift
        start = len(self._frames) * self._shift - offset
        starts = samples[start : max(len(samples) - FRAME + 1, 0) : self._shift]
        frames = as_strided(starts, (len(starts), FRAME), (starts.strides[0], samples.itemsize))
        self._frames, self._rest = np.vstack([self._frames, frames]), samples[-FRAME:].copy()

    def vector(self) -> np.ndarray:
        """[DIMENSION] in decibels: the background's spectrum, then the long-term spectrum."""
        frames = self._frames if len(self._frames) else np.zeros((1, FRAME))
        spectra = np.abs(np.fft.rfft(frames * WINDOW)) ** 2
        bands = np.add.reduceat(spectra, EDGES, axis=1) + FLOOR
        decibels = 10 * np.log10(bands)
        order = np.argsort(decibels.mean(axis=1))
        background = decibels[order[: 1 + int(QUIETEST * len(order))]].mean(axis=0)
        return np.concatenate([background, 10 * np.log10(bands.mean(axis=0))]).astype(np.float32)


def check_channel(
    vectors: Sequence[np.ndarray] | np.ndarray, languages: Sequence[str], folds: Sequence[str]
) -> ChannelCheck:
    """Cross-validate on the meter's vectors, one an utterance, of two languages or more.

    Overall accuracy would hide one odd language among many, or two groups of them. So a language
    is suspect if it is told from more than half of the others, a pair at a time.
    """
    names, labels = np.unique(languages, return_inverse=True)
    scores = _cross_validated(np.asarray(vectors, float), labels, np.asarray(folds))
    own_scores = [scores[labels == i] for i in range(len(names))]
    recalls = [np.mean(own.argmax(axis=1) == i) for i, own in enumerate(own_scores)]
    wins = np.array([(own[:, [i]] > own).mean(axis=0) for i, own in enumerate(own_scores)])
    pairs = np.sort((wins + wins.T) / 2, axis=1)[:, 1:]  # the 0 is a language against itself
    medians = pairs[:, (pairs.shape[1] - 1) // 2]
    separation = dict(zip(names.tolist(), medians.tolist(), strict=True))
    return ChannelCheck(float(np.mean(recalls)), 1 / len(names), separation)


def _cross_validated(vectors: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """[utterance, language]: LDA's scores with equal priors, trained on the other folds."""
    scores = np.full((len(labels), labels.max() + 1), -np.inf)
    for fold in np.unique(folds):
        tested = folds == fold
        training = vectors[~tested]
        known, own = np.unique(labels[~tested], return_inverse=True)
        if not len(known):
            continue
        means = np.array([training[own == i].mean(axis=0) for i in range(len(known))])
        residuals = training - means[own]
        covariance = residuals.T @ residuals / len(residuals)
        sphere = (np.trace(covariance) / len(covariance) + 1e-6) * np.eye(len(covariance))
        weights = np.linalg.solve((1 - SHRINKAGE) * covariance + SHRINKAGE * sphere, means.T)
        scores[np.ix_(tested, known)] = vectors[tested] @ weights - (means * weights.T).sum(1) / 2
    return scores
