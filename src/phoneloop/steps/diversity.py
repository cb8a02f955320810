"""Eq. 8 and 9 of Leung et al. on each test utterance."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, combinations
from typing import Any

import numpy as np

from phoneloop.files import read_json, write_json
from phoneloop.ngrams.counts import order_starts
from phoneloop.ngrams.diversity import diversity
from phoneloop.pipeline.decode import Decode, Decoded
from phoneloop.pipeline.stored import Stored, read_shard
from phoneloop.steps.speech import index_of
from phoneloop.steps.step import Job, Step


@dataclass(frozen=True)
class Diversity(Step):
    """For one recognizer: the diversity of each pair of systems, and each system's gain."""

    systems: tuple[str, ...]
    passes: tuple[Decode, ...]  # each system's last
    floor: float
    shards: tuple[str, ...] = field(compare=False)

    rule = "diversity"

    @property
    def indexes(self) -> list[str]:
        return [index_of(self, shard) for shard in self.shards]

    def read(self) -> Iterator[tuple[str, dict[str, Any]]]:
        return (item for path in self.indexes for item in read_json(path).items())

    def run(self, job: Job) -> None:
        stores, first = [Stored(one, (job.shard,)) for one in self.passes], self.passes[0]
        size = order_starts(len(first.scorer.loop.phones), first.decoder.order)[-1]

        def counts(segments: list[Decoded]) -> np.ndarray:
            return np.sum([one.counts.dense(size) for one in segments if one.counts], axis=0)

        found = {}
        for key, *_ in chain(*read_shard(job.shard)):
            if stores[0].count(key):
                decoded = [store.values(key) for store in stores]
                pairs = combinations(map(counts, decoded), 2)
                found[key] = {
                    "diversities": [diversity(*pair, self.floor) for pair in pairs],
                    "gains": [sum(one.gain for one in segments) for segments in decoded],
                    "frames": sum(len(one.path.arcs) for one in decoded[0]),
                }
        write_json(index_of(self, job.shard), found, indent=None)
