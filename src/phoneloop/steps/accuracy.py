"""A new recognizer's phone accuracy on held-out speakers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from phoneloop.acoustic.folder import DESCRIPTION, SILENCE
from phoneloop.decoding.settings import Decoder
from phoneloop.files import read_json, write_json
from phoneloop.metrics.phones import edits, phone_accuracy
from phoneloop.pipeline.decode import Decode
from phoneloop.pipeline.gmm import GmmScorer, chain
from phoneloop.pipeline.stage import Batch, Segment
from phoneloop.pipeline.stored import Stored
from phoneloop.steps.recognizer import FitRecognizer
from phoneloop.steps.step import Job, Listing, Step
from phoneloop.systems.definitions import TABLE_1, Adaptation
from phoneloop.training.transcripts import reference, words_of

PENALTIES = (-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0)
POOR_BELOW = 20  # percent of phone accuracy
POOR = (
    "The recognizer {} gets few phones right. From a flat start it needs hours of speech; "
    "`phoneloop train-recognizer` needs minutes."
)


@dataclass(frozen=True)
class Measurement(Step):
    """Of a new recognizer: rows of a table, and notes for the user."""

    training: FitRecognizer

    rule = "accuracy"

    @property
    def name(self) -> str:
        return self.training.label

    @property
    def rows(self) -> str:
        return self.path("accuracy.json")

    @property
    def notes(self) -> str:
        return self.path("notes.json")


@dataclass(frozen=True)
class Accuracy(Measurement):
    """Of each model, with an insertion penalty that is chosen on other speech."""

    features: Stored[np.ndarray]
    tuning: Listing
    test: Listing

    @property
    def files(self) -> list[str]:
        return self.features.files

    def run(self, job: Job) -> None:
        scorer = GmmScorer(self.training.front_end, (self.training.recognizer,))
        tuning, test = list(self._examples(self.tuning)), list(self._examples(self.test))

        def measure(
            examples: list[tuple[list[str], list[Segment]]], name: str, penalty: float
        ) -> float:
            first = Decode(scorer, decoder=Decoder(insertion_penalty=penalty), count=False)
            last = chain(first, TABLE_1[name], Adaptation(per="speaker"))
            found = [edits(phones, _phones(last, segments)) for phones, segments in examples]
            return float(phone_accuracy(np.reshape(found, (-1, 4)).sum(axis=0)))

        penalty = max(PENALTIES, key=lambda penalty: measure(tuning, "A1", penalty))
        rows = [
            {
                "recognizer": self.name,
                "model": model,
                "phones": len(scorer.loop.phones),
                "gaussians": int(
                    np.count_nonzero(getattr(scorer.recognizer, model.lower()).weights)
                ),
                "hours": read_json(self.training.path(DESCRIPTION))["speech_hours"],
                "test_speakers": len({row["speaker"] for row in self.test.read()} - {""}),
                "accuracy": round(measure(test, system, penalty), 2),
                "insertion_penalty": penalty,
            }
            for model, system in [("SI", "A1"), ("SAT", "B1")][: 1 + self.training.sat]
        ]
        write_json(self.rows, rows)
        write_json(self.notes, [POOR.format(self.name)] if rows[0]["accuracy"] < POOR_BELOW else [])

    def _examples(self, transcripts: Listing) -> Iterator[tuple[list[str], list[Segment]]]:
        rows = transcripts.read()
        for row, words in zip(rows, words_of(rows, self.training.spelling), strict=True):
            if (phones := reference(words)) and self.features.count(row["key"]):
                yield phones, [segment for segment, _ in self.features.items(row["key"])]


def _phones(decode: Decode, segments: list[Segment]) -> list[str]:
    loop, decoded = decode.scorer.loop, Batch([segments])[decode]
    phones = (loop.phones[p] for segment in decoded for p in segment.path.segments(loop)[0])
    return [phone for phone in phones if phone != SILENCE]
