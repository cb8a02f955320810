"""Samples from any file that FFmpeg decodes: one channel, one rate, a block at a time.

A segment is cut at the file's own rate and then resampled, so it gives the same samples as a
file that holds that segment alone.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from phoneloop.corpus import sphere
from phoneloop.corpus.container import (
    open_file,
    open_samples,
    sound_track,
    stated_seconds,
    track_seconds,
)
from phoneloop.corpus.frames import BLOCK, PREROLL, at_rate, decode_frames, gather, seek
from phoneloop.corpus.mixing import bits_in_use, mix
from phoneloop.corpus.utterance import Source, channel_name
from phoneloop.errors import AudioError
from phoneloop.files import StrPath

MAX_HOURS = 24
MIN_RATE, MAX_RATE = 4_000, 384_000
MAX_CHANNELS = 8
OVERSHOOT = 0.5  # seconds that a segment may run past the end of its file, as in Kaldi
TRUNCATED = 0.8  # of the length in its header, below which a file has lost its end

TOO_LONG = f"longer than the limit of {MAX_HOURS} hours; cut it into parts"
DAMAGED = "not audio, or damaged; replace it or leave it out"


class Header(NamedTuple):
    seconds: float
    rate: int
    channels: int


class Block(NamedTuple):
    samples: np.ndarray  # mono float32, with full scale at 1
    rate: int  # the same for all of a source's blocks


def probe(path: StrPath, exact: bool = False, command: str | None = None) -> Header:
    """Open a file's header and decoder. With `exact`, count its samples: headers can be wrong."""
    path = str(path)
    with (
        _blame(describe(Source(path, command=command))),
        open_samples(path, command) if command else open_file(path) as container,
    ):
        header = _header(container)
        if sound_track(container).codec_context is None:  # shortened µ-law is slow to unpack
            return header
        frames = decode_frames(container)
        first = next(frames)
        if exact or not header.seconds:
            seconds = sum(frame.samples / frame.sample_rate for frame in chain([first], frames))
            return header._replace(seconds=seconds)
        return header


def truncation(path: str) -> str:
    """Decode a whole file, and say so if it is far shorter than its header states."""
    seconds = probe(path, exact=True).seconds
    with _blame(path), open_file(path) as container:
        stated = stated_seconds(container)
    if seconds >= min(TRUNCATED * stated, stated - OVERSHOOT):
        return ""
    return (
        f"{path}: cut short, as it holds {seconds:.1f} s of the {stated:.1f} s that its header "
        "states; copy it again, or save what is left as a new file"
    )


def decode(source: Source) -> Iterator[Block]:
    """A source's samples at the file's own rate."""
    seeks = (source.start or 0) > PREROLL
    with _blame(describe(source)), open_samples(source.path, source.command, seeks) as container:
        header = _header(container)
        if source.channel is None and header.channels == 2 and sphere.fields(source.path):
            raise ValueError("a call has two sides; choose channel A or B")
        position, frames = seek(container, source.start or 0)
        first = next(frames)
        rate = first.sample_rate
        blocks = (_pick(block, source.channel) for block in gather(chain([first], frames), rate))
        for samples in mix(_cut(blocks, round(position * rate), rate, source)):
            yield Block(samples, rate)


def resampled(blocks: Iterable[Block], rate: int) -> Iterator[np.ndarray]:
    """A decoded stream at another rate, clipped to [-1, 1]. The blocks are left as they are."""
    for own_rate, run in groupby(blocks, attrgetter("rate")):
        if own_rate == rate:
            yield from (block.samples.clip(-1, 1) for block in run)
        else:
            frames = at_rate(map(_as_frame, run), rate)
            yield from (frame.to_ndarray()[0].clip(-1, 1) for frame in frames)


def stream(source: Source, rate: int) -> Iterator[np.ndarray]:
    """Blocks of mono float32 samples in [-1, 1]."""
    return resampled(decode(source), rate)


def read(source: Source, rate: int) -> np.ndarray:
    return _join(stream(source, rate))


def resample(samples: np.ndarray, rate: int, target: int) -> np.ndarray:
    """What `read` gives for a WAV file of these samples, shaped (time,) or with channels.

    Floats span [-1, 1], and integers their type's range. In a list or a type of 32 bits or more,
    values that fit 16 or 24 bits are taken as such.
    """
    with _blame("the samples"):
        samples = np.asarray(samples)
        if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2) or not samples.size:
            raise ValueError("not audio; give an array of numbers, with one or two axes")
        samples = np.atleast_2d(samples)
        samples = samples.T if len(samples) > samples.shape[1] else samples
        channels, length = samples.shape
        _check_limits(Header(length / max(rate, 1), rate, channels))
        parts = (samples[:, i : i + BLOCK] for i in range(0, length, BLOCK))
        blocks = (Block(mono, int(rate)) for mono in mix(parts, bits_in_use(samples)))
        return _join(resampled(blocks, target))


def describe(source: Source) -> str:
    """A source as messages name it."""
    parts = [source.path if source.command is None else f"{source.path} ({source.command})"]
    if source.channel is not None:
        parts.append(f"channel {channel_name(source.channel)}")
    if source.start is not None or source.end is not None:
        end = "the end" if source.end is None else f"{source.end:g} s"
        parts.append(f"{source.start or 0:g} s to {end}")
    return ", ".join(parts)


def misfit(source: Source, header: Header) -> str:
    """Why a file with this header cannot hold the source, or nothing."""
    if (source.channel or 0) >= header.channels:
        return f"the file has only {header.channels} channel(s); correct the channel"
    if (source.start or 0) >= header.seconds or (source.end or 0) > header.seconds + OVERSHOOT:
        return (
            f"the segment is past the end of the file, which lasts {header.seconds:.2f} s; "
            "correct its times"
        )
    return ""


@contextmanager
def _blame(name: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise AudioError(f"{name}: {error.strerror}; check the path") from error
    except (av.FFmpegError, OSError) as error:
        raise AudioError(f"{name}: {DAMAGED} ({error.strerror})") from error
    except ValueError as error:
        raise AudioError(f"{name}: {error}") from error


def _header(container: InputContainer) -> Header:
    track = sound_track(container)
    seconds = track_seconds(container)
    if track.codec_context is None:
        fields = sphere.fields(container.name.removeprefix("file:"))
        if not sphere.is_shortened(fields):
            raise ValueError("FFmpeg has no decoder for its codec; convert it to WAV or FLAC")
        header = Header(
            seconds, int(fields.get("sample_rate", 0)), int(fields.get("channel_count", 1))
        )
    else:
        header = Header(seconds, track.codec_context.sample_rate, track.codec_context.channels)
    if not header.rate or not header.channels:
        raise ValueError(DAMAGED)
    _check_limits(header)
    return header


def _check_limits(header: Header) -> None:
    if not MIN_RATE <= header.rate <= MAX_RATE:
        raise ValueError(
            f"its rate of {header.rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz; resample it"
        )
    if header.channels > MAX_CHANNELS:
        raise ValueError(f"{header.channels} channels are over the limit of {MAX_CHANNELS}; mix it")
    if header.seconds > MAX_HOURS * 3600:
        raise ValueError(TOO_LONG)


def _pick(block: np.ndarray, channel: int | None) -> np.ndarray:
    if channel is None:
        return block
    if channel >= len(block):
        raise ValueError(misfit(Source("", channel=channel), Header(0, 0, len(block))))
    return block[channel : channel + 1]


def _cut(
    blocks: Iterable[np.ndarray], position: int, rate: int, source: Source
) -> Iterator[np.ndarray]:
    """The source's stretch of blocks that begin at sample `position`."""
    limit = MAX_HOURS * 3600 * rate  # a header may understate the length
    first = round((source.start or 0) * rate)
    last = limit + 1 if source.end is None else round(source.end * rate)
    for block in blocks:
        part = block[:, max(first - position, 0) : max(last - position, 0)]
        position += block.shape[1]
        if position > limit:
            raise ValueError(TOO_LONG)
        if part.size:
            yield part
        if position >= last:
            return
    if cause := misfit(source, Header(position / rate, rate, MAX_CHANNELS)):
        raise ValueError(cause)


def _as_frame(block: Block) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(block.samples[None], "fltp", "mono")
    frame.sample_rate = block.rate
    return frame


def _join(blocks: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.float32), *blocks])
