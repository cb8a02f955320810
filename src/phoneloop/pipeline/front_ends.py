"""What the scorers and embedders of one pipeline are built on. They all take the same speech."""

from collections.abc import Mapping, Sequence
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
from phoneloop.pipeline.network import Bottleneck, NetworkScorer, Neural, Tandem
from phoneloop.pipeline.network_inputs import NetworkInputs
from phoneloop.pipeline.projection import Projected
from phoneloop.pipeline.speech import Speech, Waveform
from phoneloop.pipeline.stage import FrameScorer, FrontEnd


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

    def network_inputs(self, layers: Sequence[int], encoder: Encoder) -> NetworkInputs:
        return NetworkInputs(encoder, tuple(layers), Mfcc(self.waveform(RATE), "centre"))

    def encoder_for(self, network: Mapping[str, Any], layers: Sequence[int] = ()) -> Encoder:
        """The pipeline's own if it gives what a described network takes, and these layers too."""
        taps = Taps(frames=tuple(sorted({*network["layers"], *layers})), **network["passes"])
        source, revision = network["source"], network["revision"]
        if self.weights and self.weights.digest == network["encoder"]:
            if self.taps.passes == taps.passes and {*taps.frames} <= {*self.taps.frames}:
                return self.encoder
            source, revision = self.weights.name, self.weights.revision
        return Encoder(self.waveform(RATE), network["encoder"], taps, source, revision, self.device)

    def scorer(self, path: Path, name: str) -> FrameScorer:
        """The recognizer in a folder: its network if it has one, and else its GMM."""
        return with_network(self.gmm(path, name), folder.read_description(path).get("outputs", ""))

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
        if front_end["kind"] == "network":
            given = self.network_inputs(front_end["layers"], self.encoder_for(front_end))
            return Tandem(Bottleneck(given, _learnt(path / folder.NETWORK, "networks")))
        if not self.weights or self.weights.digest != front_end["encoder"]:
            raise PhoneloopError(
                f"{path} takes the frames of an encoder with the weights {front_end['encoder']}. "
                "Give the encoder that it was trained with."
            )
        axes = _learnt(path / folder.PROJECTION, "projections")
        return Projected(self.encoder, axes, front_end["normalization"])


def with_network(gmm: GmmScorer, label: str) -> FrameScorer:
    """`label` names the recognizer's outputs in the network whose bottleneck its GMM takes."""
    if not isinstance(gmm.front_end, Tandem):
        return gmm
    return Neural(NetworkScorer(gmm.front_end.bottleneck, label, gmm.name), gmm)


def _learnt(path: Path, kind: str) -> Learnt:
    content = file_digest(path)[:16]
    return Learnt(f"{kind}/{content}{path.suffix}", content, str(path))
