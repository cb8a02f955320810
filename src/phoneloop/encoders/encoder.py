"""Speech of any length through a pretrained encoder."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from phoneloop.encoders.passes import Activations, Runtime
from phoneloop.encoders.spectrogram import RATE
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import Weights
from phoneloop.startup import require_extra


class Encoded(NamedTuple):
    """What the taps did not ask for is empty."""

    pooled: np.ndarray  # [layer * unit]: see `pool`
    detector: np.ndarray  # [language]: the logits of Whisper's own languages, less their mean
    frames: np.ndarray  # [layer, frame, dimension]: 50 frames a second


@dataclass(frozen=True, eq=False)
class Encoder:
    """Safe to call from several threads, and after a fork. On a CPU, a call uses one core."""

    weights: Weights
    taps: Taps
    runtime: Runtime

    def __call__(self, speech: Sequence[np.ndarray]) -> list[Encoded]:
        """Each array of samples, at 16 kHz and from -1 to 1, is encoded as if it were alone."""
        longest = self.taps.seconds * RATE
        parts = [np.array_split(one, max(1, math.ceil(len(one) / longest))) for one in speech]
        passes = iter(self.runtime([part for own in parts for part in own]))
        return [self._join(list(islice(passes, len(own)))) for own in parts]

    def _join(self, passes: list[Activations]) -> Encoded:
        pooled = detector = np.empty(0, np.float32)
        frames = np.empty((0, 0, self.weights.width), np.float32)
        if self.taps.pooled:
            pooled = pool(np.sum([one.sums for one in passes], axis=0))
        if self.taps.detector:
            logits = np.mean([one.logits for one in passes], axis=0)
            detector = logits[: self.taps.languages or self.weights.languages]
            detector -= detector.mean()
        if self.taps.frames:
            frames = np.concatenate([one.frames for one in passes], axis=1)
        return Encoded(pooled, detector, frames)


def pool(sums: np.ndarray) -> np.ndarray:
    """Feed-forward activations, summed over time, L1-normalized in each layer and square-rooted."""
    return np.sqrt(sums / sums.sum(axis=1, keepdims=True)).ravel()


def check_runtime(weights: Weights, device: str = "cpu") -> None:
    """For use before any work starts. It imports nothing."""
    if weights.needs_torch(device):
        what = weights.name if device == "cpu" else f"--device {device}"
        require_extra(what, "torch", "transformers")


@functools.lru_cache(maxsize=4)
def load_encoder(weights: Weights, taps: Taps, device: str = "cpu") -> Encoder:
    """Whisper on a CPU runs on ONNX Runtime in 8 bits, and all else on PyTorch in float32."""
    taps.check(weights)
    check_runtime(weights, device)
    if weights.needs_torch(device):
        from phoneloop.encoders.torch_runtime import torch_runtime

        return Encoder(weights, taps, torch_runtime(weights, taps, device))
    from phoneloop.encoders.onnx_runtime import OnnxWhisper

    return Encoder(weights, taps, OnnxWhisper(weights, taps))
