"""Training the network on aligned frames, with PyTorch."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch

from phoneloop.acoustic.network import STATES, Inputs, Network, Outputs, forward
from phoneloop.phonetics import ipa
from phoneloop.phonetics.narrow import is_ipa

INPUT_DROPOUT, DROPOUT = 0.2, 0.15
WEIGHT_DECAY, SMOOTHING, WARM_UP = 0.05, 0.05, 0.05
ROUND = 128  # a batch is a multiple of so many frames, as products are compiled for each size
Example = tuple[Inputs, np.ndarray, str]  # a segment, each frame's state, and whose outputs


class Learner:
    """A phone's output weights are its own plus those of its articulatory features.

    So a rare phone learns from all that share its place, its manner or its length.
    """

    def __init__(self, start: Network, threads: int = 1) -> None:
        torch.set_num_threads(threads)
        self._has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        self._start, self._random = start, np.random.default_rng(0)
        self._layers = {name: _parameter(own) for name, own in start.layers.items()}
        self._own = {
            label: _parameter(np.r_[outputs.matrix, outputs.bias[None]])
            for label, outputs in start.outputs.items()
        }
        self._features = {
            label: torch.tensor(articulation(outputs.phones.tolist()))
            for label, outputs in start.outputs.items()
        }
        self._shared = {
            label: _parameter(np.zeros((len(own), len(self._features[label]))))
            for label, own in self._own.items()
        }
        parameters = [*self._layers.values(), *self._own.values(), *self._shared.values()]
        self._optimizer = torch.optim.AdamW(parameters, weight_decay=WEIGHT_DECAY, fused=True)
        # Drawing masks anew would cost as much as the products.
        self._masks = torch.tensor(self._mask((1 << 22,), DROPOUT))

    def step(self, examples: Sequence[Example], rate: float) -> float:
        """One update, on the cross-entropy of the states. Returns that."""
        padded = [self._start.standardized(inputs) for inputs, *_ in examples]
        for encoded, _ in padded:
            encoded *= self._mask(encoded.shape[1:], INPUT_DROPOUT)
        spare = -sum(len(own.encoded) for own in padded) % ROUND
        zeros = (np.zeros((n * spare, own.shape[1]), "f") for n, own in enumerate(padded[0], 1))
        slow, fast = (
            torch.from_numpy(np.concatenate(own)) for own in zip(*padded, zeros, strict=True)
        )
        with torch.autocast("cpu", torch.bfloat16, self._has_bfloat16):  # four times as fast
            bottleneck = forward(self._layers, slow, fast, torch, self._dropout).float()
        starts = np.cumsum([0, *(len(own.cepstra) for own in padded)])
        losses = []
        for label in dict.fromkeys(label for *_, label in examples):
            own = [(at, e[1]) for at, e in zip(starts, examples, strict=False) if e[2] == label]
            frames = np.concatenate([at + np.arange(len(states)) for at, states in own])
            targets = torch.from_numpy(np.concatenate([states for _, states in own])).long()
            last = self._last(label)
            logits = torch.addmm(last[-1], bottleneck[frames], last[:-1])
            losses.append(
                torch.nn.functional.cross_entropy(
                    logits, targets, reduction="sum", label_smoothing=SMOOTHING
                )
            )
        loss = torch.stack(losses).sum() / len(fast)
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        return loss.item()

    def network(self, log_priors: Mapping[str, np.ndarray]) -> Network:
        outputs = {}
        for label, start in self._start.outputs.items():
            last = self._last(label).detach().numpy()
            outputs[label] = Outputs(start.phones, last[:-1], last[-1], log_priors[label])
        layers = {name: own.detach().numpy().copy() for name, own in self._layers.items()}
        return replace(self._start, layers=layers, outputs=outputs)

    def _last(self, label: str) -> torch.Tensor:
        return self._own[label] + self._shared[label] @ self._features[label]

    def _mask(self, shape: Sequence[int], dropped: float) -> np.ndarray:
        return (self._random.random(shape, np.float32) > dropped) / np.float32(1 - dropped)

    def _dropout(self, x: torch.Tensor) -> torch.Tensor:
        if x.numel() > len(self._masks) // 2:
            return x * torch.tensor(self._mask(x.shape, DROPOUT))
        start = self._random.integers(len(self._masks) // 2)
        return x * self._masks[start : start + x.numel()].view(x.shape)


def learning_rate(peak: float, progress: float) -> float:
    return peak * min(progress / WARM_UP + 0.01, (1 + math.cos(math.pi * progress)) / 2)


def articulation(phones: Sequence[str]) -> np.ndarray:
    """[feature of a state, state]: 1 where the state's phone has the feature."""
    names: list[Callable[[ipa.Features], object]] = [
        lambda f: f._replace(aspirated=0, palatalized=0, long=0, nasal=f.nasal > 1),
        lambda f: (f.syllabic, f.place),
        lambda f: (f.opening, f.sibilant),
        lambda f: (f.syllabic, f.voiced, f.aspirated),
        lambda f: (f.syllabic, f.nasal, f.lateral, f.rhotic),
        lambda f: (f.syllabic, f.rounded),
        lambda f: (f.syllabic, f.long, f.palatalized),
    ]
    rows: dict[object, list[int]] = {}
    for p, phone in enumerate(phones):
        for state in range(STATES if is_ipa(phone) and ipa.segments(phone) else 0):
            features = ipa.features(ipa.segments(phone)[-1 if state else 0])
            for number, name in enumerate(names):
                rows.setdefault((state, number, name(features)), []).append(STATES * p + state)
    matrix = np.zeros((len(rows), STATES * len(phones)), np.float32)
    for row, states in zip(matrix, rows.values(), strict=True):
        row[states] = 0.5
    return matrix


def _parameter(values: np.ndarray) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float32, requires_grad=True)
