"""The network before training, and the features that its bottleneck gives after."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.acoustic.network import STATES, Inputs, Network, Outputs, shapes
from phoneloop.acoustic.regrouping import state_mixtures
from phoneloop.features.settings import DIMENSION


class Origin(NamedTuple):
    """A trained network to go on from."""

    network: Network
    outputs: Outputs
    layers: Sequence[int]  # of the encoder


def untrained(
    sample: Sequence[Inputs],
    layers: Sequence[int],
    phones: Mapping[str, Sequence[str]],
    origin: Origin | None,
) -> Network:
    """With an origin, it starts out as that with each phone taken as its nearest."""
    scaling = {}
    for name, own in zip(Inputs._fields, zip(*sample, strict=True), strict=True):
        values = np.concatenate(own, dtype=np.float32)
        scaling[name] = np.stack([values.mean(axis=0), 1 / values.std(axis=0).clip(1e-3)])
    random, weights = np.random.default_rng(0), {}
    for name, (inputs, units) in shapes(*(own.shape[1] for own in scaling.values())).items():
        weights[name] = random.standard_normal((inputs, units), np.float32) / (2 * inputs) ** 0.5
        weights[f"{name} bias"] = np.zeros(units, np.float32)
    if origin:
        width = len(weights["projection"]) // len(layers)
        rows = np.concatenate([layers.index(n) * width + np.arange(width) for n in origin.layers])
        projection = np.zeros_like(weights["projection"])
        projection[rows] = origin.network.layers["projection"]
        weights = {**origin.network.layers, "projection": projection}
        scaling["encoded"][:, rows] = origin.network.scaling["encoded"]
        scaling["cepstra"] = origin.network.scaling["cepstra"]
    units = len(weights["bottleneck bias"])
    outputs = {label: _outputs(own, units, origin) for label, own in phones.items()}
    return Network(weights, scaling, outputs, np.eye(units, DIMENSION, dtype=np.float32))


def _outputs(phones: Sequence[str], units: int, origin: Origin | None) -> Outputs:
    states = STATES * len(phones)
    last = np.zeros((units + 1, states), np.float32)
    if origin:
        loop = PhoneLoop.left_to_right(origin.outputs.phones.tolist())
        nearest = state_mixtures(loop, phones, absorb=False).reshape(-1, states)
        last = np.r_[origin.outputs.matrix, origin.outputs.bias[None]] @ nearest
        last /= nearest.sum(axis=0).clip(1)
    return Outputs(np.array(phones), last[:-1], last[-1], np.zeros(states, np.float32))


def discriminants(labelled: Iterable[tuple[np.ndarray, ...]]) -> np.ndarray:
    """LDA [unit, 39] from frames and their states. It whitens within states, as GMMs want."""
    frames, states = map(np.concatenate, zip(*labelled, strict=True))
    _, states, counts = np.unique(states, return_inverse=True, return_counts=True)
    sums = np.stack([np.bincount(states, unit) for unit in frames.T], axis=1)
    within = np.cov((frames - (sums / counts[:, None])[states]).T)
    within += 1e-4 * np.trace(within) / len(within) * np.eye(len(within))
    axes = scipy.linalg.eigh(np.cov(frames.T), within)[1]
    return axes[:, : -DIMENSION - 1 : -1].astype(np.float32)
