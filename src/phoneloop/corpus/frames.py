"""A sound track's decoded frames: from any time, and gathered into blocks."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby

import av
import numpy as np
from av.container import InputContainer

from phoneloop.corpus.container import sound_track

BLOCK = 1 << 17  # samples
PREROLL = 0.5  # seconds that a lossy decoder needs to settle after a seek
UNFRAMED = (
    "mpeg",
    "mpegts",
    "mp3",
)  # just after a seek, their frames' times and rates may be wrong


def decode_frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """At least one frame. A few bad packets pass, such as a tag or a cut at the end of an MP3."""
    good = bad = 0
    for packet in container.demux(sound_track(container)):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            bad += 1
            if bad > 2 + good // 100:
                raise
            continue
        good += len(frames)
        yield from frames
    if not good:
        raise ValueError("holds no audio, or is damaged; replace it or leave it out")


def seek(container: InputContainer, start: float) -> tuple[float, Iterator[av.AudioFrame]]:
    """Frames from no later than `start`, and the time of the first."""
    track = sound_track(container)
    # FFmpeg guesses the place of an ADPCM block from the bit rate, so those are read through.
    if (
        start > PREROLL
        and track.time_base
        and not (track.codec_context.name).startswith(("adpcm", "gsm_ms"))
    ):
        zero = track.start_time or 0
        if "matroska" in container.format.name:  # its start time leaves out the codec's delay
            zero = next(decode_frames(container)).pts or 0
        for target in (start - PREROLL, start - 30):  # the second is for coarse indexes
            try:
                container.seek(zero + int(max(target, 0) / track.time_base), stream=track)
                first = next(frames := decode_frames(container))
            except (av.FFmpegError, ValueError):
                continue
            if first.pts is None or (first.pts - zero) * track.time_base > start:
                continue
            if container.format.name in UNFRAMED:
                first, frames = _skip(first, frames, zero + int(start / track.time_base))
            return float(((first.pts or 0) - zero) * track.time_base), chain([first], frames)
        container.seek(0)
    return 0.0, decode_frames(container)


def _skip(
    first: av.AudioFrame, frames: Iterator[av.AudioFrame], pts: int
) -> tuple[av.AudioFrame, Iterator[av.AudioFrame]]:
    """The last frame that starts by `pts`, and those after it."""
    for frame in frames:
        if frame.pts is None or frame.pts > pts:
            return first, chain([frame], frames)
        first = frame
    return first, frames


def gather(frames: Iterable[av.AudioFrame], rate: int) -> Iterator[np.ndarray]:
    """A codec's small frames as arrays shaped (channels, time), all at one rate.

    Broadcasts, and files joined end to end, can change their rate and channels midway.
    """
    for (own_rate, *_), run in groupby(frames, _kind):
        queue = av.AudioFifo()
        for frame in run if own_rate == rate else at_rate(run, rate):
            frame.pts = None
            queue.write(frame)
            if queue.samples >= BLOCK:
                yield from _drain(queue)
        yield from _drain(queue)


def at_rate(frames: Iterable[av.AudioFrame], rate: int) -> Iterator[av.AudioFrame]:
    resampler = av.AudioResampler("fltp", rate=rate, threads=1)  # more would hang a fork
    for frame in frames:
        frame.pts = None
        yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _kind(frame: av.AudioFrame) -> tuple[int, str, int]:
    return frame.sample_rate, frame.format.name, frame.layout.nb_channels


def _drain(queue: av.AudioFifo) -> Iterator[np.ndarray]:
    if frame := queue.read():
        samples = frame.to_ndarray()
        yield samples if frame.format.is_planar else samples.reshape(frame.samples, -1).T
