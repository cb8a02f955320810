"""Opens a recording with FFmpeg, as a local file and nothing else."""

import os
import stat
import subprocess
import tempfile
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import av
from av.container import InputContainer
from av.stream import Disposition

from phoneloop.corpus import sphere

# FFmpeg's formats that hold sound themselves. Playlists and scripts, which name other files
# and addresses, are not among them.
FORMATS = (
    "wav,mp3,flac,ogg,mov,matroska,nistsphere,aiff,aac,w64,aa,aax,ac3,act,adx,alaw,amr,amrnb,amrwb,"
    "ape,asf,au,avi,avr,caf,codec2,dsf,dss,dts,dtshd,dv,eac3,flv,g722,g723_1,g729,gsm,iff,ilbc,"
    "ircam,loas,mlp,mpc,mpc8,mpeg,mpegts,mulaw,mxf,nsp,nut,oma,pvf,qcp,rm,shn,sln,sox,tak,truehd,"
    "tta,voc,vqf,wv,wve,xwma"
)
OPTIONS = {"protocol_whitelist": "file", "format_whitelist": FORMATS}
# Searching a WAV file's samples for a hidden codec takes four times as long as reading a clip.
WAV_OPTIONS = OPTIONS | {"max_probe_packets": "1"}
# Before 19, PyAV refuses a file whose tags are not UTF-8 unless it is told otherwise.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
ASIDE = Disposition.comment | Disposition.visual_impaired  # tracks that talk about the programme
UNKNOWN_SIZE = 0x7FFF0000  # a WAV file that was written to a pipe states this or more
MAX_UNPACKED_HOURS = 2  # shortened files are unpacked in memory

_last_mp3: dict[Hashable, InputContainer] = {}


def open_file(path: str) -> InputContainer:
    """A ValueError says why the file cannot be audio."""
    status = os.stat(path)  # noqa: PTH116
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("not a regular file; save the audio to one")
    if not status.st_size:
        raise ValueError("the file is empty; replace it or leave it out")
    options = WAV_OPTIONS if path.lower().endswith(".wav") else OPTIONS
    container = av.open(f"file:{path}", container_options=options, **ANY_TAGS)
    if not container.streams.audio:
        container.close()
        raise ValueError("the file has no sound track; replace it or leave it out")
    if decoder := sound_track(container).codec_context:
        decoder.thread_count = 1
    return container


def sound_track(container: InputContainer) -> av.AudioStream:
    """The one that a player would choose: the default track, or else the first ordinary one."""

    def rank(track: av.AudioStream) -> tuple[bool, ...]:
        is_empty = track.codec_context is None or not track.codec_context.channels
        return (
            is_empty,
            not track.disposition & Disposition.default,
            bool(track.disposition & ASIDE),
        )

    tracks = container.streams.audio
    return tracks[0] if len(tracks) == 1 else min(tracks, key=rank)


def track_seconds(container: InputContainer) -> float:
    """FFmpeg's figure for the sound track, which may be an estimate, or 0."""
    track = sound_track(container)
    if track.duration is not None and track.time_base:
        return float(track.duration * track.time_base)
    return (container.duration or 0) / av.time_base


def stated_seconds(container: InputContainer) -> float:
    """The length that the file's header promises for its sound, or 0 if it has none."""
    track, seconds, kind = sound_track(container), track_seconds(container), container.format.name
    size = container.size or 0
    byte_rate = (track.codec_context.bit_rate or 0) / 8 if track.codec_context else 0
    if kind in ("wav", "aiff"):  # FFmpeg may have gone by the file's size instead
        with Path(container.name.removeprefix("file:")).open("rb") as file:
            magic, count = file.read(4), file.read(4)
        promised = int.from_bytes(count, "little" if magic == b"RIFF" else "big")
        if promised >= UNKNOWN_SIZE or not byte_rate:
            return 0
        return max(seconds, promised / byte_rate if promised > size else 0)
    if kind in ("mp3", "aac"):  # a guess from the bit rate fits the file's size
        return seconds if seconds * byte_rate > 1.05 * size else 0
    if track.duration is None and len(container.streams) > 1:  # the picture may outlast the sound
        ends = (float(p.pts * p.time_base) for p in container.demux() if p.pts is not None)
        return 0 if max(ends, default=0) > seconds - 1 else seconds
    return seconds


@contextmanager
def open_samples(path: str, command: str | None, seeks: bool = False) -> Iterator[InputContainer]:
    """A container whose sound track FFmpeg can decode, and seek in if asked."""
    if command is None:
        with _reopen(path) if seeks else open_file(path) as container:
            decodes = sound_track(container).codec_context is not None
            if (decodes and not seeks) or not sphere.is_shortened(sphere.fields(path)):
                yield container
                return
            if (container.duration or 0) > MAX_UNPACKED_HOURS * 3600 * av.time_base:
                raise ValueError(
                    f"shortened audio is limited to {MAX_UNPACKED_HOURS} hours; convert it to WAV"
                )
    unpacked = _unpack(path, command, _version(path))
    with open_file(f"/dev/fd/{unpacked.fileno()}") as container:
        yield container


def _version(path: str) -> Hashable:
    status = Path(path).stat()
    return path, status.st_ctime_ns, status.st_size, os.getpid()  # a fork shares file offsets


@contextmanager
def _reopen(path: str) -> Iterator[InputContainer]:
    """Keep the last MP3 file open: it has no index but the one that FFmpeg builds as it seeks."""
    version = _version(path)
    with ExitStack() as stack:
        container = _last_mp3.pop(version, None) or open_file(path)
        stack.enter_context(container)
        yield container
        if container.format.name == "mp3":
            stack.pop_all()
            _last_mp3.clear()
            _last_mp3[version] = container


@lru_cache(maxsize=1)
def _unpack(path: str, command: str | None, version: Hashable) -> IO[bytes]:
    """A command's output or a shortened file, in a nameless file kept for the next segment."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    if command is not None:
        done = subprocess.run(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.PIPE
        )
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise ValueError(f"the command failed with status {done.returncode}: {said}")
    else:
        import desphere

        try:
            desphere.sph_to_wav(path, file)
        except (desphere.DesphereError, IndexError) as error:
            raise ValueError(f"damaged shorten data ({error}); copy the file again") from error
    file.flush()
    return file
