"""A small network from an encoder's frames and MFCCs to the states of phones.

The encoder's frames say which phone it is, 50 times a second. The MFCCs say when it starts.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from phoneloop.files import StrPath, atomic

DILATIONS = (1, 2, 1)
GAP = sum(DILATIONS)  # frames of zeros after the speech, as the convolutions wrap around
STATES = 3


class Inputs(NamedTuple):
    encoded: np.ndarray  # [20 ms, layer * dimension]
    cepstra: np.ndarray  # [10 ms, 39]

    @classmethod
    def of(cls, encoded: np.ndarray, cepstra: np.ndarray) -> "Inputs":
        """`encoded` is [layer, frame, dimension], and may be a frame longer or shorter."""
        count = -(-len(cepstra) // 2)
        places = ((np.arange(count) + 0.5) * encoded.shape[1] / count).astype(int)
        return cls(encoded.transpose(1, 0, 2)[places].reshape(count, -1), cepstra)


class Outputs(NamedTuple):
    """One recognizer's last layer. Column 3 p + s is state s of phone p."""

    phones: np.ndarray
    matrix: np.ndarray  # [bottleneck, state]
    bias: np.ndarray
    log_priors: np.ndarray

    def log_posteriors(self, bottleneck: np.ndarray) -> np.ndarray:
        logits = bottleneck @ self.matrix + self.bias
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return logits


@dataclass(frozen=True, eq=False)
class Network:
    layers: Mapping[str, np.ndarray]  # that `forward` takes
    scaling: Mapping[str, np.ndarray]  # each input's mean and inverse deviation
    outputs: Mapping[str, Outputs]  # by recognizer
    discriminants: np.ndarray  # [bottleneck, 39]: LDA, for a GMM's features

    def standardized(self, inputs: Inputs) -> Inputs:
        """With the gap after it."""
        count = len(inputs.encoded) + GAP
        padded = []
        for name, values, length in zip(inputs._fields, inputs, (count, 2 * count), strict=True):
            padded.append(np.zeros((length, values.shape[1]), np.float32))
            mean, scale = self.scaling[name]
            own = np.subtract(values, mean, out=padded[-1][: len(values)])
            own *= scale
        return Inputs(*padded)

    def bottleneck(self, inputs: Inputs) -> np.ndarray:
        """[10 ms, unit]"""
        return forward(self.layers, *self.standardized(inputs))[: len(inputs.cepstra)]

    def save(self, path: StrPath) -> None:
        arrays = {f"layers/{name}": own.astype(np.float16) for name, own in self.layers.items()}
        arrays |= {f"scaling/{name}": own for name, own in self.scaling.items()}
        for label, outputs in self.outputs.items():
            arrays |= {f"outputs/{label}/{name}": own for name, own in outputs._asdict().items()}
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, discriminants=self.discriminants, **arrays)


@functools.lru_cache(maxsize=4)
def load_network(path: str, content: str = "") -> Network:
    """`content` tells a file from the one that was there before."""
    with np.load(path) as file:
        arrays = {tuple(name.split("/")): file[name] for name in file}
    layers, scaling = (
        {name[1]: own.astype(np.float32) for name, own in arrays.items() if name[0] == group}
        for group in ("layers", "scaling")
    )
    outputs = {
        name[1]: Outputs(*(arrays["outputs", name[1], field] for field in Outputs._fields))
        for name in arrays
        if name[-1] == "phones"
    }
    return Network(layers, scaling, outputs, arrays["discriminants",])


def forward(
    layers: Mapping[str, Any],
    encoded: Any,
    cepstra: Any,
    xp: ModuleType = np,
    dropout: Callable[[Any], Any] = lambda x: x,
) -> Any:
    """The bottleneck [10 ms, unit], of NumPy's arrays or, in training, of PyTorch's."""

    def affine(name: str, x: Any) -> Any:
        return x @ layers[name] + layers[f"{name} bias"]

    def convolution(name: str, x: Any, step: int) -> Any:
        return affine(name, xp.concatenate([xp.roll(x, step, 0), x, xp.roll(x, -step, 0)], 1))

    x = affine("projection", encoded)
    for number, step in enumerate(DILATIONS):
        x = x + dropout(convolution(f"slow {number}", x, step).clip(min=0))
    y = affine("upsampling", x).reshape(len(cepstra), -1) + convolution("cepstra", cepstra, 2)
    y = y.clip(min=0)
    return affine("bottleneck", y + convolution("fast", y, 1).clip(min=0))


def shapes(encoded: int, cepstra: int) -> dict[str, tuple[int, int]]:
    """Of the layers' matrices, for inputs of these widths."""
    slow, fast, bottleneck = 256, 160, 64
    return {
        "projection": (encoded, slow),
        **{f"slow {number}": (3 * slow, slow) for number in range(len(DILATIONS))},
        "upsampling": (slow, 2 * fast),
        "cepstra": (3 * cepstra, fast),
        "fast": (3 * fast, fast),
        "bottleneck": (fast, bottleneck),
    }
