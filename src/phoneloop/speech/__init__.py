"""Where the speech is in an utterance.

`find_speech` takes one pass over the samples, at `detection_rate`, and gives segments that hold no
samples. Each front end then takes a pass of its own, at its own rate, with `gather`.
`Recording` does both for a caller that holds the utterance in one process.
"""

from phoneloop.speech.find import (
    Detection,
    detection_rate,
    find_speech,
    no_speech,
    perturbed_segment,
)
from phoneloop.speech.network import RATE
from phoneloop.speech.neural import Activity, speech_activity
from phoneloop.speech.segments import FRAMES_A_SECOND, Segment, gather

__all__ = [
    "FRAMES_A_SECOND",
    "RATE",
    "Activity",
    "Detection",
    "Segment",
    "detection_rate",
    "find_speech",
    "gather",
    "no_speech",
    "perturbed_segment",
    "speech_activity",
]
