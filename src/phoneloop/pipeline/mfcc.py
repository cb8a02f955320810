"""The front end of both papers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from phoneloop.features.mfcc import add_deltas, mfcc
from phoneloop.features.normalization import NORMALIZATIONS
from phoneloop.pipeline.speech import Waveform
from phoneloop.pipeline.stage import Batch, FrontEnd


@dataclass(frozen=True)
class Mfcc(FrontEnd):
    """The 39 features of Leung et al., Section 3, normalized within each segment."""

    waveform: Waveform
    normalization: str

    @property
    def name(self) -> str:
        return f"mfcc {self.waveform.name}"

    def apply(self, batch: Batch) -> Iterator[np.ndarray]:
        for samples, kept, _ in batch[self.waveform]:
            features = add_deltas(mfcc(samples, self.waveform.rate))
            yield NORMALIZATIONS[self.normalization](features[kept])

    def describe(self) -> dict[str, Any]:
        return {"kind": "mfcc", "normalization": self.normalization} | self.waveform.describe()
