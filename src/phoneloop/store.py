"""A shard's file: records of named arrays, each under a key, written as a stream.

A record is one line of JSON (its key, and each array's type and shape) and then the arrays' bytes.
"""

import json
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from phoneloop.files import StrPath, atomic

Record = dict[str, Any]


def write_store(path: StrPath, records: Iterable[tuple[str, Record]]) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        for key, record in records:
            arrays = {name: np.asarray(value) for name, value in record.items()}
            layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
            size = sum(array.nbytes for array in arrays.values())
            file.write(json.dumps([key, size, layout]).encode() + b"\n")
            file.writelines(array.tobytes() for array in arrays.values())


class Store:
    """Reads the records of several shards in any order. A key has a record for each segment."""

    def __init__(self, paths: Iterable[StrPath]) -> None:
        self._places: dict[str, list[tuple[Path, int]]] = {}
        for path in map(Path, paths):
            self._places |= _scan(path)

    def count(self, key: str) -> int:
        return len(self._places.get(key, ()))

    def records(self, key: str) -> Iterator[Record]:
        return (self.record(key, segment) for segment in range(self.count(key)))

    def record(self, key: str, segment: int) -> Record:
        path, offset = self._places[key][segment]
        with path.open("rb") as file:
            file.seek(offset)
            *_, layout = json.loads(file.readline())
            return {name: _read_array(file, kind, shape) for name, kind, shape in layout}


def _read_array(file: Any, kind: str, shape: list[int]) -> np.ndarray:
    array = np.empty(math.prod(shape), kind)
    file.readinto(array.data)
    return array.reshape(shape)


def _scan(path: Path) -> Mapping[str, list[tuple[Path, int]]]:
    places = defaultdict(list)
    with path.open("rb") as file:
        while line := file.readline():
            key, size, _ = json.loads(line)
            places[key].append((path, file.tell() - len(line)))
            file.seek(size, os.SEEK_CUR)
    return places
