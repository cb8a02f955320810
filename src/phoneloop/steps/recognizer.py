"""Training a monophone recognizer with Kaldi from a flat start, and then its SAT model."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import cast

import numpy as np

from phoneloop.acoustic import folder
from phoneloop.features.projection import principal_axes
from phoneloop.features.settings import DIMENSION
from phoneloop.files import atomic, read_json, write_json
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.stage import FrontEnd
from phoneloop.pipeline.stored import Stored
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.steps.step import Job, Listing, Step
from phoneloop.training import schedule
from phoneloop.training.coverage import unknown_words
from phoneloop.training.lang import FLAT, write_lang
from phoneloop.training.parts import Part, Speaker, write_part
from phoneloop.training.rounds import Trainer
from phoneloop.training.transcripts import Spelling, words_of


@dataclass(frozen=True)
class FitProjection(Step):
    """The principal axes of an encoder's frames."""

    encoded: Stored
    keys: Listing

    rule = "projection"

    @property
    def axes(self) -> Learnt:
        return Learnt(f"projections/{self.key}.npy", self.key, self.path(folder.PROJECTION))

    def run(self, job: Job) -> None:
        frames = (one.frames[0] for key in self.keys.read() for one in self.encoded.values(key))
        with atomic(self.axes.location) as partial:
            np.save(partial, principal_axes(frames))


@dataclass(frozen=True)
class FitRecognizer(Step):
    """It spans the rules `lang`, `mono` and `sat`."""

    label: str
    copies: tuple[Stored[np.ndarray], ...]  # features of the speech, then of its perturbed copies
    transcripts: Listing
    parts: Listing  # [part][speaker][key]
    part_count: int
    spelling: Spelling
    lexicon_digest: str | None
    gaussians: int
    rounds: int
    sat: bool
    credits: str
    basis: Step | None  # the step that its front end comes from

    rule = "training"

    @property
    def name(self) -> str:
        return self.label

    @property
    def uses_kaldi(self) -> bool:
        return True

    @property
    def front_end(self) -> FrontEnd:
        return cast(FrontEnd, self.copies[0].stage)

    @property
    def is_neural(self) -> bool:
        return self.front_end.describe()["kind"] == "network"

    @property
    def recognizer(self) -> Learnt:
        files = [folder.DESCRIPTION, folder.PHONES, folder.TREE, folder.SI]
        if self.sat:
            files += [folder.SAT, folder.ALIGNMENT]
        if self.basis:
            files += [os.path.relpath(f.location, self.folder) for f in self.front_end.find(Learnt)]
        return Learnt(f"recognizers/{self.label}", self.key, str(self.folder), tuple(files))

    @property
    def folder(self) -> Path:
        return Path(self.path(""))

    def run(self, job: Job) -> None:
        if self.path(FLAT) in job.outputs:
            self._lang()
            return
        with tempfile.TemporaryDirectory(prefix=".partial-", dir="work") as scratch:
            parts = self._parts(Path(scratch))
            for part in parts if self.is_neural else ():
                part.retry_beam = 1000  # a bottleneck's likelihoods are far sharper than MFCCs'
            trainer = Trainer(parts, Path(scratch), job.threads)
            (self._mono if self.path(folder.SI) in job.outputs else self._sat)(trainer)

    def _lang(self) -> None:
        rows = self.transcripts.read()
        spoken = words_of(rows, self.spelling)
        unknown = unknown_words(spoken)
        vocabulary = sorted({word.pronunciations for words in spoken for word in words})
        ids = {pronunciations: i for i, pronunciations in enumerate(vocabulary, start=1)}
        write_lang(self.folder, vocabulary, DIMENSION, self.folder / FLAT)
        numbered = ([ids[word.pronunciations] for word in words] for words in spoken)
        keys = (row["key"] for row in rows)
        write_json(self.path("words.json"), dict(zip(keys, numbered, strict=True)), indent=None)
        write_json(self.path("missing.json"), [[self.label, *w] for w in unknown.most_common()])

    def _parts(self, scratch: Path) -> list[Part]:
        """Each perturbed copy of a speaker counts as another speaker."""
        words = read_json(self.path("words.json"))

        def spoken(part: list[list[str]]) -> Iterator[tuple[str, Speaker]]:
            for (copy, stored), (number, keys) in product(enumerate(self.copies), enumerate(part)):
                usable = (key for key in keys if stored.count(key) and words[key])
                utterances = [(np.concatenate(stored.values(key)), words[key]) for key in usable]
                yield f"{copy:02}-{number:07}", utterances

        parts = enumerate(self.parts.read())
        return [write_part(scratch / str(i), self.folder, spoken(part)) for i, part in parts]

    def _mono(self, trainer: Trainer) -> None:
        rounds = schedule.monophone(self.rounds, self.gaussians)
        trainer.train(rounds, self.folder / FLAT, self.folder / folder.SI)
        description = {
            "format": folder.FORMAT,
            "front_end": self.front_end.describe(),
            "spelling": asdict(self.spelling),
            "credits": self.credits,
            "speech_hours": round(trainer.frames / FRAMES_A_SECOND / 3600 / len(self.copies), 2),
        }
        if self.is_neural:
            description["outputs"] = self.label
        write_json(self.folder / folder.DESCRIPTION, description)
        write_json(self.path("mono.json"), trainer.log_likelihoods)

    def _sat(self, trainer: Trainer) -> None:
        si, sat = self.folder / folder.SI, self.folder / folder.SAT
        trainer.train(schedule.SAT, si, sat)
        trainer.train(schedule.ALIGNMENT, sat, self.folder / folder.ALIGNMENT)
        write_json(self.path("sat.json"), trainer.log_likelihoods)
