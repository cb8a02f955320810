"""An encoder's embeddings."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.stage import Batch, Embedder

if TYPE_CHECKING:
    from phoneloop.pipeline.front_ends import FrontEnds


@dataclass(frozen=True)
class Pooled(Embedder):
    """Feed-forward activations, summed over time, L1-normalized in each layer and square-rooted."""

    encoder: Encoder

    rule, family = "", "encoder"

    @classmethod
    def configure(cls, front_ends: "FrontEnds") -> Self:
        return cls(front_ends.encoder)

    @property
    def duration_shrinkage(self) -> float:
        return 0.0 if self.encoder.taps.is_full else 0.7

    @property
    def augmentation(self) -> tuple[str, ...]:
        if self.encoder.taps.is_full:
            return "pieces+slow+channel+noise", "pieces+fast+reverb+channel"
        # Harsh enough to mask the microphone that a language was recorded with. Phrases are as
        # short as a timeline's chunks.
        return "pieces+fast+room+noise+telephone", "phrases+slow+room+channel+noise"

    def apply(self, batch: Batch) -> list[np.ndarray]:
        return [encoded.pooled for encoded in batch[self.encoder]]


@dataclass(frozen=True)
class Detector(Pooled):
    """Whisper's own scores for its languages, which need not be the run's."""

    def apply(self, batch: Batch) -> list[np.ndarray]:
        return [encoded.detector for encoded in batch[self.encoder]]
