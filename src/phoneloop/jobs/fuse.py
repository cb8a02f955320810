import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from phoneloop.backend import fusion
from phoneloop.backend.calibration import calibrate
from phoneloop.backend.fusion import Calibration, Term
from phoneloop.files import atomic, read_json, write_json


def fuse(
    data: str, settings: dict[str, Any], margins: list[str], scores: str, calibration: str
) -> None:
    """Scores [row of results, utterance, language] for the folds and then the tests' utterances."""
    trials, systems = read_json(data), [dict(np.load(path)) for path in margins]
    folds, languages, *_, keys = zip(*trials["training"], strict=True)
    names, truth = np.unique(languages, return_inverse=True)
    fold = np.unique(folds, return_inverse=True)[1]
    shared = _shared_segments(systems)
    rows = systems[0]["places"][shared[0], 0]

    @functools.cache
    def calibrated(members: tuple[int, ...], tested: int) -> Calibration:
        """For the model that never saw the fold `tested`, or with -1 for the final model."""
        evidence = np.stack([_evidence(systems[m], tested)[shared[m]] for m in members])
        known = fold[rows] != tested
        return calibrate(evidence[:, known], truth[rows][known])

    def terms(weights: Sequence[float], together: bool, tested: int) -> list[Term]:
        members = np.flatnonzero(weights).tolist()
        if together:
            return [Term(1.0, members, calibrated(tuple(members), tested))]
        return [Term(weights[m], [m], calibrated((m,), tested)) for m in members]

    # Each utterance, and which model scores it.
    tested_folds = range(fold.max() + 1) if trials["cross_validate"] else ()
    parts = {f: np.flatnonzero(fold == f) for f in tested_folds}
    evidence = {f: np.stack([_utterances(s, f, parts[f]) for s in systems]) for f in parts}
    evidence[-1] = np.stack([s["tests"].reshape(-1, len(names) + 1) for s in systems])
    priors = fusion.class_priors(np.ones(len(names)), settings["open_set"])
    fusions = [(weights, False) for _, weights in settings["rows"]]
    fusions += [(settings["default"], settings["trained"])]
    fusions += [(weights, False) for *_, weights in settings["pairs"]]
    llr = [
        np.concatenate([fusion.fuse(terms(*one, f), evidence[f], priors) for f in evidence])
        for one in fusions
    ]
    with atomic(scores) as partial:
        np.savez(
            partial,
            languages=names,
            systems=[*(name for name, _ in settings["rows"]), "default"],
            pairs=np.array([pair for *pair, _ in settings["pairs"]], str),
            folds=np.array([keys[row] for part in parts.values() for row in part], str),
            tests=np.array(trials["tests"], str),
            llr=np.stack(llr)[..., : len(names)],
        )
    final = terms(settings["default"], settings["trained"], -1)
    write_json(
        calibration, {"languages": names.tolist(), "members": settings["members"], "terms": final}
    )


def _shared_segments(systems: Sequence[dict[str, np.ndarray]]) -> list[np.ndarray]:
    """For each system, its segments that all systems have. Front ends can differ on silence."""
    numbers = [system["places"] @ [1 << 40, 1 << 20, 1] for system in systems]
    return [np.isin(own, functools.reduce(np.intersect1d, numbers)) for own in numbers]


def _evidence(system: dict[str, Any], tested: int) -> np.ndarray:
    return fusion.evidence(system["held_out"][tested], system["seconds"], system["half_worth"])


def _utterances(system: dict[str, Any], tested: int, rows: np.ndarray) -> np.ndarray:
    """[row, language + 1], with NaN for an utterance that has no segments."""
    whole, half = system["places"][:, 1] == 0, system["half_worth"]  # pieces only calibrate
    margins, seconds = system["held_out"][tested, whole], system["seconds"][whole]
    bounds = np.searchsorted(system["places"][whole, 0], [rows, rows + 1]).T
    nothing = np.full(margins.shape[1] + 1, np.nan)
    return np.array(
        [fusion.pooled(margins[a:b], seconds[a:b], half) if b > a else nothing for a, b in bounds]
    )
