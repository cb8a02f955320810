"""The tables in results/, and the page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phoneloop.corpus.channel import ChannelCheck, check_channel
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.files import read_json, write_json
from phoneloop.pipeline.graph import Node
from phoneloop.steps.accuracy import Measurement
from phoneloop.steps.backend import FitBackend
from phoneloop.steps.diversity import Diversity
from phoneloop.steps.fuse import Fuse
from phoneloop.steps.label import Label
from phoneloop.steps.non_native import ScorePhones
from phoneloop.steps.publishing import Publisher, publish
from phoneloop.steps.recognizer import FitRecognizer
from phoneloop.steps.step import Job, Listing
from phoneloop.steps.survey import Survey
from phoneloop.tables import write_table

if TYPE_CHECKING:
    from phoneloop.metrics.scores import Scores

FOLDS = "folds"  # the test that cross-validation is
LABELS = ("language", "speaker", "native_language", "nominal_duration")
SEEDS = {"back end": 0, "bootstrap": 0, "augmentation": "a checksum of each segment's samples"}
Table = tuple[Sequence[str], Sequence[Sequence[Any]]]  # the header and the rows


@dataclass(frozen=True)
class Fitted(Node):
    """The steps that fit and measure a run's pipeline."""

    trainings: tuple[FitRecognizer, ...] = ()
    accuracies: tuple[Measurement, ...] = ()
    fuse: Fuse | None = None
    diversities: tuple[Diversity, ...] = ()
    phones: ScorePhones | None = None

    @property
    def backends(self) -> tuple[FitBackend, ...]:
        return self.fuse.backends if self.fuse else ()


@dataclass(frozen=True)
class Report(Publisher):
    record: Listing  # the title, notes, configuration and versions
    tests: Listing  # each test's trials
    survey: Survey
    fitted: Fitted

    rule = "report"

    @property
    def outputs(self) -> list[str]:
        outputs = ["report.html", "results/record.json"]
        return [*outputs, "results/metrics.tsv"] if self.fitted.fuse else outputs

    @property
    def results(self) -> list[str]:
        """What it reads of the other steps."""
        fitted, files = self.fitted, [self.survey.found, *self.survey.indexes]
        files += [path for diversity in fitted.diversities for path in diversity.indexes]
        files += [training.path("missing.json") for training in fitted.trainings]
        files += [file for one in fitted.accuracies for file in (one.rows, one.notes)]
        files += [backend.telling for backend in fitted.backends]
        files += [fitted.fuse.scores] if fitted.fuse else []
        return [*files, fitted.phones.tables] if fitted.phones else files

    def run(self, job: Job) -> None:
        from phoneloop.metrics.folder import FORMAT
        from phoneloop.report.page import write_report

        record = {"format": FORMAT, **self.record.read(), "seeds": SEEDS}
        record["notes"] += _joined([accuracy.notes for accuracy in self.fitted.accuracies])
        if self.fitted.phones:
            record["notes"] += read_json(self.fitted.phones.tables)["notes"]
        if self.fitted.fuse and (channel := self._check_channel(self.fitted.fuse)):
            record["notes"].append(channel.sentence)
            record["own_channel"] = channel.suspects
        record["data_digest"] = read_json(self.survey.found)["data_digest"]
        with publish(job.folder.absolute(), self.rule, self.key) as stage:
            results = stage / "results"
            for name, (header, rows) in self._tables():
                if rows:
                    write_table(results / f"{name}.tsv", header, rows)
            if self.fitted.fuse:
                fused = dict(np.load(self.fitted.fuse.scores))
                self._write_metrics(results, self.fitted.fuse, fused)
                self._write_findings(results, self.fitted.fuse, fused)
            paths = (path.relative_to(results).as_posix() for path in results.rglob("*.tsv"))
            write_json(results / "record.json", record | {"files": sorted(paths)})
            write_report(stage, job.folder)

    def _check_channel(self, fuse: Fuse) -> ChannelCheck | None:
        found = self.survey.outcomes()
        probed = [
            (found[key]["channel"], language, fold)
            for fold, language, *_, key in fuse.trials.read()["training"]
            if "channel" in found[key]
        ]
        if len({language for _, language, _ in probed}) < 2:
            return None
        return check_channel(*zip(*probed, strict=True))

    def _tables(self) -> Iterator[tuple[str, Table]]:
        surveyed = read_json(self.survey.found)
        yield "data", (["set", "language", "utterances", "speakers", "hours"], surveyed["data"])
        yield "left_out", (["set", "utterance", "path", "cause", "reason"], surveyed["left_out"])
        telling = _joined([backend.telling for backend in self.fitted.backends])
        yield "ngrams", (["system", "language", "rank", "ngram", "weight"], telling)
        missing = _joined([one.path("missing.json") for one in self.fitted.trainings])
        yield "missing_words", (["recognizer", "word", "count"], missing)
        yield "adaptation", (["system", "gain"], self._gains())
        yield "recognizers", _of_records(_joined([one.rows for one in self.fitted.accuracies]))
        if self.fitted.phones:
            for name, records in read_json(self.fitted.phones.tables)["tables"].items():
                yield name, _of_records(records)
        if isinstance(label := self.survey.decoder, Label):
            yield "labels", (label.header, list(self._labels(label.header.index("utterance"))))

    def _labels(self, id_column: int) -> Iterator[list[str]]:
        """`identify`'s rows. A shard knows its audio, but not what this run calls it."""
        found = self.survey.outcomes()
        for row in self.survey.sets.read()["archive"]:
            if cells := found.get(row["key"], {}).get("row"):
                yield [row["path"], *cells[1:id_column], row["id"], *cells[id_column + 1 :]]

    def _gains(self) -> list[list[str]]:
        """Each system's gain in log-likelihood a frame over its first pass, on the test speech."""
        tested = sorted({row["key"] for rows in self.tests.read().values() for row in rows})
        totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
        for step in self.fitted.diversities:
            found = dict(step.read())
            for own in (found[key] for key in tested if key in found):
                for system, gain in zip(step.systems, own["gains"], strict=True):
                    totals[system] += gain, own["frames"]
        return [[system, f"{gain / frames:.4f}"] for system, (gain, frames) in totals.items()]

    def _write_metrics(self, folder: Path, fuse: Fuse, fused: dict[str, Any]) -> None:
        from phoneloop.metrics.results import write_results

        systems = [row.name for row in fuse.rows]
        pairs = [pair.name.partition("+")[::2] for pair in fuse.pairs]
        counted = [p for one in self.fitted.diversities[:1] for p in combinations(one.systems, 2)]
        diversities = [dict(step.read()) for step in self.fitted.diversities]
        keys, by_system, by_pair = {}, {}, {}
        for test, rows in self.tests.read().items():
            keys[test] = [Utterance(r["id"], Source(""), **{n: r[n] for n in LABELS}) for r in rows]
            scores = list(_scores(fused, test, rows))
            by_system[test] = dict(zip(systems, scores, strict=False))
            seen = [d[r["key"]]["diversities"] for d in diversities for r in rows if r["key"] in d]
            means = dict(zip(counted, np.mean(seen, axis=0).tolist() if seen else (), strict=False))
            of_pairs = zip(pairs, scores[len(systems) :], strict=True)
            by_pair[test] = {pair: (means.get(pair, np.nan), own) for pair, own in of_pairs}
        baseline = "B1" if "B1" in systems else systems[0]
        write_results(folder, keys, by_system, by_pair, baseline, fuse.open_set)

    def _write_findings(self, folder: Path, fuse: Fuse, fused: dict[str, Any]) -> None:
        from phoneloop.metrics.rows import tabulated
        from phoneloop.steps import findings

        sets, own = self.survey.sets.read(), fused | {"llr": fused["llr"][[len(fuse.rows) - 1]]}
        by_id = {row["id"]: row for row in sets["training"]}
        training = [by_id[name] for *_, name, _ in fuse.trials.read()["training"]]
        errors = []
        for test in self.tests.read():
            trials = sets["training" if test == FOLDS else test]
            (scores,) = _scores(own, test, trials)
            errors += [row | {"test": test} for row in findings.errors(scores, trials)]
        tables = {
            "suspect_labels": tabulated(findings.suspects(fused, training), findings.CLIP_COLUMNS),
            "errors": tabulated(errors, ["test", *findings.CLIP_COLUMNS]),
            "learning_curve": tabulated(list(findings.learning_curve(fused, training))),
        }
        if points := list(findings.embedding_map(fused, training)):
            tables["map"] = tabulated(points)
        for name, table in tables.items():
            write_table(folder / f"{name}.tsv", *table)


def _joined(paths: Sequence[str]) -> list[Any]:
    return [row for path in paths for row in read_json(path)]


def _of_records(records: Sequence[dict[str, Any]]) -> Table:
    from phoneloop.metrics.rows import tabulated

    return tabulated(records)


def _scores(fused: dict[str, Any], test: str, rows: Sequence[dict[str, str]]) -> Iterator["Scores"]:
    """For each system and then each pair. An utterance that was left out gets NaN."""
    from phoneloop.metrics.scores import Scores

    kind, first = ("folds", 0) if test == FOLDS else ("tests", len(fused["folds"]))
    places = {key: place for place, key in enumerate(fused[kind].tolist(), start=first)}
    found = np.array([places.get(row["key"], -1) for row in rows])
    for llr in fused["llr"]:
        scores = np.where(found[:, None] >= 0, llr[found], np.nan)
        yield Scores([row["id"] for row in rows], fused["languages"].tolist(), scores)
