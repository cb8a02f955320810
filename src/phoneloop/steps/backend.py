"""Training one system's classifier."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, cast

import numpy as np

from phoneloop.backend.classifier import Linear
from phoneloop.backend.fusion import segment_mean
from phoneloop.backend.settings import Backend
from phoneloop.errors import PhoneloopError
from phoneloop.files import atomic, write_json
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.identify import Classifier
from phoneloop.pipeline.stage import Embedder
from phoneloop.pipeline.stored import Stored
from phoneloop.steps.diagnosis import Diagnosis
from phoneloop.steps.step import Job, Listing, Step

TELLING = 10  # dimensions listed for each language


@dataclass(frozen=True)
class FitBackend(Step):
    member: str  # such as en/A1 or encoder/pooled
    copies: tuple[Stored[np.ndarray], ...]  # embeddings of the speech, then of its perturbed copies
    natural: tuple[bool, ...]  # for each copy, whether it sounds as the speech does
    trials: Listing
    backend: Backend
    by_fold: tuple[Stored[np.ndarray], ...] = ()  # `copies` again, for each fold that is tested
    steps: tuple[Step, ...] = ()  # that make what the embedders have learnt
    known: tuple[str, ...] = ()  # the languages of a model that the run's are added to
    base: Learnt | None = None  # its classifier

    rule = "backend"

    @property
    def name(self) -> str:
        return self.member

    @property
    def embedder(self) -> Embedder:
        return cast(Embedder, self.copies[0].stage)

    @property
    def classifier(self) -> Classifier:
        weights = Learnt(f"classifiers/{self.member}.npz", self.key, self.path("classifier.npz"))
        return Classifier(
            self.embedder,
            None if self.embedder.gives_margins else weights,
            self.embedder.duration_shrinkage,
        )

    @property
    def margins(self) -> str:
        """On speech that the classifier has not seen."""
        return self.path("margins.npz")

    @property
    def telling(self) -> str:
        return self.path("telling.json")

    def languages(self, trained: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """All that get a margin, and the place among them of each that is trained on."""
        names = np.unique([*trained, *self.known])
        return names, np.searchsorted(names, trained)

    def run(self, job: Job) -> None:
        from phoneloop.backend.extension import extend, widened
        from phoneloop.backend.training import Examples, train

        trials, copies = self.trials.read(), self.copies
        folds, languages, dialects, *_, keys = zip(*trials["training"], strict=True)
        places = [
            (row, copy, segment)
            for row, key in enumerate(keys)
            for copy, stored in enumerate(copies)
            for segment in range(stored.count(key))
        ]
        rows = np.array([row for row, _, _ in places], int)
        _refuse_thin(languages, folds, rows)
        names, language = self.languages(languages)
        dialect = np.unique(dialects, return_inverse=True)[1] * self.backend.dialects
        pairs, classes = np.unique(np.c_[language, dialect], axis=0, return_inverse=True)
        fold = np.unique(folds, return_inverse=True)[1]
        natural = np.array([self.natural[copy] for _, copy, _ in places])
        seconds = np.empty(len(places))

        def vector(i: int, stored: Sequence[Stored[np.ndarray]] = copies) -> np.ndarray:
            row, copy, index = places[i]
            segment, embedding = stored[copy].item(keys[row], index)
            seconds[i] = segment.seconds
            return embedding

        firsts = range(0, len(self.by_fold), len(copies))
        by_fold = [functools.partial(vector, stored=self.by_fold[first:]) for first in firsts]
        examples = Examples(vector, classes[rows], fold[rows], natural, pairs[:, 0], by_fold)
        diagnosis = Diagnosis(trials["training"], np.array(places), seconds)
        if self.embedder.gives_margins:
            margins = np.array(list(map(vector, range(len(places)))))
            linear, held_out = Linear.empty(), np.tile(margins, (fold.max() + 2, 1, 1))
            diagnosis(lambda *_: margins, None)
        elif self.base:
            base = widened(Linear.load(self.base.location), self.known, names.tolist())
            linear, margins = extend(base, examples, diagnosis)
            held_out = np.tile(margins, (fold.max() + 2, 1, 1))
        else:
            linear, held_out = train(examples, self.backend, trials["cross_validate"], diagnosis)
        linear.save(self.path("classifier.npz"))
        with atomic(self.margins) as partial:
            np.savez(
                partial,
                places=np.array(places)[natural],
                seconds=seconds[natural],
                held_out=held_out[:, natural],
                tests=list(self._test_evidence(trials["tests"], len(names))),
                **diagnosis.arrays,
            )
        write_json(self.telling, list(self._telling(names.tolist(), linear)))

    def _test_evidence(self, keys: Sequence[str], languages: int) -> Iterator[np.ndarray]:
        scored = Stored(self.classifier, self.copies[0].shards)
        for key in keys:
            if found := [(evidence, segment.seconds) for segment, evidence in scored.items(key)]:
                yield segment_mean(*map(np.array, zip(*found, strict=True)))
            else:
                yield np.full(languages + 1, np.nan)

    def _telling(self, languages: Sequence[str], linear: Linear) -> Iterator[list[Any]]:
        if self.embedder.gives_margins:
            return
        weights = np.maximum.reduceat(linear.weights, linear.first_classes)
        for language, own in zip(languages, weights, strict=True):
            places = np.argsort(-own)[: 20 * TELLING]  # not every dimension has a label
            dimensions = places if linear.kept is None else linear.kept[places]
            labelled = zip(map(self.embedder.label, dimensions.tolist()), own[places], strict=True)
            shown = islice((pair for pair in labelled if pair[0]), TELLING)
            for rank, (label, weight) in enumerate(shown, start=1):
                yield [self.member, language, rank, label, f"{weight:.4f}"]


def _refuse_thin(languages: Sequence[str], folds: Sequence[str], rows: np.ndarray) -> None:
    """The plan made sure of three folds a language, before any audio turned out to be silent."""
    filled = [language for language, _ in {(languages[row], folds[row]) for row in rows}]
    for language in sorted(set(languages)):
        if filled.count(language) < 3:
            raise PhoneloopError(
                f"Too little data for language {language!r}: its usable speech fills "
                f"{filled.count(language)} folds, and 3 are needed. Add recordings, or remove it."
            )
