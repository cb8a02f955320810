"""From embeddings to a language: each system's classifier, and their fusion."""

import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phoneloop.backend import fusion
from phoneloop.backend.classifier import Linear
from phoneloop.errors import PhoneloopError
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.stage import Batch, Embedder, Stage
from phoneloop.speech import FRAMES_A_SECOND

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Identification:
    language: str
    probability: float
    probabilities: dict[str, float]  # the most likely first
    scores: dict[str, float]  # log-likelihood ratios


class SegmentScore(NamedTuple):
    evidence: np.ndarray  # [system, language + 1]
    seconds: float  # of speech
    start: float
    end: float


@dataclass(frozen=True)
class Classifier(Stage[np.ndarray]):
    """Gives evidence [language + 1]: margins, weighted by the length of the speech."""

    embedder: Embedder
    weights: Learnt | None  # None if the embedder gives margins
    duration_shrinkage: float

    @functools.cached_property
    def linear(self) -> Linear:
        assert self.weights
        return Linear.load(self.weights.location)

    def apply(self, batch: Batch) -> np.ndarray:
        vectors = batch[self.embedder]
        margins = np.array(list(map(self.linear.margins, vectors)) if self.weights else vectors)
        seconds = np.array([segment.seconds for segment in batch.segments])
        return fusion.evidence(margins, seconds, self.duration_shrinkage)


@dataclass(frozen=True)
class Identifier(Stage[SegmentScore]):
    """Scores each segment with each system, and fuses the scores of any segments (Eq. 5)."""

    classifiers: tuple[Classifier, ...]
    calibration: Learnt

    @functools.cached_property
    def languages(self) -> list[str]:
        return list(self.calibration.read_json()["languages"])

    @functools.cached_property
    def terms(self) -> list[fusion.Term]:
        return list(map(fusion.Term.of, self.calibration.read_json()["terms"]))

    def apply(self, batch: Batch) -> Iterator[SegmentScore]:
        evidence = np.stack([batch[classifier] for classifier in self.classifiers], axis=1)
        for own, segment in zip(evidence, batch.segments, strict=True):
            start, end = int(segment.frames[0]), int(segment.frames[-1]) + 1
            yield SegmentScore(own, segment.seconds, start / FRAMES_A_SECOND, end / FRAMES_A_SECOND)

    def priors(self, candidates: Collection[str] = (), open_set: bool = False) -> np.ndarray:
        if strangers := sorted({*candidates} - {*self.languages}):
            raise PhoneloopError(
                f"The model does not know {strangers[0]!r}. It knows {', '.join(self.languages)}."
            )
        if open_set and UNKNOWN in self.languages:
            raise PhoneloopError(
                f"The model has a language called {UNKNOWN}, so it needs no open set."
            )
        chosen = np.array([not candidates or name in candidates for name in self.languages])
        if chosen.sum() + open_set < 2:
            raise PhoneloopError("Give at least two candidate languages, or allow an unknown one.")
        return fusion.class_priors(chosen, open_set)

    def classes(self, priors: np.ndarray) -> list[str]:
        """The answers that these priors allow."""
        return [name for name, p in zip([*self.languages, UNKNOWN], priors, strict=True) if p]

    def decide(self, scored: Sequence[SegmentScore], priors: np.ndarray) -> Identification:
        evidence, seconds, *_ = map(np.array, zip(*scored, strict=True))
        ratios = fusion.fuse(self.terms, fusion.segment_mean(evidence, seconds), priors)
        names, probabilities = self.classes(priors), fusion.posteriors(ratios, priors)
        order = np.argsort(-probabilities, kind="stable")
        ranked = {names[i]: float(probabilities[i]) for i in order}
        scores = dict(zip(names[: np.count_nonzero(priors[:-1])], ratios.tolist(), strict=False))
        return Identification(*next(iter(ranked.items())), ranked, scores)

    def log_likelihoods(self, evidence: np.ndarray, priors: np.ndarray) -> np.ndarray:
        """[segment, class] from [system, segment, language + 1], up to a constant for each."""
        probabilities = fusion.posteriors(fusion.fuse(self.terms, evidence, priors), priors)
        return np.log(np.maximum(probabilities, 1e-30) / priors[priors > 0])

    def posteriors(self, scored: Sequence[SegmentScore]) -> dict[str, float]:
        """With equal priors, in the order of the languages: the observer of Sam et al., Eq. 1."""
        found = self.decide(scored, self.priors()).probabilities
        return {language: found[language] for language in self.languages}
