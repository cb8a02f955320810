"""The choice between the two ways of finding speech."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from phoneloop.errors import NoSpeechError
from phoneloop.speech import energy, neural
from phoneloop.speech.network import RATE
from phoneloop.speech.segments import Segment, frame_count

Detection = Literal["neural", "energy"]


def detection_rate(detection: Detection, front_end_rate: int) -> int:
    """The rate of the samples that `find_speech` takes for a front end."""
    return RATE if detection == "neural" else front_end_rate


def find_speech(
    blocks: Iterable[np.ndarray],
    rate: int,
    detection: Detection = "neural",
    segment_seconds: float = 30.0,
    remove_silence: bool = True,
    whole_if_none: bool = False,
    keep_bursts: bool = False,
) -> list[Segment]:
    """The segments of an utterance, in order: none if it holds no speech.

    `whole_if_none` is for an utterance with a transcript: if the network finds nothing, all of it
    is taken as speech. The energy rule, which is there to repeat earlier results, ignores this.
    """
    if detection == "energy":
        return list(energy.segments(blocks, rate, segment_seconds, remove_silence))
    if rate != RATE:
        raise ValueError(f"the speech detector takes {RATE} Hz, not {rate} Hz")
    return neural.speech_activity(blocks, keep_bursts).segments(
        segment_seconds, remove_silence, whole_if_none
    )


def perturbed_segment(
    segment: Segment, perturbed: np.ndarray, rate: int, detection: Detection, remove_silence: bool
) -> Segment:
    """The frames to keep of a perturbed copy of a segment's gathered samples. There may be none.

    Only the energy rule looks for speech again. `frames` are the original's that each frame
    comes from, if any change of length is one of speed.
    """
    length = np.diff(np.rint(segment.spans * rate)).sum()
    if detection == "energy":
        kept = energy.kept_frames(perturbed, rate, remove_silence)
    elif len(perturbed) == length:
        return segment
    else:
        kept = np.arange(frame_count(len(perturbed), rate), dtype=np.int32)
    places = np.searchsorted(segment.kept, np.rint(kept * length / len(perturbed)))
    return Segment(segment.spans, kept, segment.frames.take(places, mode="clip"))


def no_speech(name: str) -> NoSpeechError:
    return NoSpeechError(f"{name} holds no speech: it is silence, noise or music, or too short")
