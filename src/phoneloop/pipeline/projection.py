"""An encoder's frames as the front end of a Kaldi recognizer."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from phoneloop.features.projection import project
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.stage import Batch, FrontEnd


@dataclass(frozen=True)
class Projected(FrontEnd):
    """A late layer's 39 principal components, at 100 frames a second."""

    encoder: Encoder
    axes: Learnt
    normalization: str

    @property
    def name(self) -> str:
        return f"projected {self.encoder.waveform.name}"

    @functools.cached_property
    def _axes(self) -> np.ndarray:
        return np.load(self.axes.location)

    def apply(self, batch: Batch) -> Iterator[np.ndarray]:
        for segment, encoded in zip(batch.segments, batch[self.encoder], strict=True):
            yield project(encoded.frames[0], len(segment.frames), self._axes, self.normalization)

    def describe(self) -> dict[str, Any]:
        own = {"kind": "encoder", "normalization": self.normalization}
        return own | self.encoder.waveform.describe() | {"encoder": self.encoder.digest}
