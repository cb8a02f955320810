"""Importing what another system has computed for each utterance, and checking that it fits."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from phoneloop.acoustic.folder import MOST_PHONES
from phoneloop.corpus.arrays import files_behind, read_arrays
from phoneloop.corpus.labels import label_key
from phoneloop.corpus.phone_files import BLANK, read_ctm
from phoneloop.errors import PhoneloopError
from phoneloop.files import digest, file_digest, write_json
from phoneloop.pipeline.graph import Learnt
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.steps.step import Job, Listing, Step
from phoneloop.store import Record, write_store

SLACK_SECONDS, SLACK_SHARE = 0.25, 0.02  # by which an entry's length may differ from the audio's
MOST_SILENT = 0.1


def content_of(files: Iterable[str]) -> str:
    paths = [behind for file in files for behind in files_behind(Path(file))]
    if absent := [path for path in paths if not path.is_file()]:
        raise PhoneloopError(f"{absent[0]}: no such file. Correct its path.")
    return digest(list(map(file_digest, paths)))


@dataclass(frozen=True)
class Import(Step):
    label: str
    files: tuple[str, ...] = field(compare=False)
    content: str  # their digest
    utterances: Listing  # each one's id, key and seconds

    rule = "outside"

    @property
    def name(self) -> str:
        return self.label

    @property
    def store(self) -> Learnt:
        return Learnt(f"outside/{self.label}", self.key, self.path("entries.store"))

    @property
    def phones_file(self) -> Learnt:
        return Learnt(f"outside/{self.label}.json", self.key, self.path("phones.json"))

    @property
    def phones(self) -> list[str]:
        return []

    def read(self, path: Path) -> Iterable[tuple[str, Any]]:
        return read_arrays(path)

    def record(self, entry: Any, seconds: float) -> Record:
        """A ValueError says what is wrong with the entry."""
        raise NotImplementedError

    def run(self, job: Job) -> None:
        if content_of(self.files) != self.content:
            raise PhoneloopError(
                f"{', '.join(self.files)} has changed during the run. Run it again."
            )
        write_store(self.store.location, self.records(self.utterances.read()))
        write_json(self.phones_file.location, self.phones)

    def records(self, utterances: Iterable[list[Any]]) -> Iterator[tuple[str, Record]]:
        """By the keys of the audio. The first is also the stand-in, under an empty key."""
        wanted, seen, width = defaultdict(list), set[str](), None
        for name, key, seconds in utterances:
            wanted[name].append((key, seconds))
        if len(self.phones) > MOST_PHONES:
            raise PhoneloopError(
                f"{self.files[0]} has {len(self.phones)} phones. The limit is {MOST_PHONES}."
            )
        for file, name, entry in ((f, *own) for f in self.files for own in self.read(Path(f))):
            if name in seen:
                raise PhoneloopError(f"{file}: {name!r} has a second entry. Keep one of them.")
            for key, seconds in wanted.pop(name, ()):
                try:
                    record = self.record(entry, seconds)
                    own = record["value"].shape[-1] if "value" in record else 0
                    if width not in (None, own):
                        raise ValueError(f"has {own} numbers, and others have {width}. Replace it")
                except ValueError as fault:
                    raise PhoneloopError(f"{file}: the entry for {name!r} {fault}.") from None
                yield from ((one, record) for one in ([key] if seen else [key, ""]))
                seen.add(name)
                width = own
        for name, own in sorted(wanted.items()):  # a few may turn out to hold no speech
            message = (
                f"{', '.join(self.files)}: no entry for {len(wanted)} of the utterances, such as "
                f"{name!r}. Add theirs under these ids, or take them out of train and test."
            )
            if len(wanted) > MOST_SILENT * len(seen):
                raise PhoneloopError(message)
            yield from ((key, {"fault": message}) for key, _ in own)


@dataclass(frozen=True)
class ImportVectors(Import):
    def record(self, entry: np.ndarray, seconds: float) -> Record:
        if entry.squeeze().ndim != 1:
            raise ValueError(f"has the shape {entry.shape}. Give one vector for each utterance")
        if not np.isfinite(entry).all():
            raise ValueError("is not finite. Replace it")
        return {"value": entry.squeeze().astype(np.float32)}


@dataclass(frozen=True)
class ImportScores(Import):
    languages: tuple[str, ...]

    def read(self, path: Path) -> Iterable[tuple[str, Any]]:
        """A row with no scores says nothing, and infinities become the extremes."""
        from phoneloop.metrics.scores import read_scores

        scores = read_scores(path)
        columns = {label_key(language): i for i, language in enumerate(scores.languages)}
        if absent := [name for name in self.languages if label_key(name) not in columns]:
            raise PhoneloopError(f"{path} has no column for the language {absent[0]!r}. Add one.")
        llr = scores.llr[:, [columns[label_key(name)] for name in self.languages]]
        finite = llr[np.isfinite(llr)]
        llr = np.nan_to_num(llr, posinf=finite.max(initial=0), neginf=finite.min(initial=0))
        return zip(scores.utterances, llr, strict=True)

    def record(self, entry: np.ndarray, seconds: float) -> Record:
        return {"value": entry}


@dataclass(frozen=True)
class ImportFrames(Import):
    columns: tuple[str, ...]  # each one's phone
    are_logs: bool
    frame_shift: float

    @property
    def phones(self) -> list[str]:
        return [phone for phone in dict.fromkeys(self.columns) if phone != BLANK]

    @functools.cached_property
    def _merged(self) -> np.ndarray:
        """For each column, its place among the blank, if there is one, and the phones."""
        order = [BLANK, *self.phones] if BLANK in self.columns else self.phones
        return np.array(list(map(order.index, self.columns)))

    def record(self, entry: np.ndarray, seconds: float) -> Record:
        """The columns of one phone are added up."""
        if entry.shape[1:] != (len(self.columns),):
            raise ValueError(
                f"has the shape {entry.shape}, and phones lists {len(self.columns)} columns. "
                "Give a row for each frame, and a phone for each column"
            )
        covered = len(entry) * self.frame_shift
        if not len(entry) or abs(covered - seconds) > _slack(seconds):
            raise ValueError(
                f"covers {covered:.2f} s, and the audio has {seconds:.2f} s. Correct frame_shift, "
                "and keep the frames of silence"
            )
        if not (entry < np.inf).all():
            raise ValueError("is not finite. Replace it")
        if not self.are_logs:
            if entry.min() < -0.01 or entry.max() > 1.01:
                raise ValueError("is not within 0 and 1. Give logs or logits as log_likelihoods")
            entry = np.log(entry.clip(1e-10))
        order = np.argsort(self._merged, kind="stable")
        firsts = np.flatnonzero(np.diff(self._merged[order], prepend=-1))
        scores = entry[:, order].astype(np.float32).clip(-1e30)
        return {"value": np.logaddexp.reduceat(scores, firsts, axis=1)}


@dataclass(frozen=True)
class ImportPhones(Import):
    @functools.cached_property
    def phones(self) -> list[str]:
        sequences = (own for file in self.files for _, own in self.read(Path(file)))
        return sorted({phone for own in sequences for _, phone in own})

    def read(self, path: Path) -> Iterable[tuple[str, Any]]:
        return read_ctm(path).items()

    def record(self, entry: list[tuple[float, str]], seconds: float) -> Record:
        starts, phones = zip(*entry, strict=True)
        if starts[-1] > seconds + _slack(seconds):
            raise ValueError(
                f"has a phone at {starts[-1]:.2f} s, and the audio has {seconds:.2f} s. "
                "Count times from the utterance's start"
            )
        frames = np.rint(np.multiply(starts, FRAMES_A_SECOND)).astype(np.int32)
        return {"starts": frames, "phones": np.searchsorted(self.phones, phones).astype(np.int16)}


def _slack(seconds: float) -> float:
    return SLACK_SECONDS + SLACK_SHARE * seconds
