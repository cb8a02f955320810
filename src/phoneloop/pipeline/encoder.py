"""A pretrained encoder, which runs once for all its users, and its two embedders."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from phoneloop.encoders.encoder import Encoded, load_encoder
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import Weights, find_weights
from phoneloop.pipeline.speech import Clip, Waveform
from phoneloop.pipeline.stage import Batch, Embedder, Stage
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.store import Record

if TYPE_CHECKING:
    from phoneloop.pipeline.front_ends import FrontEnds


@dataclass(frozen=True)
class Encoder(Stage[Encoded]):
    waveform: Waveform
    digest: str  # of the weights
    taps: Taps
    source: str = field(compare=False)  # their name on Hugging Face, or their folder
    revision: str | None = field(compare=False)

    rule = "encode"

    @property
    def name(self) -> str:
        return f"encoder {self.waveform.name}"

    @functools.cached_property
    def weights(self) -> Weights:
        return find_weights(self.source, self.revision, self.digest)

    def apply(self, batch: Batch) -> Iterator[Encoded]:
        encode = load_encoder(self.weights, self.taps)
        for encoded in encode(list(map(self._without_silence, batch[self.waveform]))):
            yield encoded._replace(frames=encoded.frames.astype(np.float16))

    def pack(self, value: Encoded) -> Record:
        return value._asdict()

    def unpack(self, record: Record) -> Encoded:
        return Encoded(*(record[name] for name in Encoded._fields))

    def _without_silence(self, clip: Clip) -> np.ndarray:
        shift = self.waveform.rate // FRAMES_A_SECOND
        whole = clip.samples[: len(clip.samples) // shift * shift]
        return whole.reshape(-1, shift)[clip.kept].ravel()


@dataclass(frozen=True)
class Pooled(Embedder):
    """Feed-forward activations, summed over time, L1-normalized in each layer and square-rooted."""

    encoder: Encoder

    rule, family = "", "encoder"
    augmentation = ("pieces+slow+channel+noise", "pieces+fast+reverb+channel")

    @classmethod
    def configure(cls, front_ends: "FrontEnds") -> Self:
        return cls(front_ends.encoder)

    def apply(self, batch: Batch) -> list[np.ndarray]:
        return [encoded.pooled for encoded in batch[self.encoder]]


@dataclass(frozen=True)
class Detector(Pooled):
    """Whisper's own scores for its languages."""

    def apply(self, batch: Batch) -> list[np.ndarray]:
        return [encoded.detector for encoded in batch[self.encoder]]
