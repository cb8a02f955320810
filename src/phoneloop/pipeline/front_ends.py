"""What the scorers and embedders of one pipeline are built on. They all take the same speech."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phoneloop.acoustic import folder
from phoneloop.encoders.spectrogram import RATE
from phoneloop.encoders.taps import Taps
from phoneloop.encoders.weights import Weights
from phoneloop.errors import PhoneloopError
from phoneloop.features.settings import Features
from phoneloop.files import digest, file_digest
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.gmm import GmmScorer
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.mfcc import Mfcc
from phoneloop.pipeline.projection import Projected
from phoneloop.pipeline.speech import Speech, Waveform
from phoneloop.pipeline.stage import FrontEnd


@dataclass(frozen=True)
class FrontEnds:
    speech: Speech = Speech()
    features: Features = Features()
    weights: Weights | None = None  # of the encoder
    taps: Taps = Taps()  # all that is wanted of it
    device: str = "cpu"
    languages: tuple[str, ...] = ()  # of the training speech, sorted

    def waveform(self, rate: int) -> Waveform:
        return Waveform(self.speech, rate)

    @property
    def mfcc(self) -> Mfcc:
        return Mfcc(self.waveform(self.features.sample_rate), self.features.normalization)

    @property
    def encoder(self) -> Encoder:
        if not (weights := self.weights):
            raise PhoneloopError("A system or a recognizer needs an encoder. Give `encoder`.")
        self.taps.check(weights)
        waveform = self.waveform(RATE)
        return Encoder(
            waveform, weights.digest, self.taps, weights.name, weights.revision, self.device
        )

    def gmm(self, path: Path, name: str) -> GmmScorer:
        """The recognizer in a folder, on the features that it was trained on."""
        files = folder.files_of(path)
        content = digest([(file.name, file_digest(file)) for file in files])
        learnt = Learnt(f"recognizers/{name}", content, str(path), tuple(f.name for f in files))
        described = folder.read_description(path).get("front_end")  # a stranger's has none
        return GmmScorer(self._described(described, path) if described else self.mfcc, (learnt,))

    def _described(self, front_end: Mapping[str, Any], path: Path) -> FrontEnd:
        if front_end["kind"] == "mfcc":
            return Mfcc(self.waveform(front_end["sample_rate"]), front_end["normalization"])
        if not self.weights or self.weights.digest != front_end["encoder"]:
            raise PhoneloopError(
                f"{path} takes the frames of an encoder with the weights {front_end['encoder']}. "
                "Give the encoder that it was trained with."
            )
        content = file_digest(path / folder.PROJECTION)[:16]
        axes = Learnt(f"projections/{content}.npy", content, str(path / folder.PROJECTION))
        return Projected(self.encoder, axes, front_end["normalization"])
