"""One pass over a frame scorer's phone loop: the best path, and the n-gram counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phoneloop.batches import batches
from phoneloop.decoding.pruning import is_searched_whole, prune
from phoneloop.decoding.settings import Decoder, Engine, Lattices
from phoneloop.decoding.trellis import Trellis, all_paths
from phoneloop.decoding.viterbi import BestPath, best_path
from phoneloop.ngrams.counts import Counts, path_counts
from phoneloop.ngrams.expected import expected_counts
from phoneloop.pipeline.stage import Batch, FrameScorer, Scores, Stage
from phoneloop.store import Record

LATTICE_FRAMES = 10_000  # are worth a start of Kaldi


class Decoded(NamedTuple):
    path: BestPath
    log_likelihood: float  # of the speech along the path
    gain: float  # in that, since the first pass
    counts: Counts | None
    feature_transform: np.ndarray | None
    mean_transform: np.ndarray | None
    lattice: bytes | None


@dataclass(frozen=True)
class Decode(Stage[Decoded]):
    scorer: FrameScorer
    engine: Engine = "exact"
    decoder: Decoder = Decoder()
    lattices: Lattices = Lattices()
    count: bool = True

    rule = "decode"

    @property
    def name(self) -> str:
        return self.scorer.name

    @property
    def uses_kaldi(self) -> bool:
        return self.engine == "lattice"

    def apply(self, batch: Batch) -> Iterator[Decoded]:
        for scores, trellis, lattice in self._search(batch):
            path, matrix = best_path(trellis), scores.log_likelihoods
            total = float(matrix[np.arange(len(matrix)), trellis.loop.pdfs[path]].sum(dtype=float))
            gain = 0.0 if scores.unadapted is None else total - scores.unadapted
            counts = self._counts(trellis, path) if self.count else None
            transforms = scores.feature_transform, scores.mean_transform
            yield Decoded(path, total, gain, counts, *transforms, lattice)

    def _search(self, batch: Batch) -> Iterator[tuple[Scores, Trellis, bytes | None]]:
        scored = self.scorer.apply(batch)  # large, and so not kept in the batch
        loop, is_pruned = self.scorer.loop, self.engine == "lattice"
        if not is_pruned or (is_searched_whole(loop) and not self.lattices.keep):
            for scores in scored:
                trellis = all_paths(loop, scores.log_likelihoods, self.decoder)
                if is_pruned:
                    trellis = prune(trellis, self.lattices.lattice_beam)
                yield scores, trellis, None
            return
        from phoneloop.decoding.lattice import lattice_paths

        for some in batches(scored, lambda scores: len(scores.log_likelihoods), LATTICE_FRAMES):
            matrices = [scores.log_likelihoods for scores in some]
            found = lattice_paths(self.scorer.recognizer, matrices, self.decoder, self.lattices)
            for scores, (trellis, lattice) in zip(some, found, strict=True):
                yield scores, trellis, lattice if self.lattices.keep else None

    def _counts(self, trellis: Trellis, path: BestPath) -> Counts:
        decoder, phones = self.decoder, len(trellis.loop.phones)
        if self.engine == "one-best":
            dense = path_counts(path.segments(trellis.loop)[0], phones, decoder.order)
        else:
            dense = expected_counts(trellis, decoder.order, decoder.skip)
        # A fixed floor would prune short speech harder, and models would not suit long speech.
        return Counts.prune(dense, decoder.count_floor * dense[:phones].sum())

    def pack(self, value: Decoded) -> Record:
        fields = value._asdict() | {
            "path": np.array(value.path, np.uint8),
            "counts": value.counts and value.counts.pack(),
            "lattice": value.lattice and np.frombuffer(value.lattice, np.uint8),
        }
        return {name: field for name, field in fields.items() if field is not None}

    def unpack(self, record: Record) -> Decoded:
        return Decoded(
            BestPath(*record["path"]),
            float(record["log_likelihood"]),
            float(record["gain"]),
            Counts.unpack(record["counts"]) if "counts" in record else None,
            record.get("feature_transform"),
            record.get("mean_transform"),
            record["lattice"].tobytes() if "lattice" in record else None,
        )
