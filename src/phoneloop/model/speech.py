"""One utterance, as each of a model's front ends takes it."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Source
from phoneloop.errors import PhoneloopError
from phoneloop.features.front_end import Segment, analyse
from phoneloop.features.settings import FrontEnd
from phoneloop.files import StrPath
from phoneloop.speech import Detection, Recording

Audio = StrPath | Source | np.ndarray


class Speech:
    def __init__(self, given: Audio, rate: int | None, weights: str, detection: Detection) -> None:
        if isinstance(given, str | os.PathLike):
            given = Source(str(Path(given).absolute()))
        if isinstance(given, Source):
            stream = functools.partial(audio.stream, given)
            self._recording = Recording(stream, audio.describe(given), detection)
        elif rate is None:
            raise PhoneloopError("Give the samples' rate too, as in identify(samples, 16000).")
        else:
            self._recording = Recording(
                lambda target: [audio.resample(given, rate, target)], "the samples", detection
            )
        self._weights = weights

    def __call__(self, front_end: FrontEnd) -> Iterator[Segment]:
        return analyse(self._recording, front_end, weights=self._weights)
