"""Train the speech detector, and write its weights into the package. It needs PyTorch.

python scripts/speech_detector/train.py CORPORA
"""

import argparse
from bisect import bisect
from itertools import accumulate
from pathlib import Path

import numpy as np
import pools
import torch
from torch import nn

from phoneloop.speech import network
from phoneloop.speech.network import BANDS, DILATIONS, LEVEL_STEPS, STACK

CHANNELS = 96
BATCH, FRAMES = 32, 400  # mixtures of 8 s
STEPS, LEARNING_RATE = 20000, 3e-3
EDGE = STACK * LEVEL_STEPS
SPEECH = {"sentences": 0.65, "words": 0.27, "espeak": 0.08}
SOUNDS = {"recorded": 0.48, "synthetic": 0.44, "noise": 0.08}
EMPHASIS = 2.5  # the weight of other sounds and lone syllables, which matter more than boundaries
MEAN, DEVIATION = -8.0, 3.0  # of the input, roughly


class Mixer:
    """Speech and other sounds, added as power spectra, which is far faster than as samples."""

    def __init__(self, clips, random):
        self.clips, self.random = clips, random
        places = np.linspace(0, 6, BANDS)
        self.knots = (1 - np.abs(places - np.arange(7)[:, None])).clip(0)

    def decibels(self, low, high):
        return 10 ** (self.random.uniform(low, high) / 10)

    def draw(self, shares):
        kind = bisect(list(accumulate(shares.values()))[:-1], self.random.random())
        clips = self.clips[list(shares)[kind]]
        power, labels = clips[self.random.integers(len(clips))]
        gains = 10 ** (self.random.normal(0, self.random.uniform(0, 0.8), 7) @ self.knots)
        gains = gains.astype(np.float32)
        coloured = power * gains
        return coloured * (power[::4].sum() / (coloured[::4].sum() + 1e-12)), labels

    def sound(self, shares, length):
        power, _ = self.draw(shares)
        return power.take(self.random.integers(len(power)) + np.arange(length), 0, mode="wrap")

    def drawl(self, power, labels, most):
        """Slower, above all where it is loud, as vowels are in careful speech."""
        energy = power.sum(axis=1)
        loudness = np.sqrt(energy / (energy.max() + 1e-12))
        ends = np.cumsum(1 + (most ** self.random.random() - 1) * loudness)
        places = np.interp(np.arange(1, ends[-1]), ends, np.arange(len(power)))
        before, share = places.astype(int), (places % 1).astype(np.float32)[:, None]
        after = (before + 1).clip(0, len(power) - 1)
        return (1 - share) * power[before] + share * power[after], labels[before]

    def syllable(self, power, labels):
        """What lies around one peak, from dip to dip, drawn out and set in silence."""
        random = self.random
        power, labels = np.pad(power, ((12, 12), (0, 0))), np.pad(labels, 12)
        energy = power.sum(axis=1)
        chances = np.cumsum(energy, dtype=float)
        peak = np.clip(np.searchsorted(chances, random.random() * chances[-1]), 12, len(power) - 13)
        start = peak - 10 + energy[peak - 10 : peak - 1].argmin()
        end = peak + 5 + energy[peak + 4 : peak + 12].argmin()
        power, labels = self.drawl(power[start:end], labels[start:end], 4)
        places = np.arange(1, len(power) + 1, dtype=np.float32)
        fades = np.minimum(places / 2, places[::-1] / random.uniform(1, 0.5 * len(power) + 1))
        power = power * fades.clip(0, 1)[:, None] ** 3
        silence = random.integers(50, size=2)
        power /= energy[start:end].mean() + 1e-12
        return np.pad(power, (silence, (0, 0))), np.pad(labels, silence)

    def scene(self, length, speaks, short):
        """One recording: speech over a background, or sounds alone."""
        random = self.random
        if short:
            power, labels = self.syllable(*self.draw(SPEECH if speaks else SOUNDS))
            power += self.sound({"noise": 1}, len(power)) * self.decibels(-65, -20)
            return power[:length], labels[:length]
        if not speaks:
            power, labels = self.sound(SOUNDS, length), np.zeros(length, bool)
            for _ in range(random.choice([0, 0, 1, 2])):
                power += self.sound(SOUNDS, length) * self.decibels(-18, 0)
        else:
            power, labels = self.draw(SPEECH)
            if random.random() < 0.15:
                power, labels = self.drawl(power[:length], labels[:length], 3)
            if random.random() < 0.4:
                pause = random.integers(60)
                power = np.concatenate([power, np.zeros((pause, BANDS), np.float32)])
                labels = np.concatenate([labels, np.zeros(pause, bool)])
            start = random.integers(max(1, len(power) - length))
            power, labels = power[start : start + length], labels[start : start + length]
            if random.random() < 0.45:
                power += self.sound(SOUNDS, len(power)) * self.decibels(-22, 0)
        if random.random() < 0.5:
            power += self.sound({"noise": 1}, len(power)) * self.decibels(-45, 0)
        if random.random() < 0.25:  # a telephone's band, or a narrower one
            power[:, : random.integers(3, 8)] *= self.decibels(-45, -15)
            power[:, random.integers(32, 39) :] *= self.decibels(-45, -15)
        return power, labels

    def mixture(self):
        """Scenes of every length, end to end or with digital silence between them."""
        random, length = self.random, FRAMES + 2 * EDGE
        power, labels = np.zeros((length, BANDS), np.float32), np.zeros(length, np.float32)
        weights, at = np.ones(length, np.float32), 0
        while at < length - 10:
            speaks = random.random() < 0.5
            short = random.random() < (0.25 if speaks else 0.15)
            most = random.integers(15, 60) if random.random() < 0.12 else random.integers(60, 400)
            scene, spoken = self.scene(min(length if short else most, length - at), speaks, short)
            power[at : at + len(scene)] = scene * self.decibels(-10, 10)
            labels[at : at + len(scene)] = spoken
            weights[at : at + len(scene)] = 1 if speaks and not short else EMPHASIS
            at += len(scene) + random.integers(80) * (random.random() < 0.5)
        if random.random() < 0.3:
            power += self.sound({"noise": 1}, length) * self.decibels(-55, -15)
        return network.normalize(power), labels[EDGE:-EDGE], weights[EDGE:-EDGE]

    def batch(self):
        """Inputs, labels and weights."""
        columns = zip(*(self.mixture() for _ in range(BATCH)), strict=True)
        return [torch.from_numpy(np.stack(column)) for column in columns]


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        widths = [STACK * BANDS] + [CHANNELS] * (len(DILATIONS) - 1)
        self.kernels = nn.ParameterList(  # matrices, as Muon needs
            torch.randn(CHANNELS, 3 * width) / (9 * width) ** 0.5 for width in widths
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(CHANNELS) for _ in DILATIONS)
        self.output = nn.Linear(CHANNELS, STACK)

    def forward(self, inputs):
        x = ((inputs - MEAN) / DEVIATION)[:, None].permute(0, 3, 1, 2)  # channels last is faster
        for kernel, norm, d in zip(self.kernels, self.norms, DILATIONS, strict=True):
            kernel = kernel.view(CHANNELS, 1, 3, -1).permute(0, 3, 1, 2)
            y = norm(nn.functional.conv2d(x, kernel, padding=(0, d), dilation=(1, d))).relu()
            x = y if norm is self.norms[0] else x + y
        return self.output(x.permute(0, 2, 3, 1)).flatten(1)

    @torch.no_grad()
    def arrays(self):
        """The weights as `network.forward` takes them, with each normalization folded in."""
        layers = []
        for kernel, norm in zip(self.kernels, self.norms, strict=True):
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            layers.append((kernel.T * scale, norm.bias - norm.running_mean * scale))
        weight, bias = layers[0]
        layers[0] = weight / DEVIATION, bias - weight.sum(0) * MEAN / DEVIATION
        layers.append((self.output.weight.T, self.output.bias))
        return {
            f"{name}{i}": array.detach().contiguous().numpy()
            for i, layer in enumerate(layers)
            for name, array in zip(("weight", "bias"), layer, strict=True)
        }


def train(clips):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    mixer, detector = Mixer(clips, np.random.default_rng(0)), Detector()
    others = [*detector.norms.parameters(), *detector.output.parameters()]
    optimizers = (
        torch.optim.Muon(detector.kernels.parameters(), adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0.1, fused=True),
    )
    losses = []
    for step in range(1, STEPS + 1):
        inputs, labels, weights = mixer.batch()
        with torch.autocast("cpu", torch.bfloat16):
            log_odds = detector(inputs)
        loss = nn.functional.binary_cross_entropy_with_logits(log_odds.float(), labels, weights)
        detector.zero_grad()
        loss.backward()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(step / 100, 1 - step / STEPS)
            optimizer.step()
        losses.append(loss.item())
        if step % 200 == 0:
            print(f"step {step}: loss {np.mean(losses[-200:]):.4f}", flush=True)
    return detector


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    np.savez(network.WEIGHTS, **train(pools.build(parser.parse_args().corpora)).arrays())
