"""A pretrained encoder, which runs once for all its users."""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from phoneloop.encoders.encoder import Encoded, load_encoder
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import Weights, find_weights
from phoneloop.pipeline.speech import Clip, Waveform
from phoneloop.pipeline.stage import Batch, Stage
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.store import Record

_loading = threading.Lock()


@dataclass(frozen=True)
class Encoder(Stage[Encoded]):
    waveform: Waveform
    digest: str  # of the weights
    taps: Taps
    source: str = field(compare=False)  # their name on Hugging Face, or their folder
    revision: str | None = field(compare=False)
    device: str = "cpu"

    rule = "encode"

    @property
    def name(self) -> str:
        return f"encoder {self.waveform.name}"

    @functools.cached_property
    def weights(self) -> Weights:
        return find_weights(self.source, self.revision, self.digest)

    def load(self) -> Callable[[Sequence[np.ndarray]], list[Encoded]]:
        with _loading:  # threads that start together would each load it
            return load_encoder(self.weights, self.taps, self.device)

    def apply(self, batch: Batch) -> Iterator[Encoded]:
        for encoded in self.load()(list(map(self._without_silence, batch[self.waveform]))):
            yield encoded._replace(frames=encoded.frames.astype(np.float16))

    def pack(self, value: Encoded) -> Record:
        return value._asdict()

    def unpack(self, record: Record) -> Encoded:
        return Encoded(*(record[name] for name in Encoded._fields))

    def _without_silence(self, clip: Clip) -> np.ndarray:
        shift = self.waveform.rate // FRAMES_A_SECOND
        whole = clip.samples[: len(clip.samples) // shift * shift]
        return whole.reshape(-1, shift)[clip.kept].ravel()
