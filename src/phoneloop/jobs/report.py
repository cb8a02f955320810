from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.experiment.folder import publish
from phoneloop.files import read_json, write_json, write_text
from phoneloop.metrics.folder import FORMAT
from phoneloop.metrics.results import write_results
from phoneloop.metrics.scores import Scores
from phoneloop.report.page import write_report
from phoneloop.systems.definitions import ENCODER_SYSTEMS
from phoneloop.tables import write_table

Trials = Mapping[str, Sequence[Mapping[str, str]]]  # by test
LABELS = ("language", "speaker", "native_language", "nominal_duration")
SEEDS = {"back end": 0, "bootstrap": 0, "augmentation": "a checksum of each segment's samples"}


def report(
    data: str,
    settings: dict[str, Any],
    names: dict[str, list[str]],
    survey: list[str],
    scores: list[str],
    ngrams: list[str],
    distances: list[str],
    missing: list[str],
    accuracies: list[str],
    phones: list[str],
    labels: list[str],
    archive: list[Any],
    key: str,
    stamp: str,
    **_: Any,
) -> None:
    surveyed, trials = read_json(survey[0]), read_json(data)

    def joined(rule: str, paths: list[str]) -> list[list[Any]]:
        return [
            [n, *row] for n, path in zip(names[rule], paths, strict=True) for row in read_json(path)
        ]

    tables = {
        "data": (["set", "language", "utterances", "speakers", "hours"], surveyed["data"]),
        "left_out": (["set", "utterance", "path", "cause", "reason"], surveyed["left_out"]),
        "ngrams": (["system", "language", "rank", "ngram", "weight"], joined("backend", ngrams)),
        "missing_words": (["recognizer", "word", "count"], joined("training", missing)),
        "adaptation": (["system", "gain"], _gains(distances, trials)),
        "recognizers": (ACCURACY, joined("accuracy", accuracies)),
    }
    for path in phones:
        tables |= read_json(path)["tables"]
        settings = settings | {"notes": settings["notes"] + read_json(path)["notes"]}
    for listed, languages in archive:
        header = ["path", "language", "probability", "utterance", *languages]
        tables["labels"] = header, list(_labels(read_json(listed)["archive"], labels))
    with publish(Path.cwd(), "report") as stage:
        results = stage / "results"
        for name, (header, rows) in tables.items():
            if rows:
                write_table(results / f"{name}.tsv", header, rows)
        for path in scores:
            _write_metrics(
                results, trials, dict(np.load(path)), distances, settings["config"]["open_set"]
            )
        files = sorted(path.relative_to(results).as_posix() for path in results.rglob("*.tsv"))
        record = settings | {"seeds": SEEDS, "data_digest": surveyed["data_digest"], "files": files}
        write_json(results / "record.json", {"format": FORMAT} | record)
        write_report(stage)
    write_text(stamp, key)


ACCURACY = [
    "recognizer",
    "model",
    "phones",
    "gaussians",
    "hours",
    "test_speakers",
    "accuracy",
    "insertion_penalty",
]


def _labels(rows: Sequence[Mapping[str, str]], indexes: Sequence[str]) -> Iterator[list[str]]:
    """`identify`'s rows. A shard knows its audio, but not what this run calls it."""
    found = {
        key: outcome.get("row") for path in indexes for key, outcome in read_json(path).items()
    }
    for row in rows:
        if cells := found.get(row["key"]):
            yield [row["path"], *cells[1:3], row["id"], *cells[4:]]


def _gains(paths: Sequence[str], trials: Trials) -> list[list[str]]:
    """Each system's gain in log-likelihood a frame over its first pass, on the test speech."""
    tested = {row["key"] for rows in trials.values() for row in rows}
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for path in paths:
        for system, sums in read_json(path)["gains"].items():
            totals[system] += sum(np.array(sums[key]) for key in sorted(tested & sums.keys()))
    return [[system, f"{gain / frames:.4f}"] for system, (gain, frames) in totals.items()]


def _write_metrics(
    folder: Path,
    trials: Trials,
    fused: dict[str, np.ndarray],
    distances: Sequence[str],
    open_set: bool,
) -> None:
    systems, pairs = fused["systems"].tolist(), list(map(tuple, fused["pairs"].tolist()))
    counted = [pair for pair in pairs if {*pair}.isdisjoint(ENCODER_SYSTEMS)]  # Eq. 9 needs counts
    diversities = defaultdict(list)
    for path in distances:
        for key, row in read_json(path)["diversities"].items():
            diversities[key].append(row)
    keys, by_system, by_pair = {}, {}, {}
    for test, rows in trials.items():
        keys[test] = [Utterance(r["id"], Source(""), **{n: r[n] for n in LABELS}) for r in rows]  # type: ignore[arg-type]
        scores = list(_scores(fused, test, rows))
        by_system[test] = dict(zip(systems, scores, strict=False))
        seen = [np.mean(diversities[row["key"]], axis=0) for row in rows if diversities[row["key"]]]
        means = dict(zip(counted, np.mean(seen, axis=0).tolist() if seen else (), strict=False))
        of_pairs = zip(pairs, scores[len(systems) :], strict=True)
        by_pair[test] = {pair: (means.get(pair, np.nan), fusion) for pair, fusion in of_pairs}
    baseline = "B1" if "B1" in systems else systems[0]
    write_results(folder, keys, by_system, by_pair, baseline, open_set)


def _scores(
    fused: dict[str, np.ndarray], test: str, rows: Sequence[Mapping[str, str]]
) -> Iterator[Scores]:
    """For each system and then each pair. An utterance that was left out gets NaN."""
    kind, first = ("folds", 0) if test == "folds" else ("tests", len(fused["folds"]))
    places = {key: place for place, key in enumerate(fused[kind].tolist(), start=first)}
    found = np.array([places.get(row["key"], -1) for row in rows])
    for llr in fused["llr"]:
        scores = np.where(found[:, None] >= 0, llr[found], np.nan)
        yield Scores([row["id"] for row in rows], fused["languages"].tolist(), scores)
