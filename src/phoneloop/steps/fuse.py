"""Calibrating the systems' margins as log-likelihood ratios, and fusing them (Eq. 5)."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phoneloop.backend import fusion
from phoneloop.backend.fusion import Calibration, Term
from phoneloop.backend.learning_curve import POINTS
from phoneloop.backend.tsne import tsne
from phoneloop.files import atomic, write_json
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.identify import Identifier
from phoneloop.steps.backend import FitBackend
from phoneloop.steps.step import Job, Listing, Step

FINAL = -1  # in place of a tested fold: the model that has seen them all


class Fusion(NamedTuple):
    name: str
    weights: tuple[float, ...]  # P(f, a) for each back end
    trained: bool = False  # those that have a weight are calibrated together
    unknown: float | None = None  # with this margin given, the weights are the calibration


@dataclass(frozen=True)
class Fuse(Step):
    backends: tuple[FitBackend, ...]
    rows: tuple[Fusion, ...]  # of the results; the last is the model's
    pairs: tuple[Fusion, ...]
    trials: Listing
    open_set: bool

    rule = "fuse"

    @property
    def scores(self) -> str:
        """[row or pair, utterance, language], for the folds' utterances and then the tests'.

        It also has the model's own system on the training rows: held out, and with less speech.
        """
        return self.path("scores.npz")

    @property
    def identifier(self) -> Identifier:
        used = [self.backends[i].classifier for i in np.flatnonzero(self.rows[-1].weights)]
        calibration = Learnt("calibration.json", self.key, self.path("calibration.json"))
        return Identifier(tuple(used), calibration)

    def run(self, job: Job) -> None:
        from phoneloop.backend.calibration import calibrate

        trials, systems = self.trials.read(), list(map(_Margins, self.backends))
        folds, languages, *_, keys = zip(*trials["training"], strict=True)
        names, truth = self.backends[0].languages(languages)
        fold, rows = np.unique(folds, return_inverse=True)[1], systems[0].rows

        @functools.cache
        def calibrated(members: tuple[int, ...], tested: int) -> Calibration:
            evidence = np.stack([systems[member].of_segments(tested) for member in members])
            known = fold[rows] != tested
            return calibrate(evidence[:, known], truth[rows][known])

        def terms(one: Fusion, tested: int) -> list[Term]:
            members = np.flatnonzero(one.weights).tolist()
            if one.unknown is not None:
                scales = [one.weights[member] for member in members]
                return [Term(1.0, members, Calibration(scales, [0.0] * len(names), one.unknown))]
            if one.trained:
                return [Term(1.0, members, calibrated(tuple(members), tested))]
            return [Term(one.weights[m], [m], calibrated((m,), tested)) for m in members]

        tested_folds = range(fold.max() + 1) if trials["cross_validate"] else ()
        parts = {f: np.flatnonzero(fold == f) for f in tested_folds}
        evidence = {f: np.stack([s.of_utterances(f, parts[f]) for s in systems]) for f in parts}
        evidence[FINAL] = np.stack([s.tests.reshape(-1, len(names) + 1) for s in systems])
        priors = fusion.class_priors(np.ones(len(names)), self.open_set)
        llr = [
            np.concatenate([fusion.fuse(terms(one, f), evidence[f], priors) for f in evidence])
            for one in self.rows + self.pairs
        ]
        used = np.flatnonzero(self.rows[-1].weights).tolist()

        def held_out(own: int, point: int | None = None) -> np.ndarray:
            """[row of this fold, language], by classifiers that have not seen it."""
            tested, part = own if parts else FINAL, np.flatnonzero(fold == own)
            found = np.zeros((len(systems), len(part), len(names) + 1))
            found[used] = [systems[i].of_utterances(tested, part, point) for i in used]
            return fusion.fuse(terms(self.rows[-1], tested), found, priors)[:, : len(names)]

        def right(own: int, point: int | None) -> np.ndarray:
            scores = held_out(own, point)
            return (scores.argmax(axis=1) == truth[fold == own]) & ~np.isnan(scores[:, 0])

        curve = [
            np.concatenate([right(own, point) for own in systems[0].curve_folds])
            for point in [*range(len(POINTS)), None]
        ]
        mapped = [systems[i] for i in used if len(systems[i].mapped)]
        with atomic(self.scores) as partial:
            np.savez(
                partial,
                languages=names,
                folds=np.array([keys[row] for part in parts.values() for row in part], str),
                tests=np.array(trials["tests"], str),
                llr=np.stack(llr)[..., : len(names)],
                held_out=np.concatenate(list(map(held_out, range(fold.max() + 1)))),
                curve=curve,  # [point, row of the first folds]: whether the answer is right
                amounts=systems[0].amounts,
                mapped=mapped[0].mapped if mapped else [],  # rows
                map=tsne(np.mean([s.cosines for s in mapped], axis=0)) if mapped else [],
            )
        final = [[w, list(map(used.index, own)), c] for w, own, c in terms(self.rows[-1], FINAL)]
        calibration = {"languages": names.tolist(), "terms": final}
        write_json(self.identifier.calibration.location, calibration)


class _Margins:
    """One system's evidence, from the classifiers that have not seen the tested fold."""

    def __init__(self, backend: FitBackend) -> None:
        with np.load(backend.margins) as file:
            self.rows, self._copies, _ = file["places"].T
            self._held_out, self._seconds = file["held_out"], file["seconds"]
            self.tests, self._curve = file["tests"], file["curve"]
            self.curve_folds, self.amounts = file["curve_folds"].tolist(), file["amounts"]
            self.mapped = self.rows[self._copies == 0][file["mapped"]]
            self.cosines = file["cosines"]
        self._shrinkage = backend.embedder.duration_shrinkage

    def of_segments(self, tested: int) -> np.ndarray:
        return fusion.evidence(self._held_out[tested], self._seconds, self._shrinkage)

    def of_utterances(self, tested: int, rows: np.ndarray, point: int | None = None) -> np.ndarray:
        """[row, language + 1], with NaN for an utterance that has no segments.

        A point of the learning curve has only the segments of the first folds.
        """
        whole = self._copies == 0  # pieces only calibrate
        margins = self._held_out[tested][whole] if point is None else self._curve[point]
        seconds = self._seconds[whole][: len(margins)]
        evidence = fusion.evidence(margins, seconds, self._shrinkage)
        bounds = np.searchsorted(self.rows[whole], [rows, rows + 1]).T
        nothing = np.full(evidence.shape[1], np.nan)
        return np.array(
            [
                fusion.segment_mean(evidence[a:b], seconds[a:b]) if b > a else nothing
                for a, b in bounds
            ]
        )
