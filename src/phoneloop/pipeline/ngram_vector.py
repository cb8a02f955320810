"""The vector space model: n-gram counts as a point (Leung et al., Eq. 1 and Section 2.2)."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from phoneloop.acoustic.folder import SILENCE
from phoneloop.ngrams.counts import order_starts, spell
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.stage import Batch, Embedder


@dataclass(frozen=True)
class NgramVector(Embedder):
    """Each order's relative frequencies, raised to a power."""

    decode: Decode
    power: float

    rule = ""  # the counts are smaller, and are stored
    exact_up_to = 2048  # they are long

    @property
    def duration_shrinkage(self) -> float:
        return 1.2

    @functools.cached_property
    def starts(self) -> np.ndarray:
        return order_starts(len(self.decode.scorer.loop.phones), self.decode.decoder.order)

    def apply(self, batch: Batch) -> Iterator[np.ndarray]:
        for decoded in batch[self.decode]:
            assert decoded.counts
            ngrams, values = decoded.counts.ngrams, decoded.counts.values.astype(np.float32)
            for order in np.split(values, np.searchsorted(ngrams, self.starts[1:-1])):
                order /= order.sum() or 1
            vector = np.zeros(self.starts[-1], np.float32)
            vector[ngrams] = values**self.power
            yield vector

    def label(self, dimension: int) -> str:
        """Nothing for an n-gram with a silence, which tells of pauses and not of sounds."""
        phones = spell(dimension, self.decode.scorer.loop.phones)
        has_silence = any(phone.partition("@")[0].lower() == SILENCE for phone in phones)
        return "" if has_silence else " ".join(phones)
