"""Frame scorers of Gaussian mixtures: as trained, and adapted to the speech at hand."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.adaptation.mllr import ESTIMATORS
from phoneloop.adaptation.model import AdaptedModel
from phoneloop.adaptation.statistics import LEAST_POSTERIOR, ROUGH_POSTERIOR, Statistics, accumulate
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.stage import Batch, FrameScorer, FrontEnd, Scores, Stage
from phoneloop.systems.definitions import MULTPR, Adaptation, System


@dataclass(frozen=True)
class GmmScorer(FrameScorer):
    front_end: FrontEnd
    parts: tuple[Learnt, ...]  # a recognizer's folder, or several that are joined as MultPR
    model: str = "si"  # or sat, or alignment for the SAT model's first pass
    quantized: bool = False  # likelihoods from products of 16-bit integers

    @property
    def name(self) -> str:
        return self.parts[0].name if len(self.parts) == 1 else MULTPR

    @property
    def recognizer(self) -> Recognizer:
        return _load(tuple((part.name, part.location, part.content) for part in self.parts))

    @property
    def gmm(self) -> AdaptedModel:
        return AdaptedModel(getattr(self.recognizer, self.model), quantized=self.quantized)

    def apply(self, batch: Batch) -> Iterator[Scores]:
        return map(Scores, map(self.gmm.log_likelihoods, batch[self.front_end]))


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
        kinds = tuple(self.step.split("+"))
        models = batch[_Estimate(self.scorer, self.before, kinds, self.adaptation)]
        speech, before = batch[self.scorer.front_end], batch[self.before]
        for group, kept in zip(_groups(batch, self.adaptation), models, strict=True):
            model = kept.then()  # a copy, so that its packed Gaussians do not stay in the batch
            transforms = model.feature_transform, model.mean_transform
            for features, last in zip(speech[group], before[group], strict=True):
                unadapted = last.log_likelihood - last.gain
                yield Scores(model.log_likelihoods(features), *transforms, unadapted)


@dataclass(frozen=True)
class _Estimate(Stage[AdaptedModel]):
    """The model of a pass after some kinds of MLLR on its paths, for each of `_groups`.

    It and `_Accumulate` are stages so that a batch keeps them: A2 to A5 share their statistics, as
    do B2 and B3, and A5 starts from A3's transform. They cost less than storing them would.
    """

    scorer: GmmScorer
    before: Decode
    kinds: tuple[str, ...]
    adaptation: Adaptation

    def apply(self, batch: Batch) -> Iterator[AdaptedModel]:
        if not self.kinds:
            model, before = self.scorer.gmm, batch[self.before]
            firsts = (before[group.start] for group in _groups(batch, self.adaptation))
            return (model.then(first.feature_transform, first.mean_transform) for first in firsts)
        earlier, estimator = replace(self, kinds=self.kinds[:-1]), ESTIMATORS[self.kinds[-1]]
        pairs = zip(batch[earlier], batch[_Accumulate(earlier)], strict=True)
        return (estimator(model, seen, self.adaptation.prior_frames) for model, seen in pairs)


@dataclass(frozen=True)
class _Accumulate(Stage[Statistics]):
    models: _Estimate

    def apply(self, batch: Batch) -> Iterator[Statistics]:
        scorer, last = self.models.scorer, self.models.before
        speech, before, loop = batch[scorer.front_end], batch[last], scorer.loop
        aligner = None
        if isinstance(last.scorer, GmmScorer) and last.scorer.model == "alignment":
            aligner = last.scorer.gmm
        groups = _groups(batch, adaptation := self.models.adaptation)
        least = ROUGH_POSTERIOR if scorer.quantized and adaptation.prior_frames else LEAST_POSTERIOR
        for group, model in zip(groups, batch[self.models], strict=True):
            pdfs = np.concatenate([loop.pdfs[segment.path] for segment in before[group]])
            yield accumulate(model, np.concatenate(speech[group]), pdfs, None, aligner, least)


def _groups(batch: Batch, adaptation: Adaptation) -> list[slice]:
    """The segments that share a transform."""
    alone = [slice(i, i + 1) for i in range(len(batch.segments))]
    return batch.speakers if adaptation.per == "speaker" else alone


def chain(first: Decode, system: System, adaptation: Adaptation) -> Decode:
    """A system's last pass, from the plain one. Systems share their common passes."""
    if not system.steps:
        return first
    scorer, last = first.scorer, first
    assert isinstance(scorer, GmmScorer)
    if system.model == "sat":
        last = replace(first, scorer=replace(scorer, model="alignment"), count=False)
    for step in system.steps:
        adapted = Adapted(replace(scorer, model=system.model), last, step, adaptation)
        last = replace(first, scorer=adapted)
    return last


@functools.lru_cache(maxsize=16)
def _load(parts: tuple[tuple[str, str, str], ...]) -> Recognizer:
    return Recognizer.load_all({name: location for name, location, _ in parts})
