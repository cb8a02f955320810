"""Train the speech detector, and write its weights into the package. It needs PyTorch.

python scripts/speech_detector/train.py CORPORA
"""

import argparse
import pickle
from pathlib import Path

import numpy as np
import pools
import torch
from mixer import Mixer
from torch import nn

from phoneloop.speech import network
from phoneloop.speech.network import BANDS, DILATIONS, STACK

CHANNELS = 64
STAGES = (12000, 6e-3), (2000, 1.2e-3), (7000, 2e-3), (5000, 1.2e-3)  # steps, highest rate
SURE, LEAST_EVIDENCE = 1.0, 0.25  # of `scene_loss`; the package's were chosen after training
SCENE_WEIGHT = 0.5
MEAN, DEVIATION = -8.0, 3.0  # of the input, roughly


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        widths = [STACK * BANDS] + [CHANNELS] * (len(DILATIONS) - 1)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(width, CHANNELS, (1, 3), padding=(0, d), dilation=(1, d), bias=False)
            for width, d in zip(widths, DILATIONS, strict=True)
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(CHANNELS) for _ in DILATIONS)
        self.output = nn.Linear(CHANNELS, STACK)

    def forward(self, inputs):
        x = ((inputs - MEAN) / DEVIATION)[:, None].permute(0, 3, 1, 2)  # channels last is faster
        for layer, (convolve, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            y = norm(convolve(x)).relu()
            x = x + y if layer else y
        return self.output(x.permute(0, 2, 3, 1)).flatten(1)

    @torch.no_grad()
    def load(self, arrays):
        """The inverse of `arrays`. The normalizations then stay fixed."""
        for i, (convolution, norm) in enumerate(zip(self.convolutions, self.norms, strict=True)):
            weight, bias = (torch.from_numpy(arrays[f"{name}{i}"]) for name in ("weight", "bias"))
            if i == 0:
                weight, bias = weight * DEVIATION, bias + weight.sum(0) * MEAN
            convolution.weight.copy_(weight.reshape(3, -1, CHANNELS).permute(2, 1, 0)[:, :, None])
            norm.eval().bias.copy_(bias)
        self.output.weight.copy_(torch.from_numpy(arrays[f"weight{len(DILATIONS)}"].T))
        self.output.bias.copy_(torch.from_numpy(arrays[f"bias{len(DILATIONS)}"]))

    @torch.no_grad()
    def arrays(self):
        """The weights as `network.forward` takes them, with each normalization folded in."""
        layers = []
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            weight = convolution.weight[:, :, 0].permute(2, 1, 0).flatten(0, 1) * scale
            layers.append((weight, norm.bias - norm.running_mean * scale))
        weight, bias = layers[0]
        layers[0] = weight / DEVIATION, bias - weight.sum(0) * MEAN / DEVIATION
        layers.append((self.output.weight.T, self.output.bias))
        return {
            f"{name}{i}": array.detach().contiguous().numpy()
            for i, layer in enumerate(layers)
            for name, array in zip(("weight", "bias"), layer, strict=True)
        }


def scene_loss(log_odds, labels, scenes):
    """Of the decision on each whole scene. The hardest sounds and speakers dominate it."""

    def total(values):
        return torch.zeros(len(scenes), scenes.max() + 1).scatter_add(1, scenes, values)[:, 1:]

    evidence = total(nn.functional.softplus(log_odds - SURE)) * (network.HOP / network.RATE)
    decisions = 2 * torch.log(evidence / LEAST_EVIDENCE + 1e-3)
    judged, speaks = total(torch.ones_like(labels)) >= 8, (total(labels) > 0).float()
    return nn.functional.binary_cross_entropy_with_logits(decisions[judged], speaks[judged])


def train(clips, stage, start):
    """Stages after 0 add lone syllables, then hard mixtures and `scene_loss`, then few words."""
    steps, rate = STAGES[stage]
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    mixer, detector = Mixer(clips, np.random.default_rng(steps), stage), Detector()
    if start:
        detector.load(start)
    detector.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(detector.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=0.1)
    losses = []
    for step in range(1, steps + 1):
        inputs, labels, weights, scenes = map(torch.from_numpy, mixer.batch())
        with torch.autocast("cpu", torch.bfloat16):
            log_odds = detector(inputs)
        loss = nn.functional.binary_cross_entropy_with_logits(log_odds.float(), labels, weights)
        if mixer.hard:
            loss = loss + SCENE_WEIGHT * scene_loss(log_odds.float(), labels, scenes)
        optimizer.zero_grad()
        loss.backward()
        if mixer.hard:
            nn.utils.clip_grad_norm_(detector.parameters(), 1)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 200 == 0:
            print(f"step {step}: loss {np.mean(losses[-200:]):.4f}", flush=True)
    return detector


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--start", type=Path, help="weights that stand for the stages before")
    parser.add_argument("--stage", type=int, default=0, help="the first stage to run")
    parser.add_argument("--cache", type=Path, help="a file that keeps the pools for another run")
    parser.add_argument("--out", type=Path, default=network.WEIGHTS)
    arguments = parser.parse_args()
    if arguments.cache and arguments.cache.exists():
        clips = pickle.loads(arguments.cache.read_bytes())
    else:
        clips = pools.build(arguments.corpora)
        if arguments.cache:
            arguments.cache.write_bytes(pickle.dumps(clips))
    arrays = dict(np.load(arguments.start)) if arguments.start else None
    for stage in range(arguments.stage, len(STAGES)):
        arrays = train(clips, stage, arrays).arrays()
    np.savez(arguments.out, **arrays)


if __name__ == "__main__":
    main()
