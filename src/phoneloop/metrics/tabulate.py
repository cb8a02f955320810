"""One test's rows for each of the tables in results/."""

from collections.abc import Iterator, Mapping

import numpy as np

from phoneloop.metrics.evaluation import Evaluation
from phoneloop.metrics.fusions import Fusion, correlations
from phoneloop.metrics.key import Key
from phoneloop.metrics.rows import Row
from phoneloop.metrics.scores import Scores


def tabulate(
    key: Key,
    systems: Mapping[str, Scores],
    pairs: Mapping[tuple[str, str], tuple[float, Scores]],
    baseline: str | None,
) -> Iterator[tuple[str, Row]]:
    """Yield each row with the name of its table."""
    results = {system: _evaluate(key, scores) for system, scores in systems.items()}
    durations = key.by_duration()
    for system, result in results.items():
        tables = {
            "metrics": [result.overall()],
            "durations": [
                {"duration": duration, **_evaluate(part, systems[system]).overall()}
                for duration, part in durations.items()
            ],
            "languages": result.languages(),
            "confusions": result.confusions(),
            "det": result.det(),
            "reliability": result.reliability_bins(),
        }
        if baseline in results and baseline != system:
            tables["comparisons"] = [{"baseline": baseline, **result.against(results[baseline])}]
        for name, rows in tables.items():
            yield from ((name, {"system": system, **row}) for row in rows)

    fusions = []
    for pair, (diversity, fused) in pairs.items():
        result, members = _evaluate(key, fused), np.array([results[name].eer for name in pair])
        fusions.append(Fusion(*pair, diversity, result.eer, members, result.size))
    yield from (("fusions", fusion.row()) for fusion in fusions)
    yield from (("correlations", row) for row in correlations(fusions))


def _evaluate(key: Key, scores: Scores) -> Evaluation:
    """Rounded, so that `score` gets the same figures from the written file."""
    return Evaluation(key.trials(scores.rounded()))
