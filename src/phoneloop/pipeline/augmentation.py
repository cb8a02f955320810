"""The same pipeline on a perturbed copy of the speech, for training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from phoneloop import speech
from phoneloop.corpus.recording import Recording
from phoneloop.features.augmentation import perturb
from phoneloop.features.settings import CUTS
from phoneloop.pipeline.speech import Clip, Waveform
from phoneloop.pipeline.stage import Stage

CONTEXT = 8  # frames to each side of a piece, for its windows and deltas
AnyStage = TypeVar("AnyStage", bound=Stage)


@dataclass(frozen=True)
class Augmented(Waveform):
    augmentation: str  # such as pieces+fast+reverb

    @property
    def name(self) -> str:
        return f"{super().name} {self.augmentation}"

    def clips(self, recording: Recording, segments: Sequence[speech.Segment]) -> Iterator[Clip]:
        kinds = self.augmentation.split("+")
        perturbations = "+".join(kind for kind in kinds if kind not in CUTS)
        seconds = min((CUTS[kind] for kind in kinds if kind in CUTS), default=0)
        for segment, clip in zip(segments, super().clips(recording, segments), strict=True):
            if perturbations:
                samples = perturb(clip.samples, self.rate, perturbations)
                settings = self.speech.detection, self.speech.remove_silence
                _, kept, frames = speech.perturbed_segment(segment, samples, self.rate, *settings)
                clip = Clip(samples, kept, frames)
            if len(clip.kept):
                yield from self._pieces(clip, seconds) if seconds else [clip]

    def _pieces(self, clip: Clip, seconds: float) -> Iterator[Clip]:
        count = round(len(clip.kept) / speech.FRAMES_A_SECOND / seconds)
        shift = self.rate // speech.FRAMES_A_SECOND
        for piece in np.array_split(np.arange(len(clip.kept)), max(1, count)):
            kept = clip.kept[piece]
            first, last = max(0, kept[0] - CONTEXT), kept[-1] + CONTEXT
            yield Clip(clip.samples[first * shift : last * shift], kept - first, clip.frames[piece])


def augmented(stage: AnyStage, augmentation: str) -> AnyStage:
    """With an empty augmentation, the stage itself."""
    if not augmentation:
        return stage
    return stage.substitute(Waveform, lambda own: Augmented(own.speech, own.rate, augmentation))
