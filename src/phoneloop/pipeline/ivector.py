"""The acoustic baseline: shifted delta cepstra, and their i-vector."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phoneloop.acoustic.ivector import Extractor
from phoneloop.features.sdc import shifted_deltas
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.speech import Waveform
from phoneloop.pipeline.stage import Batch, Embedder, FrontEnd


@dataclass(frozen=True)
class Sdc(FrontEnd):
    """56 features, equalized within each segment."""

    waveform: Waveform

    @property
    def name(self) -> str:
        return f"sdc {self.waveform.name}"

    def apply(self, batch: Batch) -> Iterator[np.ndarray]:
        # They load Numba, which the many jobs of training do without.
        from phoneloop.features.mfcc import mfcc
        from phoneloop.features.normalization import equalize

        for samples, kept, _ in batch[self.waveform]:
            yield equalize(shifted_deltas(mfcc(samples, self.waveform.rate))[kept])


@dataclass(frozen=True)
class IVector(Embedder):
    features: Sdc
    ubm: Learnt
    extractor: Learnt

    family = "sdc"

    @property
    def duration_shrinkage(self) -> float:
        return 1.2

    @functools.cached_property
    def _loaded(self) -> Extractor:
        return Extractor.load(Path(self.ubm.location), Path(self.extractor.location))

    def apply(self, batch: Batch) -> Iterator[np.ndarray]:
        return map(self._loaded.ivector, batch[self.features])
