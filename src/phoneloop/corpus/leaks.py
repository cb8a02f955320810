"""Speakers and recordings that are on both sides of a test."""

import hashlib
import math
import os
from collections import defaultdict
from collections.abc import (
    Callable,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    Sequence,
)
from contextlib import suppress

import numpy as np

from phoneloop.corpus import audio
from phoneloop.corpus.speakers import scopes
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import AudioError
from phoneloop.files import file_digest

Sides = Mapping[str, Sequence[Utterance]]  # by a name for messages, such as "fold 2"

TOUCH = 0.05  # seconds that neighbouring segments may share
EXCERPT = 4096  # bytes


def shared_speakers(sides: Sides) -> tuple[list[str], list[str]]:
    """Messages for the speakers on two sides, and for mere serial numbers that may be."""
    seen: dict[Hashable, tuple[str, Utterance]] = {}
    sure: dict[str, str] = {}
    unsure: dict[str, str] = {}
    for side, utterances in sides.items():
        for utterance in filter(lambda u: u.speaker, utterances):
            name = utterance.speaker
            for scope in ("anywhere", *scopes(utterance)):
                other_side, other = seen.setdefault((name, scope), (side, utterance))
                if other_side != side:
                    found = unsure if scope == "anywhere" else sure
                    found.setdefault(
                        name,
                        f"{utterance.origin}: speaker {name!r} is in both {side} and {other_side} "
                        f"({other.origin}); keep each speaker on one side, "
                        "or rename one if they are two people",
                    )
    return list(sure.values()), [message for name, message in unsure.items() if name not in sure]


def find_copies(paths: Iterable[str], digests: MutableMapping[str, str]) -> dict[str, str]:
    """For each file that has the same bytes as another, the first of them.

    Only files of one size are opened, and only those that agree on an excerpt are read whole.
    """

    def excerpt(path: str) -> str:
        if path not in digests:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                file.seek(max(os.fstat(file.fileno()).st_size - EXCERPT, 0) // 2)
                digests[path] = hashlib.sha1(file.read(EXCERPT)).hexdigest()
        return digests[path]

    groups = [sorted(set(paths))]
    for key in (os.path.getsize, excerpt, file_digest):
        groups = [alike for group in groups for alike in _alike(group, key)]
    return {path: group[0] for group in groups for path in group}


def _alike(paths: list[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for path in paths:
        with suppress(OSError):  # it is reported when its audio is wanted
            groups[key(path)].append(path)
    return [group for group in groups.values() if len(group) > 1]


def shared_recordings(sides: Sides, copies: Mapping[str, str]) -> Iterator[str]:
    """A message for each utterance whose speech is on another side too."""
    recordings = defaultdict(list)
    for side, utterances in sides.items():
        for utterance in utterances:
            source = utterance.source
            recordings[copies.get(source.path, source.path), source.command].append(
                (side, utterance)
            )
    for uses in recordings.values():
        playing: list[tuple[str, Utterance]] = []
        for side, utterance in sorted(uses, key=lambda use: use[1].source.start or 0):
            source = utterance.source
            now = (source.start or 0) + TOUCH
            playing = [use for use in playing if (use[1].source.end or math.inf) > now]
            for other_side, other in playing:
                channels = {source.channel, other.source.channel}
                if other_side != side and (len(channels) == 1 or None in channels):
                    if _has_sound(source):
                        yield (
                            f"{utterance.origin}: an identical recording is in both {side} "
                            f"({audio.describe(source)}) and {other_side} "
                            f"({audio.describe(other.source)}); remove one of them"
                        )
                    break
            playing.append((side, utterance))


def _has_sound(source: Source) -> bool:
    """Silent files are all alike, and give nothing away."""
    with suppress(AudioError):
        return any(np.ptp(block) > 0 for block in audio.stream(source, 8000))
    return False
