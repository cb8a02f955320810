"""Training a UBM and an i-vector extractor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.ivector import IVector, Sdc
from phoneloop.pipeline.stored import Stored
from phoneloop.steps.step import Job, Listing, Step
from phoneloop.training import ivector

# Large, and needed only until the next round, so they stay out of the cache.
FEATURES, POSTERIORS, STATISTICS = (
    f"work/.partial-{{step}}/{name}" for name in ("{part}.ark", "{part}.post", "{part}-{round}.acc")
)
UBM_UTTERANCES = 5000


@dataclass(frozen=True)
class FitExtractor(Step):
    """It spans the rules `ubm`, `posteriors`, `statistics` and `extractor`."""

    features: Stored[np.ndarray]
    keys: Listing
    gaussians: int
    dimension: int
    rounds: int
    parts: int

    rule = "extractor"

    @property
    def name(self) -> str:
        return "ivector"

    @property
    def uses_kaldi(self) -> bool:
        return True

    @property
    def ubm(self) -> str:
        return self.path("final.dubm")

    def model(self, rounds: int) -> str:
        return self.path(f"{rounds}.ie")

    def statistics(self, round: int) -> list[str]:
        return [STATISTICS.format(step=self.id, part=i, round=round) for i in range(self.parts)]

    @property
    def embedder(self) -> IVector:
        return IVector(
            cast(Sdc, self.features.stage),
            Learnt("ivector/final.dubm", self.key, self.ubm),
            Learnt("ivector/final.ie", self.key, self.model(self.rounds)),
        )

    @property
    def memory_mb(self) -> int:
        """Kaldi holds a triangle and a few matrices a Gaussian, in the model and in the sums."""
        return 1000 + 12 * self.gaussians * self.dimension * (self.dimension + 300) // 2**20

    def run(self, job: Job) -> None:
        out = Path(job.outputs[0])
        match out.suffix:
            case ".dubm":
                keys = self.keys.read()
                keys = keys[:: 1 + len(keys) // UBM_UTTERANCES]
                count = sum(map(self.features.count, keys))
                ivector.train_ubm(self._segments(keys), count, self.gaussians, out)
                ivector.start_extractor(out, self.dimension, self.model(0))
            case ".ark":
                spoken = list(filter(self.features.count, self.keys.read()))
                ivector.write_features(self._segments(spoken[int(out.stem) :: self.parts]), out)
                ivector.write_posteriors(self.ubm, out, job.outputs[1])
            case ".acc":
                part, round = map(int, out.stem.split("-"))
                tables = (name.format(step=self.id, part=part) for name in (FEATURES, POSTERIORS))
                ivector.accumulate(self.model(round - 1), next(tables), next(tables), out)
            case ".ie":
                round = int(out.stem)
                ivector.update(self.model(round - 1), self.statistics(round), out)

    def _segments(self, keys: Sequence[str]) -> Iterator[np.ndarray]:
        return (features for key in keys for features in self.features.values(key))
