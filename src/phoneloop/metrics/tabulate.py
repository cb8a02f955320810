"""One test's rows for each of the tables in results/."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from phoneloop.metrics import costs, identification
from phoneloop.metrics.evaluation import Evaluation
from phoneloop.metrics.fusions import Fusion, correlations
from phoneloop.metrics.key import Key
from phoneloop.metrics.scores import Scores


def tabulate(
    key: Key,
    systems: Mapping[str, Scores],
    pairs: Mapping[tuple[str, str], tuple[float, Scores]],
    baseline: str | None,
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Scores are rounded, so that `score` gets the same figures from the written files."""
    results = {system: Evaluation(key, scores.rounded()) for system, scores in systems.items()}
    durations = key.by_duration()
    for system, result in results.items():
        tables = {
            "metrics": [result.overall()],
            "durations": [
                {"duration": duration, **Evaluation(part, systems[system].rounded()).overall()}
                for duration, part in durations.items()
            ],
            "languages": result.languages(),
            "confusions": identification.confusions(result.scores, result.truth),
            "det": costs.det(result.llr, result.truth),
            "reliability": identification.reliability(result.answers),
        }
        if baseline in results and baseline != system:
            tables["comparisons"] = [{"baseline": baseline, **result.against(results[baseline])}]
        for name, rows in tables.items():
            yield name, pd.DataFrame(rows).assign(system=system)

    fusions = []
    for pair, (diversity, fused) in pairs.items():
        result, members = Evaluation(key, fused.rounded()), [results[name].eer for name in pair]
        fusions.append(Fusion(*pair, diversity, result.eer, np.array(members), result.size))
    yield "fusions", pd.DataFrame([fusion.row() for fusion in fusions])
    yield "correlations", pd.DataFrame(correlations(fusions))
