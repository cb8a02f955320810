"""One utterance for several front ends: decoded once at each rate, and searched once."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from phoneloop.speech.find import Detection, find_speech, no_speech
from phoneloop.speech.network import RATE
from phoneloop.speech.neural import Activity, speech_activity
from phoneloop.speech.segments import Segment, gather

KEPT = 30_000_000  # samples: up to an hour at 8 kHz is kept, and what is longer is decoded again


class Recording:
    """`stream(rate)` gives the utterance's samples in blocks. `name` is for messages."""

    def __init__(
        self,
        stream: Callable[[int], Iterable[np.ndarray]],
        name: str,
        detection: Detection = "neural",
        whole_if_none: bool = False,
    ) -> None:
        self.name, self.detection, self.whole_if_none = name, detection, whole_if_none
        self._stream = stream
        self._kept: dict[int, list[np.ndarray]] = {}
        self._activity: Activity | None = None

    def activity(self) -> Activity:
        """What the network finds, whichever the detection."""
        if self._activity is None:
            self._activity = speech_activity(self._blocks(RATE))
        return self._activity

    def segments(self, rate: int, seconds: float, remove_silence: bool) -> list[Segment]:
        """For a front end at this rate. It raises `NoSpeechError` if there are none."""
        if self.detection == "neural":
            found = self.activity().segments(seconds, remove_silence, self.whole_if_none)
        else:
            found = find_speech(self._blocks(rate), rate, self.detection, seconds, remove_silence)
        if not found:
            raise no_speech(self.name)
        return found

    def gather(self, rate: int, segments: Iterable[Segment]) -> Iterator[np.ndarray]:
        return gather(self._blocks(rate), rate, segments)

    def _blocks(self, rate: int) -> Iterator[np.ndarray]:
        if self._kept.get(rate):
            yield from self._kept[rate]
            return
        kept, length = [], 0
        for block in self._stream(rate):
            kept.append(block)
            if (length := length + len(block)) > KEPT:
                kept.clear()
            yield block
        self._kept[rate] = kept
