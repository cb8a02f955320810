"""Calibrating the systems' margins as log-likelihood ratios, and fusing them (Eq. 5)."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from phoneloop.backend import fusion
from phoneloop.backend.fusion import Calibration, Term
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
        """[row or pair, utterance, language], for the folds' utterances and then the tests'."""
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
        names, truth = np.unique(languages, return_inverse=True)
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
        with atomic(self.scores) as partial:
            np.savez(
                partial,
                languages=names,
                folds=np.array([keys[row] for part in parts.values() for row in part], str),
                tests=np.array(trials["tests"], str),
                llr=np.stack(llr)[..., : len(names)],
            )
        used = np.flatnonzero(self.rows[-1].weights).tolist()
        final = [[w, list(map(used.index, own)), c] for w, own, c in terms(self.rows[-1], FINAL)]
        calibration = {"languages": names.tolist(), "terms": final}
        write_json(self.identifier.calibration.location, calibration)


class _Margins:
    """One system's evidence, from the classifiers that have not seen the tested fold."""

    def __init__(self, backend: FitBackend) -> None:
        with np.load(backend.margins) as file:
            self.rows, self._copies, _ = file["places"].T
            self._held_out, self._seconds = file["held_out"], file["seconds"]
            self.tests = file["tests"]
        self._shrinkage = backend.embedder.duration_shrinkage

    def of_segments(self, tested: int) -> np.ndarray:
        return fusion.evidence(self._held_out[tested], self._seconds, self._shrinkage)

    def of_utterances(self, tested: int, rows: np.ndarray) -> np.ndarray:
        """[row, language + 1], with NaN for an utterance that has no segments."""
        whole = self._copies == 0  # pieces only calibrate
        evidence, seconds = self.of_segments(tested)[whole], self._seconds[whole]
        bounds = np.searchsorted(self.rows[whole], [rows, rows + 1]).T
        nothing = np.full(evidence.shape[1], np.nan)
        return np.array(
            [
                fusion.segment_mean(evidence[a:b], seconds[a:b]) if b > a else nothing
                for a, b in bounds
            ]
        )
