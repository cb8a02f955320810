"""How a page plays speech: from the recording where it lies or, on request, from a copy inside."""

import base64
import io
import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import av
import numpy as np

from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Source
from phoneloop.errors import AudioError

RATE, BIT_RATE, LONGEST = 16_000, 32_000, 20  # of a copy; the last in seconds


class Clip(NamedTuple):
    url: str
    fallback: str = ""  # serves if the page has moved, and the recording has not
    start: float = 0
    end: float | None = None


def linked(source: Source, folder: Path) -> Clip:
    """For a page in this folder."""
    relative = quote(os.fsencode(os.path.relpath(source.path, folder.resolve())))
    return Clip(relative, Path(source.path).as_uri(), source.start or 0, source.end)


def embedded(source: Source, folder: Path) -> Clip:
    """Its beginning as MP3, which every browser plays. What cannot be read stays a link."""
    try:
        blocks, samples = audio.stream(source, RATE), np.empty(0, np.float32)
        while len(samples) < LONGEST * RATE and (block := next(blocks, None)) is not None:
            samples = np.append(samples, block)
    except AudioError:
        return linked(source, folder)
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp3") as file:
        stream = file.add_stream("libmp3lame", RATE, layout="mono", bit_rate=BIT_RATE)
        frame = av.AudioFrame.from_ndarray(samples[None, : LONGEST * RATE], "flt", "mono")
        frame.sample_rate = RATE
        file.mux([*stream.encode(frame), *stream.encode()])
    return Clip(f"data:audio/mpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}")


def clock(seconds: float) -> str:
    """Such as 0:07 or 1:02:03."""
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )
