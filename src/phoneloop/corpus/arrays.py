"""Arrays by utterance, as other tools write them: in Kaldi's or NumPy's formats."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from phoneloop.errors import PhoneloopError
from phoneloop.kaldi.archives import UNREADABLE, read_archive, read_entry
from phoneloop.tables import place, read_text


def read_arrays(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    try:
        if path.suffix == ".scp":
            yield from ((name, read_entry(file, at)) for name, file, at in _script(path))
        elif path.suffix == ".npy":
            yield from _rows(path, read_text(_ids(path)).split(), np.load(path, mmap_mode="r"))
        elif path.suffix == ".npz":
            yield from _zipped(path)
        else:
            yield from read_archive(path)
    except (*UNREADABLE, zipfile.BadZipFile) as error:
        remedy = (
            "Save plain arrays with numpy.save or numpy.savez"
            if path.suffix in (".npy", ".npz")
            else "Write it with copy-vector, or with copy-feats --compress=false"
        )
        raise PhoneloopError(
            f"{path} is damaged or compressed, or holds no vectors or matrices. {remedy}."
        ) from error


def files_behind(path: Path) -> list[Path]:
    """All that `read_arrays` opens."""
    if path.suffix == ".scp":
        return [path, *dict.fromkeys(archive for _, archive, _ in _script(path))]
    return [path, _ids(path)] if path.suffix == ".npy" else [path]


def _script(path: Path) -> Iterator[tuple[str, Path, int]]:
    """A relative path counts from where the recipe was run, which is a folder above."""
    located: dict[str, Path] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if words := line.split(maxsplit=1):
            archive, _, offset = words[-1].strip().rpartition(":")
            if len(words) < 2 or not offset.isdecimal():
                raise PhoneloopError(
                    f"{place(path, number)}: not an entry such as `id file.ark:17`. Commands "
                    "and ranges are not read; write an archive with copy-vector or copy-feats."
                )
            if archive not in located:
                places = [folder / archive for folder in path.absolute().parents]
                located[archive] = next(filter(Path.is_file, places), places[0])
            yield words[0], located[archive], int(offset)


def _ids(matrix: Path) -> Path:
    if not (ids := matrix.with_suffix(".txt")).is_file():
        raise PhoneloopError(f"{matrix} has no {ids.name} beside it. List the rows' ids there.")
    return ids


def _zipped(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """An array for each utterance, or else their ids and one array of them all."""
    with np.load(path) as file:
        pair = sorted(file.values(), key=lambda array: array.ndim) if len(file) == 2 else []
        if pair and pair[0].dtype.kind in "SU":
            yield from _rows(path, pair[0].astype(str).tolist(), pair[1])
        else:
            yield from ((name, file[name].astype(np.float32)) for name in file)


def _rows(path: Path, ids: list[str], rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if rows.shape[:1] != (len(ids),):
        raise PhoneloopError(
            f"{path} has the shape {rows.shape}, and {len(ids)} utterances are named. "
            "Name one for each row."
        )
    return ((name, np.array(row, np.float32)) for name, row in zip(ids, rows, strict=True))
