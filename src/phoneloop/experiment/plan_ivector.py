"""The extractors of the system `ivector`: the model's, and one for each fold that is tested."""

import math
from collections.abc import Sequence

from phoneloop.experiment.data import Item
from phoneloop.experiment.planner import Planner, hours, usable
from phoneloop.pipeline.ivector import Sdc
from phoneloop.steps.ivector import FitExtractor
from phoneloop.steps.report import FOLDS
from phoneloop.steps.step import Listing

IVECTOR, RATE = "ivector", 8000
MOST_GAUSSIANS, MOST_DIMENSIONS = 2048, 600  # as in egs/lre07
PART_HOURS, MOST_PARTS = 10, 20


def plan_extractors(planner: Planner) -> list[FitExtractor]:
    """The model's is the first. None of the others has heard its fold."""
    given, training = planner.config.ivector, usable(planner.data.training)
    features = Sdc(planner.front_ends.waveform(RATE))
    gaussians, dimension = suited_size(training, planner.config.features.segment_seconds)

    def extractor(items: Sequence[Item]) -> FitExtractor:
        parts = given.parts or min(MOST_PARTS, math.ceil(hours(items) / PART_HOURS))
        return FitExtractor(
            planner.stored(features, training),
            Listing(sorted({item.key for item in items})),
            given.gaussians or gaussians,
            given.dimension or dimension,
            given.rounds,
            min(parts, math.ceil(len(items) / 2)),
            hours=hours(items),
        )

    folds = sorted({i.utterance.fold for i in training}) if FOLDS in planner.data.tests else []
    others = ([item for item in training if item.utterance.fold != fold] for fold in folds)
    return list(map(extractor, [training, *others]))


def suited_size(items: Sequence[Item], segment_seconds: float) -> tuple[int, int]:
    """Gaussians and dimensions: 128 and 140 for two hours, and Kaldi's for a thousand."""
    segments = sum(max(1, round(item.seconds / segment_seconds)) for item in items)
    gaussians = 2 ** round(math.log2(100 * math.sqrt(hours(items))))
    dimension = min(10 * round(12 * hours(items) ** 0.25), segments // 5)
    return min(MOST_GAUSSIANS, max(2, gaussians)), min(MOST_DIMENSIONS, max(2, dimension))
