"""The files in work/cache: their checksums, and sharing them with other runs.

Snakemake clears a job's outputs before it starts, so it never sees a shared file itself. A run
has links to those, and a job that makes one holds a lock on it.
"""

import os
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from phoneloop.files import atomic, write_text
from phoneloop.pipeline.graph import CACHE

STEP_FOLDERS = "*/*-" + "[0-9a-f]" * 16


@dataclass(frozen=True)
class Cache:
    """Its methods take paths as the rules name them."""

    run: Path
    shared: Path | None

    @property
    def root(self) -> Path:
        return self.shared or self.run / CACHE

    def has(self, path: str) -> bool:
        """A file that another run has made is linked into this one."""
        own = self.run / path
        if not own.exists() and self.shared and is_whole(theirs := self._shared(path)):
            own.parent.mkdir(parents=True, exist_ok=True)
            own.unlink(missing_ok=True)
            own.symlink_to(theirs)
        return own.exists()

    def link_folder(self, path: str) -> None:
        for file in self._shared(path).glob("[!.]*") if self.shared else ():
            self.has(f"{path}/{file.name}")

    def making(self, paths: Sequence[str]) -> AbstractContextManager[object]:
        """Held while a job makes these, so that another run's job waits for them."""
        if not self.shared or not paths:
            return nullcontext()
        from filelock import FileLock

        shared = self._shared(paths[0])
        shared.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(shared.with_name(f".{shared.name}.lock"))

    def add(self, path: str) -> None:
        """Record a new file's checksum, and share it."""
        own = self.run / path
        final = self._shared(path) if self.shared else own
        write_text(_seal(final), _checksum(own))
        if self.shared:
            with atomic(final) as partial:
                shutil.move(own, partial)
            own.symlink_to(final)

    def drop_damaged(self, deep: bool) -> Iterator[str]:
        """Remove the run's files that are not as they were made."""
        for file in (self.run / CACHE).glob(f"{STEP_FOLDERS}/[!.]*"):
            if not is_whole(file, deep):
                yield str(file.relative_to(self.run))
                discard(file)

    def _shared(self, path: str) -> Path:
        return self.root / Path(path).relative_to(CACHE)


def is_whole(path: Path, deep: bool = False) -> bool:
    """By its size, and with `deep` by its content too."""
    with suppress(OSError, ValueError):
        sealed = _seal(path).read_text()
        return sealed == _checksum(path) if deep else sealed.startswith(f"{path.stat().st_size} ")
    return False


def discard(path: Path) -> None:
    """A link's target goes too."""
    path.resolve().unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def _seal(path: Path) -> Path:
    real = Path(os.path.realpath(path))
    return real.with_name(f".{real.name}.crc")


def _checksum(path: Path) -> str:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
        return f"{file.tell()} {crc:08x}"
