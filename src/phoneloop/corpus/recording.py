"""An utterance's samples, for several passes at several rates."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Source
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath

Audio = StrPath | Source | np.ndarray | Sequence[float]
KEPT = 30_000_000  # samples at each rate: a longer utterance is decoded again for each pass


class Recording:
    def __init__(self, given: Audio, rate: int | None = None) -> None:
        """`given` is a path, a `Source`, or samples at this rate."""
        if isinstance(given, str | os.PathLike):
            given = Source(str(Path(given).absolute()))
        elif not isinstance(given, Source) and rate is None:
            raise PhoneloopError("Give the samples' rate too, as in identify(samples, 16000).")
        self._given, self._rate = given, rate or 0
        self._kept: dict[int | None, list[Any]] = {}

    @property
    def name(self) -> str:
        return audio.describe(self._given) if isinstance(self._given, Source) else "the samples"

    def blocks(self, rate: int) -> Iterator[np.ndarray]:
        if not isinstance(self._given, Source):
            return iter([audio.resample(np.asarray(self._given), self._rate, rate)])
        decoded = self._keep(None, audio.decode(self._given), lambda block: len(block.samples))
        return self._keep(rate, audio.resampled(decoded, rate), len)

    def _keep(
        self, rate: int | None, blocks: Iterator[Any], length: Callable[[Any], int]
    ) -> Iterator[Any]:
        if rate in self._kept:
            yield from self._kept[rate]
            return
        kept, total = [], 0
        for block in blocks:
            kept.append(block)
            total += length(block)
            if total > KEPT:
                kept.clear()
            yield block
        if kept:
            self._kept[rate] = kept
