"""A new neural recognizer's phone accuracy on held-out speech, beside that of its start."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from phoneloop.acoustic.folder import DESCRIPTION, SILENCE
from phoneloop.files import read_json, write_json
from phoneloop.metrics.phones import edits, phone_accuracy
from phoneloop.pipeline.network import Limited, NetworkScorer
from phoneloop.pipeline.stage import Batch, FrameScorer, Scores
from phoneloop.pipeline.stored import Stored
from phoneloop.pipeline.transcribe import Transcriber
from phoneloop.steps.accuracy import Measurement
from phoneloop.steps.step import Job, Listing
from phoneloop.systems.definitions import MULTPR, NETWORK_PENALTY
from phoneloop.training.transcripts import Spelling, reference, words_of

LEAST_MINUTES = 2  # of speech: less seldom helps


@dataclass(frozen=True)
class NetworkAccuracy(Measurement):
    """Both transcribe as `transcribe` does, and the start is limited to the new one's phones."""

    scores: Stored[Scores]
    start: Stored[Scores] | None  # if it is neural
    spelling: Spelling
    test: Listing

    @property
    def files(self) -> list[str]:
        return [*self.scores.files, *(self.start.files if self.start else ())]

    def run(self, job: Job) -> None:
        rows, scorer = self.test.read(), self.scores.stage
        assert isinstance(scorer, NetworkScorer)
        spoken = zip(rows, map(reference, words_of(rows, self.spelling)), strict=True)
        known = {row["key"]: own for row, own in spoken if own and self.scores.count(row["key"])}
        hours = read_json(self.training.path(DESCRIPTION))["speech_hours"]

        def measure(model: str, stored: Stored, by: FrameScorer) -> tuple[dict, np.ndarray]:
            found = [edits(own, list(_phones(stored, by, key))) for key, own in known.items()]
            counts = np.reshape(found, (-1, 4))
            return {
                "recognizer": self.name,
                "model": model,
                "phones": len(by.loop.phones),
                "gaussians": 0,
                "hours": hours,
                "test_speakers": len({row["speaker"] for row in rows} - {""}),
                "accuracy": round(float(phone_accuracy(counts.sum(axis=0))), 2),
                "insertion_penalty": NETWORK_PENALTY,
            }, counts[:, 1:].sum(axis=1)

        own, errors = measure("network", self.scores, scorer)
        table, note = [own], ""
        if self.start and isinstance(start := self.start.stage, NetworkScorer):
            inventory = tuple(phone for phone in scorer.loop.phones if phone != SILENCE)
            before, errors_before = measure(start.name, self.start, Limited(start, inventory))
            table.append(before)
            note = _verdict(errors_before - errors, start.name, hours)
        write_json(self.notes, [note] if note else [])
        write_json(self.rows, table)


def _phones(stored: Stored, scorer: FrameScorer, key: str) -> Iterator[str]:
    segments = [stored.segment(key, i) for i in range(stored.count(key))]
    for searches in Batch([segments])[Transcriber(scorer)]:
        (best,) = searches(MULTPR, "").decode([NETWORK_PENALTY])
        yield from (symbol for symbol, _ in best.phones)


def _verdict(gains: np.ndarray, start: str, hours: float) -> str:
    """Empty if the errors saved, utterance by utterance, are twice their standard error."""
    if len(gains) >= 5 and gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)):
        return ""
    if 60 * hours < LEAST_MINUTES or len(gains) < 5:
        cause = "There was too little speech to help, or to show it"
    else:
        cause = "There may be too little speech to help, or wrong transcripts"
    return (
        f"{cause}: on {len(gains)} held-out utterances, the new recognizer is not clearly better "
        f"than {start}. Transcribe more, or use {start} with --inventory."
    )
