"""Features for each segment of an utterance: the 39 of Leung et al., or an encoder's."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Source
from phoneloop.features.augmentation import perturb
from phoneloop.features.mfcc import add_deltas, mfcc
from phoneloop.features.normalization import NORMALIZATIONS
from phoneloop.features.projection import project
from phoneloop.features.settings import PIECES, EncoderFrontEnd, FrontEnd
from phoneloop.speech import FRAMES_A_SECOND, Detection, Recording, no_speech, perturbed_segment
from phoneloop.store import Record

PIECE_FRAMES = 4 * FRAMES_A_SECOND


class Segment(NamedTuple):
    """The speech in about 30 s of an utterance, or in all of a shorter one."""

    features: np.ndarray  # [frame, dimension]; an encoder's still need their projection
    frames: np.ndarray  # [frame]: its place in the utterance, in hundredths of a second
    pooled: np.ndarray | None = None  # an encoder's vectors, named as their systems are
    detector: np.ndarray | None = None

    def projected(self, axes: np.ndarray | None, settings: FrontEnd) -> np.ndarray:
        """The features for a recognizer with these axes, or with none."""
        if axes is None:
            return self.features
        return project(self.features, len(self.frames), axes, settings.normalization)

    def to_record(self, with_features: bool = True) -> Record:
        fields = self._asdict() | ({} if with_features else {"features": None})
        return {name: value for name, value in fields.items() if value is not None}


def extract(
    source: Source,
    settings: FrontEnd,
    recipe: str = "",
    weights: str = "",
    detection: Detection = "neural",
    whole_if_none: bool = False,
) -> Iterator[Segment]:
    stream = functools.partial(audio.stream, source)
    recording = Recording(stream, audio.describe(source), detection, whole_if_none)
    return analyse(recording, settings, recipe, weights)


def analyse(
    recording: Recording, settings: FrontEnd, recipe: str = "", weights: str = ""
) -> Iterator[Segment]:
    """The features of a recording's segments of speech.

    `recipe` perturbs them first. `weights` is the encoder's folder, if the settings name one.
    """
    rate, remove_silence, found = settings.sample_rate, settings.remove_silence, False
    kinds = recipe.split("+")
    perturbations = "+".join(kind for kind in kinds if kind != PIECES)
    segments = recording.segments(rate, settings.segment_seconds, remove_silence)
    for segment, samples in zip(segments, recording.gather(rate, segments), strict=True):
        if perturbations:
            samples = perturb(samples, rate, perturbations)
            segment = perturbed_segment(segment, samples, rate, recording.detection, remove_silence)
        _, kept, frames = segment
        if not len(kept):
            continue
        found = True
        count = max(1, round(len(kept) / PIECE_FRAMES)) if PIECES in kinds else 1
        pieces = zip(np.array_split(kept, count), np.array_split(frames, count), strict=True)
        if isinstance(settings, EncoderFrontEnd):
            for piece, places in pieces:
                yield _encode(samples, rate, piece, weights)._replace(frames=places)
        else:
            features = add_deltas(mfcc(samples, rate))
            for piece, places in pieces:
                yield Segment(NORMALIZATIONS[settings.normalization](features[piece]), places)
    if not found:
        raise no_speech(recording.name)


def _encode(samples: np.ndarray, rate: int, kept: np.ndarray, weights: str) -> Segment:
    """Silence is cut out of the samples, which spares the encoder a third of its work."""
    from phoneloop.features.encoder import load_encoder

    shift = rate // FRAMES_A_SECOND
    speech = samples[: len(samples) // shift * shift].reshape(-1, shift)[kept].ravel()
    frames, *vectors = load_encoder(weights)(speech, rate)
    return Segment(frames.astype(np.float16), kept, *vectors)
