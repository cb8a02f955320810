"""Kaldi archives, through `kaldi_io`."""

import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

_environment = dict(os.environ)
os.environ["KALDI_ROOT"] = os.sep  # or the import warns; it also edits PATH
import kaldi_io  # noqa: E402

os.environ.pop("KALDI_ROOT")
os.environ.update(_environment)

UNREADABLE = (  # what a damaged or compressed archive raises
    *(AssertionError, EOFError, LookupError, MemoryError, TypeError, ValueError),
    *(kaldi_io.BadInputFormat, kaldi_io.UnknownMatrixHeader),
)


class _Buffer(io.BytesIO):
    def __init__(self, mode: str, content: bytes = b"") -> None:
        super().__init__(content)
        vars(self)["mode"] = mode  # kaldi_io asks


def pack(entries: Iterable[tuple[str, np.ndarray]]) -> bytes:
    """A binary archive of matrices, vectors or integer vectors."""
    buffer = _Buffer("wb")
    for key, array in entries:
        if array.dtype.kind in "iu":
            kaldi_io.write_vec_int(buffer, array, key)
        elif array.ndim == 1:
            kaldi_io.write_vec_flt(buffer, array, key)
        else:
            kaldi_io.write_mat(buffer, np.ascontiguousarray(array), key)
    return buffer.getvalue()


def matrices(archive: bytes) -> dict[str, np.ndarray]:
    return dict(kaldi_io.read_mat_ark(_Buffer("rb", archive)))


def read_archive(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Vectors or matrices, binary or text. Given a file's name, `kaldi_io` would run commands."""
    with path.open("rb") as file:
        while key := kaldi_io.read_key(file):
            yield key.encode("latin-1").decode(), _array(file)


def read_entry(archive: Path, offset: int) -> np.ndarray:
    with archive.open("rb") as file:
        file.seek(offset)
        return _array(file)


def _array(file: BinaryIO) -> np.ndarray:
    start, head = file.tell(), file.readline(5)
    file.seek(start)
    is_vector = head[3:4] == b"V" if head.startswith(b"\0B") else head.strip() != b"["
    return kaldi_io.read_vec_flt(file) if is_vector else kaldi_io.read_mat(file)
