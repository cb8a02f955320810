"""Frame scorers of Gaussian mixtures: as trained, and adapted to the speech at hand."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.adaptation.mllr import ESTIMATORS
from phoneloop.adaptation.model import AdaptedModel
from phoneloop.adaptation.statistics import accumulate
from phoneloop.pipeline.decode import Decode, Decoded
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.stage import Batch, FrameScorer, FrontEnd, Scores
from phoneloop.systems.definitions import MULTPR, Adaptation, System


@dataclass(frozen=True)
class GmmScorer(FrameScorer):
    front_end: FrontEnd
    parts: tuple[Learnt, ...]  # a recognizer's folder, or several that are joined as MultPR
    model: str = "si"  # or sat, or alignment for the SAT model's first pass

    @property
    def name(self) -> str:
        return self.parts[0].name if len(self.parts) == 1 else MULTPR

    @property
    def recognizer(self) -> Recognizer:
        return _load(tuple((part.name, part.location, part.content) for part in self.parts))

    @property
    def gmm(self) -> AdaptedModel:
        return AdaptedModel(getattr(self.recognizer, self.model))

    def apply(self, batch: Batch) -> Iterator[Scores]:
        return (Scores(self.gmm.log_likelihoods(features)) for features in batch[self.front_end])


@dataclass(frozen=True)
class Adapted(FrameScorer):
    """One step of MLLR, estimated on the best paths of the pass before and on top of its model."""

    scorer: GmmScorer
    before: Decode
    step: str
    adaptation: Adaptation

    @property
    def name(self) -> str:
        return f"{self.before.scorer.name} {self.scorer.model} {self.step}"

    @property
    def recognizer(self) -> Recognizer:
        return self.scorer.recognizer

    @property
    def per_speaker(self) -> bool:
        return self.adaptation.per == "speaker"

    def apply(self, batch: Batch) -> Iterator[Scores]:
        speech, before = batch[self.scorer.front_end], batch[self.before]
        alone = [slice(i, i + 1) for i in range(len(speech))]
        for group in batch.speakers if self.per_speaker else alone:
            model = self.estimate(np.concatenate(speech[group]), before[group])
            transforms = model.feature_transform, model.mean_transform
            for features, last in zip(speech[group], before[group], strict=True):
                unadapted = last.log_likelihood - last.gain
                yield Scores(model.log_likelihoods(features), *transforms, unadapted)

    def estimate(self, features: np.ndarray, before: Sequence[Decoded]) -> AdaptedModel:
        model = self.scorer.gmm.then(before[0].feature_transform, before[0].mean_transform)
        last, aligner = self.before.scorer, None
        if isinstance(last, GmmScorer) and last.model == "alignment":
            aligner = last.gmm
        pdfs = np.concatenate([self.loop.pdfs[segment.path] for segment in before])
        for kind in self.step.split("+"):
            seen = accumulate(model, features, pdfs, aligner=aligner)
            model = ESTIMATORS[kind](model, seen, self.adaptation.prior_frames)
        return model


def chain(first: Decode, system: System, adaptation: Adaptation) -> Decode:
    """A system's last pass, from the plain one. Systems share their common passes."""
    scorer = first.scorer
    if not system.steps:
        return first
    assert isinstance(scorer, GmmScorer)
    last = first
    if system.model == "sat":
        last = replace(first, scorer=replace(scorer, model="alignment"), count=False)
    for step in system.steps:
        adapted = Adapted(replace(scorer, model=system.model), last, step, adaptation)
        last = replace(first, scorer=adapted)
    return last


@functools.lru_cache(maxsize=16)
def _load(parts: tuple[tuple[str, str, str], ...]) -> Recognizer:
    return Recognizer.load_all({name: location for name, location, _ in parts})
