"""Features for each segment of an utterance: the 39 of Leung et al., or an encoder's."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Source
from phoneloop.errors import AudioError
from phoneloop.features.augmentation import perturb
from phoneloop.features.mfcc import FRAMES_A_SECOND, add_deltas, mfcc
from phoneloop.features.normalization import NORMALIZATIONS
from phoneloop.features.projection import project
from phoneloop.features.segments import cut
from phoneloop.features.settings import PIECES, EncoderFrontEnd, FrontEnd
from phoneloop.features.silence import speech_frames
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
    source: Source, settings: FrontEnd, recipe: str = "", weights: str = ""
) -> Iterator[Segment]:
    blocks = audio.stream(source, settings.sample_rate)
    return analyse(blocks, settings, audio.describe(source), recipe, weights)


def analyse(
    blocks: Iterable[np.ndarray], settings: FrontEnd, name: str, recipe: str = "", weights: str = ""
) -> Iterator[Segment]:
    """The segments that hold speech, of a stream of samples.

    `recipe` perturbs them first. `weights` is the encoder's folder, if the settings name one.
    """
    rate, start, found = settings.sample_rate, 0, False
    kinds = recipe.split("+")
    perturbations = "+".join(kind for kind in kinds if kind != PIECES)
    for original in cut(blocks, rate, settings.segment_seconds):
        samples, static = original, mfcc(original, rate)
        kept = speech_frames(static[:, 0])
        if perturbations and len(kept):
            samples = perturb(original, rate, perturbations)
            static = mfcc(samples, rate)
            kept = speech_frames(static[:, 0])
        if len(kept):
            found = True
            kept = kept if settings.remove_silence else np.arange(len(static))
            count = max(1, round(len(kept) / PIECE_FRAMES)) if PIECES in kinds else 1
            pieces = np.array_split(kept, count)
            if isinstance(settings, EncoderFrontEnd):
                segments = (_encode(samples, rate, piece, weights) for piece in pieces)
            else:
                features, normalize = add_deltas(static), NORMALIZATIONS[settings.normalization]
                segments = (Segment(normalize(features[piece]), piece) for piece in pieces)
            for segment in segments:
                yield segment._replace(frames=(start + segment.frames).astype(np.int32))
        start += len(original) * FRAMES_A_SECOND // rate
    if not found:
        raise AudioError(f"{name} holds no speech: it is silent, a steady sound, or too short")


def _encode(samples: np.ndarray, rate: int, kept: np.ndarray, weights: str) -> Segment:
    """Silence is cut out of the samples, which spares the encoder a third of its work."""
    from phoneloop.features.encoder import load_encoder

    shift = rate // FRAMES_A_SECOND
    speech = samples[: len(samples) // shift * shift].reshape(-1, shift)[kept].ravel()
    frames, *vectors = load_encoder(weights)(speech, rate)
    return Segment(frames.astype(np.float16), kept, *vectors)
