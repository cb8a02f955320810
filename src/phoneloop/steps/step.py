"""What a step is, and the lists that it takes."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from phoneloop.files import digest, read_json
from phoneloop.pipeline.graph import Node


class Job(NamedTuple):
    """One run of a rule."""

    outputs: Sequence[str]
    threads: int = 1
    folder: Path = Path()  # for the files that users see

    @property
    def shard(self) -> str:
        """For a step that has a job for each."""
        return Path(self.outputs[0]).stem


@dataclass(frozen=True)
class Step(Node):
    """Its fields hold all that `run` needs, so its key follows from them as a stage's does."""

    hours: float = field(default=0.0, compare=False, kw_only=True)  # of audio, for its resources

    def run(self, job: Job) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Listing(Node):
    """Rows of a run's data. They go into a file, so that a step stays small."""

    rows: Any = field(hash=False, repr=False)

    @functools.cached_property
    def key(self) -> str:
        return digest(self.rows)

    @property
    def file(self) -> str:
        return f"work/lists/{self.key}.json"

    def read(self) -> Any:
        return read_json(self.file)

    def __getstate__(self) -> dict[str, Any]:
        return {"key": self.key, "rows": self.key}
