"""A finished run's features, counts, transforms, best paths and lattices, for researchers."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.errors import PhoneloopError
from phoneloop.experiment.folder import FINISHED
from phoneloop.features.front_end import Segment
from phoneloop.files import StrPath, read_json
from phoneloop.ngrams.counts import order_starts, spell
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.store import Store
from phoneloop.systems.passes import Decoded


class Run:
    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        if not (self.folder / FINISHED).exists():
            raise PhoneloopError(f"{folder} holds no finished run. Give the folder after --out.")
        self.steps = read_json(self.folder / FINISHED)["steps"]

    @property
    def systems(self) -> list[str]:
        """As RECOGNIZER/SYSTEM."""
        backends = self.steps.get("backend", {}).values()
        return [step["name"] for step in backends if "decode" in step["after"]]

    def system(self, name: str = "") -> "SystemResults":
        """`name` may leave out what is not needed to tell it from the others."""
        found = [one for one in self.systems if name in ("", one, *one.split("/"))]
        if len(found) != 1:
            raise PhoneloopError(f"Name one system of this run: {', '.join(self.systems)}.")
        return SystemResults(self, found[0])


class SystemResults:
    """An utterance of more than 45 s has several segments, each decoded by itself."""

    def __init__(self, run: Run, name: str) -> None:
        backend = next(step for step in run.steps["backend"].values() if step["name"] == name)
        key, cache = backend["after"]["decode"][0], run.folder / "work" / "cache"
        step, shards = run.steps["decode"][key], [f"{s}.store" for s in backend["shards"][0]]
        folders = {part: run.folder / path for part, path in step["recognizer"]["folders"].items()}
        self.loop = Recognizer.load_all(folders).loop
        self._size = order_starts(len(self.loop.phones), step["settings"]["decoder"]["order"])[-1]
        self._decoded = Store(cache / "decoded" / key / shard for shard in shards)
        self._features = Store(cache / "features" / step["after"]["features"] / s for s in shards)
        (survey,) = run.steps["survey"].values()
        self._keys: dict[str, str] = {}
        for corpus, rows in read_json(run.folder / survey["data"]).items():
            for row in (row for row in rows if self._decoded.count(row["key"])):
                self._keys[f"{corpus}/" * (row["id"] in self._keys) + row["id"]] = row["key"]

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
        return [
            (
                int(frames[first]) / FRAMES_A_SECOND,
                int(frames[last] + 1) / FRAMES_A_SECOND,
                self.loop.phones[phone],
            )
            for (_, frames, *_), segment in zip(
                self.features(utterance), self.decoded(utterance), strict=True
            )
            for phone, first, last in zip(*segment.path.segments(self.loop), strict=True)
        ]

    def decoded(self, utterance: str) -> Iterator[Decoded]:
        """Each segment's path, counts, `feature_transform`, `mean_transform` and lattice."""
        return map(Decoded.from_record, self._decoded.records(self._keys[utterance]))

    def features(self, utterance: str) -> Iterator[Segment]:
        return (
            Segment(record["features"], record["frames"])
            for record in self._features.records(self._keys[utterance])
        )
