"""Shards: batches of audio that are decoded together.

A shard's list is kept in the cache and never changes. New audio goes into new shards, so what was
decoded before stays valid whatever comes or goes.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from phoneloop.experiment.data import Item
from phoneloop.files import digest, read_json, write_json
from phoneloop.pipeline.stored import Member
from phoneloop.steps.cache import Cache

SHORTEST = 600.0  # seconds: less is not worth a job of its own
Group = tuple[str, ...]  # the keys of utterances that must be decoded together


class Shard(NamedTuple):
    hours: float
    groups: list[Group]


class Shards:
    def __init__(
        self, cache: Cache, items: Iterable[Item], hours: float, cores: int, own: Collection[str]
    ) -> None:
        """`hours` is the most in a shard. `own` are the shards of this folder's last plan."""
        self.cache, self._hours, self._cores, self._own = cache, hours, cores, own
        self._items = {item.key: item for item in items if not item.fault}
        self.used: dict[str, Shard] = {}
        self._known: dict[str, Shard] = {}
        for path in (cache.root / "shards").glob("[!.]*.json"):
            with suppress(OSError, ValueError, TypeError):
                length, groups = read_json(path)
                if digest(groups) == path.stem:
                    self._known[path.stem] = Shard(length, list(map(tuple, groups)))

    def cover(self, items: Iterable[Item], from_audio: Sequence[str]) -> tuple[str, ...]:
        """Shards that hold all these items: those in the cache, and new ones for the rest.

        `from_audio` are the files, with `{shard}` in their names, that are made from the audio.
        A shard that has lost some of its audio serves only where it has these already.
        """
        keys = defaultdict(set)
        for item in items:
            if not item.fault:
                keys[item.group].add(item.key)
        wanted, chosen = {tuple(sorted(group)) for group in keys.values()}, []
        held = {name: wanted.intersection(shard.groups) for name, shard in self._known.items()}
        for name in sorted(held, key=lambda name: (not self._owns(name), -len(held[name]), name)):
            useful, groups = held[name] & wanted, self._known[name].groups
            if not useful or not (self._owns(name) or 2 * len(useful) >= len(groups)):
                continue
            has_audio = all(key in self._items for group in groups for key in group)
            if has_audio or all(self.cache.has(path.format(shard=name)) for path in from_audio):
                chosen.append(name)
                wanted -= useful
        chosen += self._pack(wanted)
        self.used |= {name: self._known[name] for name in chosen}
        return tuple(sorted(chosen))

    @contextmanager
    def for_one_plan(self) -> Iterator[None]:
        """Inside, `used` holds only this plan's shards. It prefers those of earlier plans."""
        earlier, self.used = self.used, {}
        self._own = {*self._own, *earlier}
        yield
        self.used |= earlier

    def members(self, shard: str) -> list[list[Member]]:
        """Those of its utterances that this run has."""
        groups = ([self._items.get(key) for key in group] for group in self.used[shard].groups)
        return [
            [Member(i.key, i.utterance.source, i.sha256, i.transcribed) for i in group if i]
            for group in groups
        ]

    def save(self) -> None:
        for name, shard in self.used.items():
            write_json(self.cache.root / "shards" / f"{name}.json", shard, indent=None)

    def _pack(self, groups: Iterable[Group]) -> list[str]:
        """In the order of the files, so that a recording's segments are read together."""
        ordered = sorted(groups, key=lambda g: (self._items[g[0]].utterance.source.path, g))
        lengths = [sum(self._items[key].seconds for key in group) for group in ordered]
        names = []
        for indices in split_evenly(lengths, self._count(sum(lengths))):
            packed = [ordered[i] for i in indices]
            names.append(digest(packed))
            self._known[names[-1]] = Shard(sum(lengths[i] for i in indices) / 3600, packed)
        return names

    def _owns(self, name: str) -> bool:
        return name in self._own or name in self.used

    def _count(self, seconds: float) -> int:
        """Enough shards to respect the limit, and to keep every core busy to the end."""
        least = math.ceil(seconds / 3600 / self._hours)
        busy = min(math.ceil(least / self._cores) * self._cores, int(seconds / SHORTEST))
        return max(least, busy)


def split_evenly(lengths: Sequence[float], count: int) -> list[list[int]]:
    """At most `count` runs of consecutive indices, of about the same total length."""
    runs: dict[int, list[int]] = {}
    total, reached = sum(lengths) or 1, 0.0
    for i, length in enumerate(lengths):
        runs.setdefault(min(count - 1, int(count * (reached + length / 2) / total)), []).append(i)
        reached += length
    return list(runs.values())
