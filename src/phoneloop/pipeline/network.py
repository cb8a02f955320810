"""A neural recognizer: a network on an encoder's frames, and a GMM-HMM on its bottleneck."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phoneloop.acoustic.folder import SILENCE
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.acoustic.network import Network, Outputs, load_network
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.acoustic.regrouping import mixed, state_mixtures
from phoneloop.pipeline.gmm import GmmScorer
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.network_inputs import NetworkInputs
from phoneloop.pipeline.stage import Batch, FrameScorer, FrontEnd, Scores, Stage


@dataclass(frozen=True)
class Bottleneck(Stage[np.ndarray]):
    """The network's last hidden layer [frame, unit], from which all its scores follow."""

    given: NetworkInputs
    weights: Learnt

    rule = "bottleneck"

    @property
    def name(self) -> str:
        return f"bottleneck {self.given.encoder.waveform.name}"

    @property
    def network(self) -> Network:
        return load_network(self.weights.location, self.weights.content)

    def apply(self, batch: Batch) -> Iterator[np.ndarray]:
        return map(self.network.bottleneck, self.given.apply(batch))


@dataclass(frozen=True)
class Tandem(FrontEnd):
    """The bottleneck's 39 linear discriminants, as the features of a GMM."""

    bottleneck: Bottleneck

    rule = ""

    def apply(self, batch: Batch) -> Iterator[np.ndarray]:
        return map(self.of, batch[self.bottleneck])

    def of(self, bottleneck: np.ndarray) -> np.ndarray:
        return bottleneck @ self.bottleneck.network.discriminants

    def describe(self) -> dict[str, Any]:
        return self.bottleneck.given.describe()


@dataclass(frozen=True)
class NetworkScorer(FrameScorer):
    """The hybrid model: each state's posterior over its prior, raised to a power."""

    bottleneck: Bottleneck
    label: str  # of its outputs in the network
    alias: str
    sharpness: float = 10.0  # it undoes the decoder's acoustic scale, which suits GMMs
    prior_weight: float = 0.25

    @property
    def name(self) -> str:
        return self.alias

    @property
    def outputs(self) -> Outputs:
        return self.bottleneck.network.outputs[self.label]

    @functools.cached_property
    def loop(self) -> PhoneLoop:
        return PhoneLoop.left_to_right(self.outputs.phones.tolist())

    def apply(self, batch: Batch) -> Iterator[Scores]:
        for bottleneck in batch[self.bottleneck]:
            own, priors = self.outputs.log_posteriors(bottleneck), self.outputs.log_priors
            yield hybrid(own, priors, self.sharpness, self.prior_weight)


@dataclass(frozen=True)
class Regrouped(FrameScorer):
    """Another phone set, whose states each have the sum of some of the network's posteriors."""

    network: NetworkScorer

    @property
    def name(self) -> str:
        return self.network.name

    @property
    def powers(self) -> tuple[float, float]:
        return self.network.sharpness, self.network.prior_weight

    @functools.cached_property
    def _members(self) -> np.ndarray:
        states = state_mixtures(self.network.loop, self.loop.phones)
        members = np.zeros((len(states), self.loop.pdfs.max() + 1), np.float32)
        members[:, self.loop.state_pdfs()] = states
        return members

    @functools.cached_property
    def _log_priors(self) -> np.ndarray:
        return mixed(self.network.outputs.log_priors[None], self._members)[0]

    def apply(self, batch: Batch) -> Iterator[Scores]:
        for bottleneck in batch[self.network.bottleneck]:
            own = self.network.outputs.log_posteriors(bottleneck)
            yield hybrid(mixed(own, self._members), self._log_priors, *self.powers)


@dataclass(frozen=True)
class Limited(Regrouped):
    """Limited to a language's inventory."""

    inventory: tuple[str, ...]

    @functools.cached_property
    def loop(self) -> PhoneLoop:
        return PhoneLoop.left_to_right([*dict.fromkeys([SILENCE, *self.inventory])])


@dataclass(frozen=True)
class Neural(Regrouped):
    """A neural recognizer. Its n-grams are over the phones of its GMM-HMM, which may be fewer."""

    gmm: GmmScorer
    sharpness: float = 2.0  # soft counts tell more of the language than sharp ones
    prior_weight: float = 1.0

    @property
    def recognizer(self) -> Recognizer:
        return self.gmm.recognizer

    @property
    def powers(self) -> tuple[float, float]:
        return self.sharpness, self.prior_weight


def hybrid(
    log_posteriors: np.ndarray, log_priors: np.ndarray, sharpness: float, prior_weight: float
) -> Scores:
    scaled = sharpness * (log_posteriors - prior_weight * log_priors)
    return Scores(scaled, log_posteriors=log_posteriors)


def cepstra_of(scorer: FrameScorer, batch: Batch) -> Sequence[np.ndarray | None]:
    """A network's MFCCs, which place its boundaries. GMMs keep the boundaries that Kaldi gives."""
    network = scorer.network if isinstance(scorer, Regrouped) else scorer
    if isinstance(network, NetworkScorer):
        return batch[network.bottleneck.given.mfcc]
    return [None] * len(batch.segments)


def gmm_of(scorer: FrameScorer) -> FrameScorer:
    """For adaptation, which needs Gaussians."""
    return scorer.gmm if isinstance(scorer, Neural) else scorer


def finest(scorer: FrameScorer) -> FrameScorer:
    """For transcription and alignment, which want all the phones."""
    return scorer.network if isinstance(scorer, Neural) else scorer
