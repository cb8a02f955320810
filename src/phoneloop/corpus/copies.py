"""Recordings that are there more than once, found without comparing all pairs."""

import math
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from phoneloop.corpus.components import components
from phoneloop.corpus.fingerprint import BITS
from phoneloop.corpus.memory import Memory
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.files import file_digest

Copies = Mapping[Source, Source]  # for each source that sounds the same as another, the first

NEAR = 88  # bits in which a copy's fingerprint may differ; others differ in about 128
ORDERS, NEIGHBOURS = 200, 4  # of the search for near fingerprints
TOUCH = 0.05  # seconds that neighbouring segments may share
EXCERPT = 4096  # bytes


def find_copies(seconds: Mapping[Source, float], memory: Memory) -> dict[Source, Source]:
    """The copies among sources of these lengths, as heard.

    A segment of a copied tape counts as that stretch of the first tape, however that one is cut.
    """
    moved = {}
    if any(source != _whole(source) for source in seconds):
        lengths = {_whole(s): memory.headers[s.command or s.path].seconds for s in seconds}
        tapes = _match(lengths, memory)
        for source in seconds:
            if tape := tapes.get(_whole(source)):
                moved[source] = tape._replace(start=source.start, end=source.end)
    clips = _match({moved.get(s, s): length for s, length in seconds.items()}, memory)
    return clips | {source: clips.get(first, first) for source, first in moved.items()}


def _whole(source: Source) -> Source:
    return source._replace(start=None, end=None)


def _match(seconds: Mapping[Source, float], memory: Memory) -> dict[Source, Source]:
    """Join each source to its nearest if they sound the same, until no more join."""
    sources = sorted(filter(memory.fingerprint, seconds), key=lambda s: (s.path, repr(s)))
    packed = b"".join(map(memory.fingerprint, sources))
    prints = np.frombuffer(packed, np.uint8).reshape(-1, BITS // 8)
    files = np.unique([source.command or source.path for source in sources], return_inverse=True)[1]
    joined: list[tuple[int, int]] = []
    first: dict[int, int] = {}
    while True:
        # In order of length, which settles ties between recordings that open alike.
        left = [i for i in range(len(sources)) if first.get(i, i) == i]
        left.sort(key=lambda i: seconds[sources[i]])
        count = len(joined)
        for pair in nearest_pairs(prints[left], files[left]):
            i, j = sorted(left[k] for k in pair)
            shorter = min(seconds[sources[i]], seconds[sources[j]])
            if memory.same_sound(sources[i], sources[j], shorter):
                joined.append((i, j))
        if len(joined) == count:
            return {sources[i]: sources[j] for i, j in first.items()}
        first = components(joined)


def nearest_pairs(prints: np.ndarray, files: np.ndarray) -> list[tuple[int, int]]:
    """Each row of packed bits with its nearest from another file, where that is `NEAR`.

    Sorted by randomly chosen bits, near rows are often neighbours (Charikar, 2002).
    """
    bits = np.unpackbits(prints, axis=1).T.copy()
    words = prints.view(np.uint64).T.copy()
    least, nearest = np.full(len(prints), NEAR + 1), np.full(len(prints), -1)
    random = np.random.default_rng(0)
    for _ in range(ORDERS if len(prints) > 1 else 0):
        keys = np.zeros(len(prints), np.uint32)
        for chosen in random.choice(BITS, 24, replace=False):
            keys += keys + bits[chosen]
        order = np.argsort(keys, kind="stable")
        ordered = words.take(order, axis=1)
        for step in range(1, NEIGHBOURS + 1):
            differing = np.bitwise_count(ordered[:, step:] ^ ordered[:, :-step])
            distances = differing.sum(axis=0, dtype=np.int16)
            near = np.flatnonzero(distances <= NEAR)
            pairs = order[near], order[near + step]
            for rows, others in (pairs, pairs[::-1]):
                better = (distances[near] < least[rows]) & (files[rows] != files[others])
                least[rows[better]], nearest[rows[better]] = distances[near][better], others[better]
    return sorted({(min(i, j), max(i, j)) for i, j in enumerate(nearest.tolist()) if j >= 0})


def identical_files(paths: Iterable[str], digests: Mapping[str, str]) -> dict[str, str]:
    """For each file that has the same bytes as another, the first of them.

    Only files of one size are opened, and only those that agree on an excerpt are read whole.
    """
    groups = [sorted(set(paths))]
    known = all(path in digests for path in groups[0])
    for key in (digests.get,) if known else (os.path.getsize, _excerpt, file_digest):
        groups = [alike for group in groups for alike in _alike(group, key)]
    return {path: group[0] for group in groups for path in group}


def _excerpt(path: str) -> int:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        file.seek(max(os.fstat(file.fileno()).st_size - EXCERPT, 0) // 2)
        return zlib.crc32(file.read(EXCERPT))


def _alike(paths: list[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for path in paths:
        with suppress(OSError):  # it is reported when its audio is wanted
            groups[key(path)].append(path)
    return [group for group in groups.values() if len(group) > 1]


def overlaps(utterances: Sequence[Utterance], copies: Copies) -> Iterator[tuple[int, int]]:
    """Pairs of indices that share speech: not all, but enough to connect all that do."""
    recordings = defaultdict(list)
    for index, utterance in enumerate(utterances):
        source = copies.get(utterance.source, utterance.source)
        use = source.start or 0, index, source.end or math.inf, source.channel
        recordings[source.path, source.command].append(use)
    for uses in recordings.values():
        playing: dict[int | None, tuple[float, int]] = {}  # on each channel, the last to end
        for start, index, end, channel in sorted(uses):
            for other_channel, (other_end, other) in playing.items():
                audible = channel == other_channel or None in (channel, other_channel)
                if audible and other_end > start + TOUCH:
                    yield index, other
            if channel not in playing or end > playing[channel][0]:
                playing[channel] = end, index
