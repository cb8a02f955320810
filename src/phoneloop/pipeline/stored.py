"""Running a pipeline shard by shard, with the values of its costly stages kept in between."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple

import numpy as np

from phoneloop import speech
from phoneloop.batches import batches
from phoneloop.corpus.recording import Recording
from phoneloop.corpus.utterance import Source
from phoneloop.errors import PhoneloopError
from phoneloop.files import file_digest, read_json
from phoneloop.pipeline.graph import CACHE, Learnt, Node
from phoneloop.pipeline.speech import Waveform
from phoneloop.pipeline.stage import Batch, Segment, Stage, Value
from phoneloop.store import Record, Store, write_store

LISTING = "work/shards/{shard}.json"  # where this run finds the shard's audio
BATCH_SECONDS = 100


class Member(NamedTuple):
    """An utterance of a shard."""

    key: str
    source: Source
    digest: str  # of the file, when the run was planned
    transcribed: bool

    def checked_source(self) -> Source:
        if not self.source.command and _file_digest(self.source.path) != self.digest:
            raise PhoneloopError(f"{self.source.path} has changed during the run. Run it again.")
        return self.source


def read_shard(shard: str) -> list[list[Member]]:
    """Its utterances, in the groups that are adapted together."""
    listed = read_json(LISTING.format(shard=shard))
    return [[Member(key, Source(*at), *rest) for key, at, *rest in group] for group in listed]


def store_of(node: Node, shard: str) -> str:
    return node.path(f"{shard}.store")


def stored_inputs(stage: Stage) -> list[Stage]:
    """The nearest stages before this one whose values can be read, or else its waveforms."""
    found: list[Stage] = []
    for before in stage.inputs():
        if isinstance(before, Stage):
            found += [before] if _is_readable(before) else stored_inputs(before)
    return list(dict.fromkeys(found))


def learnt_files(node: Node) -> list[str]:
    """Those that the run itself has to make."""
    paths = (path for learnt in node.find(Learnt) for path in learnt.paths)
    return list(dict.fromkeys(path for path in paths if path.startswith(CACHE)))


@dataclass(frozen=True)
class Stored(Node, Generic[Value]):
    """A stage's values on some shards. With `fresh`, or no rule, they come from its inputs'."""

    stage: Stage[Value]
    shards: tuple[str, ...] = field(compare=False)
    fresh: bool = False
    folder: str = field(default=".", compare=False)  # the run's

    @functools.cached_property
    def sources(self) -> list[Stage]:
        return [self.stage] if self.stage.rule and not self.fresh else stored_inputs(self.stage)

    @property
    def stores(self) -> list[str]:
        return [store_of(_holder(one), shard) for one in self.sources for shard in self.shards]

    @property
    def files(self) -> list[str]:
        """All that a job reads to get these values."""
        return [*self.stores, *learnt_files(self.stage)]

    def count(self, key: str) -> int:
        """An utterance's segments: none if it is unusable."""
        return self._store(self.sources[0]).count(key)

    def segment(self, key: str, index: int) -> Segment:
        """For a stage that needs no audio."""
        records = {source: self._store(source).record(key, index) for source in self.sources}
        given = {source: source.unpack(record) for source, record in records.items()}
        return Segment(frames_of(records[self.sources[0]]), given)

    def item(self, key: str, index: int) -> tuple[Segment, Value]:
        segment = self.segment(key, index)
        return segment, Batch([[segment]])[self.stage][0]

    def items(self, key: str) -> Iterator[tuple[Segment, Value]]:
        return (self.item(key, index) for index in range(self.count(key)))

    def values(self, key: str) -> list[Value]:
        return [value for _, value in self.items(key)]

    def segments(self, member: Member) -> Iterator[Segment]:
        """For any stage: those that take samples get them from the audio."""
        streams = (self._stream(source, member) for source in self.sources)
        for found in zip(*streams, strict=True):
            given = {source: value for source, (_, value) in zip(self.sources, found, strict=True)}
            yield Segment(found[0][0], given, member.key)

    def _stream(self, source: Stage, member: Member) -> Iterator[tuple[np.ndarray, object]]:
        records = self._store(source).records(member.key)
        if not isinstance(source, Waveform):
            yield from ((frames_of(record), source.unpack(record)) for record in records)
        elif found := [speech.Segment(**record) for record in records]:
            clips = source.clips(Recording(member.checked_source()), found)
            yield from ((clip.frames, clip) for clip in clips)

    def _store(self, source: Stage) -> Store:
        if source not in self._stores:
            paths = (f"{self.folder}/{store_of(_holder(source), shard)}" for shard in self.shards)
            self._stores[source] = Store(paths)
        return self._stores[source]

    @functools.cached_property
    def _stores(self) -> dict[Stage, Store]:
        return {}


def apply_to_shard(stage: Stage, shard: str) -> None:
    """Store a stage's values."""
    inputs = Stored(stage, (shard,), fresh=True)

    def groups() -> Iterator[list[tuple[str, Segment]]]:
        for members in read_shard(shard):
            own = ((member.key, s) for member in members for s in inputs.segments(member))
            yield from [list(own)] if stage.per_speaker else ([one] for one in own)

    def records() -> Iterator[tuple[str, Record]]:
        for some in batches(filter(None, groups()), _seconds, BATCH_SECONDS):
            batch = Batch([[segment for _, segment in group] for group in some])
            keys = [key for group in some for key, _ in group]
            for key, segment, value in zip(keys, batch.segments, batch[stage], strict=True):
                yield key, stage.pack(value) | {"runs": _runs(segment.frames)}

    write_store(store_of(stage, shard), records())


_file_digest = functools.cache(file_digest)


def _is_readable(stage: Stage) -> bool:
    return bool(stage.rule) or isinstance(stage, Waveform)


def _holder(source: Stage) -> Node:
    return source.speech if isinstance(source, Waveform) else source


def _seconds(group: Iterable[tuple[str, Segment]]) -> float:
    return sum(segment.seconds for _, segment in group)


def _runs(frames: np.ndarray) -> np.ndarray:
    """[run, (first, end)] of consecutive frames."""
    starts = np.flatnonzero(np.diff(frames, prepend=-2) != 1)
    return np.c_[frames[starts], frames[starts] + np.diff(starts, append=len(frames))]


def frames_of(record: Record) -> np.ndarray:
    runs: Sequence[list[int]] = record["runs"].tolist()
    return np.concatenate([np.arange(first, end) for first, end in runs])
