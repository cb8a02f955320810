"""Training mixtures, made afresh for each step from the pools' spectra."""

from bisect import bisect
from itertools import accumulate

import numpy as np

from phoneloop.speech import network
from phoneloop.speech.network import BANDS, LEVEL_STEPS, STACK

BATCH, FRAMES = 32, 400  # mixtures of 8 s
EDGE = STACK * LEVEL_STEPS
SPEECH = {"sentences": 0.65, "words": 0.27, "espeak": 0.08}
SOUNDS = {"recorded": 0.48, "synthetic": 0.44, "noise": 0.08}
EMPHASIS = 2.5  # the weight of other sounds and lone syllables, which matter more than boundaries
BLUR = 3  # frames at each end of a scene that its neighbour may claim


class Mixer:
    """Speech and other sounds, added as power spectra, which is far faster than as samples."""

    def __init__(self, clips, random, stage):
        self.clips, self.random = clips, random
        self.syllables, self.hard, self.brief = stage >= 1, stage >= 2, stage >= 3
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
        random, (power, _) = self.random, self.draw(shares)
        start = random.integers(len(power))
        if not self.hard or shares is not SOUNDS or random.random() < 0.3:
            return power.take(start + np.arange(length), 0, mode="wrap")
        # There are few recordings, so vary their tempo, pitch and rhythm.
        frames = start + np.arange(length) * 1.8 ** random.uniform(-1, 1)
        bands = (np.arange(BANDS) + random.integers(-3, 3)).clip(0, BANDS - 1)
        power = power.take(frames.astype(int), 0, mode="wrap").take(bands, 1)
        if random.random() < 0.25:
            kind = self.clips["recorded" if random.random() < 0.6 else "sentences"]
            other = kind[random.integers(len(kind))].power
            other = other.take(random.integers(len(other)) + np.arange(length), 0, mode="wrap")
            envelope = other.sum(axis=1, keepdims=True) ** random.uniform(0.4, 1)
            power *= envelope / (envelope.mean() + 1e-12)
        return power

    def add(self, power, other):
        """With the chance interference of the two, which a sum of powers lacks."""
        if not self.hard:
            return power + other
        cosines = self.random.random(power.shape, np.float32) - 0.5
        return power + other + 2.4 * cosines * np.sqrt(power * other)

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

    def few_words(self, power, labels):
        """About a second of a sentence, from dip to dip, with silence for a background to fill."""
        random, energy = self.random, power.sum(axis=1)
        start = np.clip(random.choice(np.flatnonzero(labels)) - 30, 0, len(power) - 100)
        end = start + random.integers(40, 85)
        start, end = (at + energy[at : at + 15].argmin() for at in (start, end))
        silence = random.integers(20, 60, size=2)
        power = power[start:end] / (energy[start:end].mean() + 1e-12)
        if labels[start:end].mean() < 0.5:
            power *= energy[start:end].mean()  # mostly a pause, which keeps its level
        return np.pad(power, (silence, (0, 0))), np.pad(labels[start:end], silence)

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
            if self.syllables and random.random() < 0.25:
                power, labels = self.drawl(power[:length], labels[:length], 3)
            if self.brief and len(power) > 120 and labels.any() and random.random() < 0.35:
                power, labels = self.few_words(power, labels)
            if random.random() < 0.4:
                pause = random.integers(60)
                power = np.concatenate([power, np.zeros((pause, BANDS), np.float32)])
                labels = np.concatenate([labels, np.zeros(pause, bool)])
            start = random.integers(max(1, len(power) - length))
            power, labels = power[start : start + length], labels[start : start + length]
            if self.hard and random.random() < 0.15:  # a muffled or a thin microphone
                slope = (np.arange(BANDS, dtype="f") - random.integers(8, 28)).clip(0)
                gains = self.decibels(-2.5, -0.5) ** slope[:: random.choice([1, 1, -1])]
                power *= gains * (power.sum() / ((power @ gains).sum() + 1e-12))
            if self.hard and len(power) > 75 and random.random() < 0.45:
                power = self.add(power, self.sound(SOUNDS, len(power)) * self.decibels(-12, 3))
            elif random.random() < 0.35:
                power += self.sound(SOUNDS, len(power)) * self.decibels(-25, -2)
        if self.hard and random.random() < 0.15:
            power = self.add(power, self.sound({"noise": 1}, len(power)) * self.decibels(-12, 2))
        elif random.random() < 0.5:
            power += self.sound({"noise": 1}, len(power)) * self.decibels(-45, 0)
        if random.random() < 0.25:  # a telephone's band, or a narrower one
            power[:, : random.integers(3, 8)] *= self.decibels(-45, -15)
            power[:, random.integers(32, 39) :] *= self.decibels(-45, -15)
        return power, labels

    def mixture(self):
        """Scenes of every length, end to end or with digital silence between them."""
        random, length = self.random, FRAMES + 2 * EDGE
        power, labels = np.zeros((length, BANDS), np.float32), np.zeros(length, np.float32)
        weights, scenes, at = np.ones(length, np.float32), np.zeros(length, int), 0
        while at < length - 10:
            speaks = random.random() < 0.5
            short = self.syllables and random.random() < (0.35 if speaks else 0.2)
            most = random.integers(15, 60) if random.random() < 0.12 else random.integers(60, 400)
            scene, spoken = self.scene(min(length if short else most, length - at), speaks, short)
            power[at : at + len(scene)] = scene * self.decibels(-10, 10)
            labels[at : at + len(scene)] = spoken
            weights[at : at + len(scene)] = 1 if speaks and not short else EMPHASIS
            judged = spoken if speaks else slice(BLUR, -BLUR)
            scenes[at : at + len(scene)][judged] = scenes.max() + 1
            at += len(scene) + random.integers(80) * (random.random() < 0.5)
        if random.random() < 0.3:
            power += self.sound({"noise": 1}, length) * self.decibels(-55, -15)
        return network.normalize(power), *(x[EDGE:-EDGE] for x in (labels, weights, scenes))

    def batch(self):
        """Inputs, labels, weights, and the scene (from 1) for which each frame is evidence."""
        columns = zip(*(self.mixture() for _ in range(BATCH)), strict=True)
        return [np.stack(column) for column in columns]
