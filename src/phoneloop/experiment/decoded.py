"""A finished run's tables, features, counts, transforms and best paths, for researchers."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from phoneloop.errors import PhoneloopError
from phoneloop.experiment import history
from phoneloop.files import StrPath, read_json
from phoneloop.metrics.folder import ResultsFolder
from phoneloop.model.folder import from_json
from phoneloop.ngrams.counts import order_starts, spell
from phoneloop.pipeline.decode import Decode, Decoded
from phoneloop.pipeline.network import Tandem
from phoneloop.pipeline.stored import frames_of
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.steps.cache import is_whole
from phoneloop.store import Store

if TYPE_CHECKING:
    import pandas as pd


class Run:
    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        if not (self.folder / "results/record.json").exists():
            raise PhoneloopError(f"{folder} holds no finished run. Give the folder after --out.")

    def __repr__(self) -> str:
        return f"<phoneloop run {str(self.folder)!r}>"

    def table(self, name: str) -> "pd.DataFrame":
        """Any of results/, such as `confusions` or `scores/folds/default`."""
        return ResultsFolder(self.folder / "results").table(name)

    @property
    def metrics(self) -> "pd.DataFrame":
        return self.table("metrics")

    @property
    def systems(self) -> list[str]:
        """Those that have n-grams, as RECOGNIZER/SYSTEM."""
        return list(self._finished["systems"])

    def system(self, name: str = "") -> "SystemResults":
        """`name` may leave out what is not needed to tell it from the others."""
        found = [one for one in self.systems if name in ("", one, *one.split("/"))]
        if not self.systems:
            raise PhoneloopError(f"{self.folder} has no system with n-grams, such as A1.")
        if len(found) != 1:
            raise PhoneloopError(f"Name one system of this run: {', '.join(self.systems)}.")
        about = self._finished["systems"][found[0]]
        decoded, features = ([self.folder / p for p in about[n]] for n in ("decoded", "features"))
        data = self.folder / self._finished["data"]
        if not data.exists() or not all(map(is_whole, decoded + features)):
            raise self._renew()
        decode = from_json(about["stages"], self.folder)
        return SystemResults(decode, Store(decoded), Store(features), read_json(data))

    @functools.cached_property
    def _finished(self) -> dict[str, Any]:
        if not (finished := history.read(self.folder / history.FINISHED)):
            raise self._renew()
        return finished

    def _renew(self) -> PhoneloopError:
        return PhoneloopError(
            f"The counts in {self.folder / 'work'} are from an older phoneloop, or are missing. "
            f"To make them again: phoneloop run {self.folder}/results/record.json --out NEW"
        )


class SystemResults:
    """An utterance with more than 45 s of speech has several segments, each decoded by itself."""

    def __init__(
        self, decode: Decode, decoded: Store, features: Store, sets: dict[str, Any]
    ) -> None:
        self.loop, self._unpack = decode.scorer.loop, decode.unpack
        self._size = order_starts(len(self.loop.phones), decode.decoder.order)[-1]
        self._decoded, self._features = decoded, features
        self._tandem = decode.find(Tandem)
        self._keys: dict[str, str] = {}
        for corpus, rows in sets.items():
            for row in (row for row in rows if decoded.count(row["key"])):
                name = f"{corpus}/{row['id']}" if row["id"] in self._keys else row["id"]
                self._keys[name] = row["key"]

    @property
    def utterances(self) -> list[str]:
        """Their ids. A test utterance whose id is taken is called TEST/ID."""
        return list(self._keys)

    @functools.cached_property
    def ngrams(self) -> list[tuple[str, ...]]:
        """The phones of each element of a count vector."""
        return [spell(ngram, self.loop.phones) for ngram in range(self._size)]

    def counts(self, utterance: str) -> np.ndarray:
        """[n-gram], summed over the segments."""
        return np.sum([self.dense(segment) for segment in self.decoded(utterance)], axis=0)

    def dense(self, segment: Decoded) -> np.ndarray:
        assert segment.counts
        return segment.counts.dense(self._size)

    def best_path(self, utterance: str) -> list[tuple[float, float, str]]:
        """Each phone's start, end and symbol."""
        found = []
        for record in self._decoded.records(self._keys[utterance]):
            frames = frames_of(record).tolist()
            for phone, first, last in zip(
                *self._unpack(record).path.segments(self.loop), strict=True
            ):
                times = frames[first] / FRAMES_A_SECOND, (frames[last] + 1) / FRAMES_A_SECOND
                found.append((*times, self.loop.phones[phone]))
        return found

    def decoded(self, utterance: str) -> Iterator[Decoded]:
        """Each segment's path, counts, `feature_transform`, `mean_transform` and lattice."""
        return map(self._unpack, self._decoded.records(self._keys[utterance]))

    def starts(self, utterance: str) -> list[float]:
        """Of its segments, in seconds."""
        records = self._decoded.records(self._keys[utterance])
        return [int(frames_of(record)[0]) / FRAMES_A_SECOND for record in records]

    def features(self, utterance: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each segment's features, and each frame's place in the utterance."""
        for record in self._features.records(self._keys[utterance]):
            values = record["value"]
            for tandem in self._tandem:  # only its bottleneck is stored
                values = tandem.of(values)
            yield values, frames_of(record)
