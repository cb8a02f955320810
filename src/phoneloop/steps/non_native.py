"""Sam et al.: phone correspondences, the seven systems' phones, and their accuracy."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from phoneloop.acoustic import correspondence
from phoneloop.acoustic.folder import SILENCE, read_description
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.files import read_json, write_json
from phoneloop.metrics.phones import edits
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.identify import SegmentScore
from phoneloop.pipeline.stage import Batch
from phoneloop.pipeline.stored import Stored, read_shard, store_of
from phoneloop.pipeline.transcribe import NonNativeTranscriber
from phoneloop.steps.step import Job, Listing, Step
from phoneloop.store import Record, Store, write_store
from phoneloop.systems.definitions import PENALTIES, SUPERVISED, UNSUPERVISED
from phoneloop.training.transcripts import Spelling, reference, words_of

SYSTEMS = (*UNSUPERVISED, *SUPERVISED)
Row = dict[str, Any]


@dataclass(frozen=True)
class Correspond(Step):
    languages: tuple[str, ...]
    recognizers: tuple[Learnt, ...]
    nearest_by: str
    table: str | None = field(compare=False)  # the user's own choices
    table_digest: str | None

    rule = "correspondence"

    @property
    def pairs(self) -> Learnt:
        return Learnt("correspondence.json", self.key, self.path("pairs.json"))

    def run(self, job: Job) -> None:
        loaded = [Recognizer.load(Path(recognizer.location)) for recognizer in self.recognizers]
        parts = dict(zip(self.languages, loaded, strict=True))
        if self.nearest_by == "ipa":
            found = correspondence.nearest_by_ipa(parts)
        else:
            found = correspondence.nearest_by_acoustics(parts)
        if self.table:
            found = correspondence.overridden(found, self.table)
        write_json(self.pairs.location, found)


@dataclass(frozen=True)
class Transcribe(Step):
    """An utterance's record has the posteriors, and for each system a line of phones a penalty."""

    transcriber: NonNativeTranscriber
    correspond: Correspond
    spoken: Listing  # each utterance's language, for the supervised systems
    shards: tuple[str, ...] = field(compare=False)

    rule = "transcribe"

    @property
    def stores(self) -> list[str]:
        return [store_of(self, shard) for shard in self.shards]

    def run(self, job: Job) -> None:
        stored, spoken = Stored(self.transcriber, (job.shard,)), self.spoken.read()
        keys = (member.key for group in read_shard(job.shard) for member in group)
        wanted = (key for key in keys if key in spoken and stored.count(key))
        records = ((key, self._record(stored, key, spoken[key])) for key in wanted)
        write_store(store_of(self, job.shard), records)

    def _record(self, stored: Stored, key: str, language: str) -> Record:
        observer = self.transcriber.observer
        observed: list[SegmentScore] = []
        phones: dict[str, list[list[str]]] = {s: [[] for _ in PENALTIES] for s in SYSTEMS}
        for index in range(stored.count(key)):
            batch = Batch([[stored.segment(key, index)]])
            (searches,) = batch[self.transcriber]
            observed += batch[observer]
            for system, lines in phones.items():
                found = searches(system, language).decode(PENALTIES)
                for line, hypothesis in zip(lines, found, strict=True):
                    line += [symbol for symbol, _ in hypothesis.phones]
        posteriors = observer.posteriors(observed)
        record: Record = {"posteriors": [posteriors[name] for name in self.transcriber.languages]}
        return record | {s: "\n".join(map(" ".join, own)).encode() for s, own in phones.items()}


@dataclass(frozen=True)
class ScorePhones(Step):
    """Each system's penalty is chosen on the dev speakers, and the others are scored."""

    transcribed: Transcribe
    references: Listing

    rule = "phones"

    @property
    def penalties(self) -> Learnt:
        return Learnt("penalties.json", self.key, self.path("penalties.json"))

    @property
    def tables(self) -> str:
        return self.path("tables.json")

    def run(self, job: Job) -> None:
        rows, store = self._pronounced(), Store(self.transcribed.stores)
        records = {row["key"]: next(store.records(row["key"]), None) for row in rows}

        def heard(row: Row, system: str, penalty: float) -> list[str]:
            """Nothing for unusable audio, all of whose phones so count as deleted."""
            if (record := records[row["key"]]) is None:
                return []
            return record[system].item().decode().split("\n")[PENALTIES.index(penalty)].split()

        def errors(system: str, penalty: float) -> tuple[int, float]:
            found = (edits(row["reference"], heard(row, system, penalty)) for row in dev)
            return sum(sum(counts[1:]) for counts in found), abs(penalty)

        dev = [row for row in rows if row["split"] == "dev" and row["reference"]]
        penalties = {s: min(PENALTIES, key=functools.partial(errors, s)) for s in SYSTEMS}
        tested = [row for row in rows if row["split"] != "dev"]
        for row in tested:
            row["heard"] = [heard(row, *chosen) for chosen in penalties.items()]
            row["posteriors"] = own["posteriors"].tolist() if (own := records[row["key"]]) else []
        notes = [] if dev else ["There is no dev split, so no insertion penalty is tuned."]
        if unscored := sum(not row["reference"] for row in tested):
            notes.append(
                f"{unscored} utterances have no transcript, or a word with no pronunciation, and "
                "are left out of the phone accuracy."
            )
        write_json(self.penalties.location, penalties)
        write_json(self.tables, {"tables": dict(self._tables(tested, penalties)), "notes": notes})

    def _pronounced(self) -> list[Row]:
        rows, transcriber = self.references.read(), self.transcribed.transcriber
        for language, recognizer in zip(
            transcriber.languages, transcriber.recognizers, strict=True
        ):
            spelling = Spelling(**read_description(Path(recognizer.location)).get("spelling", {}))
            own = [row for row in rows if row["language"] == language]
            for row, words in zip(own, words_of(own, spelling), strict=True):
                row["reference"] = [p for p in reference(words) or () if p.lower() != SILENCE]
        return rows

    def _tables(
        self, tested: Sequence[Row], penalties: dict[str, float]
    ) -> Iterator[tuple[str, Iterable[Row]]]:
        from phoneloop.metrics import non_native

        transcriber = self.transcribed.transcriber
        trials = [
            non_native.Trial(
                row["test"],
                row["id"],
                row["speaker"],
                row["language"],
                row["native_language"],
                posteriors=dict(zip(transcriber.languages, row["posteriors"], strict=False)),
                edits=_edits(row),
            )
            for row in tested
        ]
        accuracy = non_native.accuracy_rows(trials, SYSTEMS)
        tuned = [row | {"insertion_penalty": penalties[row["system"]]} for row in accuracy]
        yield "phone_accuracy", tuned
        yield "observer", list(non_native.observer_rows(trials))
        yield "posteriors", list(non_native.posterior_rows(trials))
        pairs = read_json(transcriber.correspondence.location)
        yield "correspondence", [correspondence.Pair(*pair)._asdict() for pair in pairs]
        yield "hypotheses", list(map(_hypotheses, tested))


def _edits(row: Row) -> np.ndarray | None:
    if not row["reference"]:
        return None
    return np.array([edits(row["reference"], one) for one in row["heard"]])


def _hypotheses(row: Row) -> Row:
    cells = {"test": row["test"], "utterance": row["id"], "reference": " ".join(row["reference"])}
    return cells | dict(zip(SYSTEMS, map(" ".join, row["heard"]), strict=True))
