"""One pass of an encoder: what goes in and what comes out, whichever runtime makes it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from phoneloop.encoders.spectrogram import RATE, log_mel
from phoneloop.encoders.taps import Taps

TAIL = RATE // 4  # samples of silence after the speech
POSITIONS = 1500  # Whisper's frames in 30 s
REACH = 2  # frames after the speech that the window and the convolutions carry it into


class Activations(NamedTuple):
    sums: list[np.ndarray]  # [pooled layer][unit]: rectified activations, summed over the speech
    frames: list[np.ndarray]  # [layer][frame, dimension]
    logits: np.ndarray  # [language]


class Runtime(Protocol):
    def __call__(self, speech: Sequence[np.ndarray]) -> list[Activations]:
        """A pass for each array of samples, which with its tail lasts 30 s at most."""


class WhisperInput(NamedTuple):
    """The layers take the frames of the speech and of its tail, and then the stand-ins."""

    spectrogram: np.ndarray  # [10 ms, bin]
    sources: np.ndarray  # [frame]: its row in the output of the convolutions
    positions: np.ndarray  # [frame]: its place in the 30 s
    log_weights: np.ndarray  # [frame]: added to the attention that it gets
    is_speech: np.ndarray  # [frame]: 1 or 0, its weight in pooling

    @property
    def spoken(self) -> int:
        return int(self.is_speech.sum())


def whisper_input(speech: np.ndarray, bins: int, taps: Taps) -> WhisperInput:
    """Whisper was trained with silence up to 30 s, and its attention rests there.

    A few silent frames stand in for it. Each weighs as much as the stretch of silence around it.
    """
    spectrogram = log_mel(with_tail(speech), bins)
    length = (len(spectrogram) + 1) // 2
    spoken, silent = spoken_frames(speech, length), length - 4  # clear of the speech and the edge
    if taps.spacing == "ends":
        length = spoken + REACH  # the first stand-ins take over the rest of the tail
    places, weights = stand_ins(POSITIONS - length, taps)
    count = len(places)
    return WhisperInput(
        spectrogram,
        sources=np.append(np.arange(length), np.full(count, silent)),
        positions=np.append(np.arange(length), length + places),
        log_weights=np.append(np.zeros(length), np.log(weights)).astype(np.float32),
        is_speech=(np.arange(length + count) < spoken).astype(np.float32),
    )


def stand_ins(missing: int, taps: Taps) -> tuple[np.ndarray, np.ndarray]:
    """Each one's place among the missing frames, and the number of them that it stands for."""
    count = min(taps.stand_ins, missing)
    steps = np.arange(count + 1)
    shares = steps / max(count, 1)
    if taps.spacing == "ends":
        shares = shares**3 / (shares**3 + (1 - shares) ** 3)
    edges = steps + shares * (missing - count)
    return ((edges[:-1] + edges[1:]) / 2).astype(np.int64), np.diff(edges)


def with_tail(speech: np.ndarray) -> np.ndarray:
    return np.concatenate([speech, np.zeros(TAIL)], dtype=np.float32)


def spoken_frames(speech: np.ndarray, frames: int) -> int:
    """How many of the frames of the speech and its tail are the speech's."""
    return max(1, round(frames * len(speech) / (len(speech) + TAIL)))
