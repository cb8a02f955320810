"""What a neural recognizer's network takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from phoneloop.acoustic.network import Inputs
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.mfcc import Mfcc
from phoneloop.pipeline.stage import Batch, Stage


@dataclass(frozen=True)
class NetworkInputs(Stage[Inputs]):
    encoder: Encoder
    layers: tuple[int, ...]  # of those whose frames it gives
    mfcc: Mfcc

    def apply(self, batch: Batch) -> Iterator[Inputs]:
        chosen = [self.encoder.taps.frames.index(layer) for layer in self.layers]
        for encoded, cepstra in zip(batch[self.encoder], batch[self.mfcc], strict=True):
            yield Inputs.of(encoded.frames[chosen], cepstra)

    def describe(self) -> dict[str, Any]:
        encoder = self.encoder
        return {
            "kind": "network",
            **encoder.waveform.describe(),
            "encoder": encoder.digest,
            "source": encoder.source,
            "revision": encoder.revision,
            "layers": self.layers,
            "passes": encoder.taps.passes,
        }
