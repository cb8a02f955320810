"""The files that users see in a run's folder, and which of them are phoneloop's own."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.files import read_json, write_json, write_text
from phoneloop.steps.step import Step

WRITTEN = ".phoneloop"  # for each publisher, a list of its files. It outlasts work/
LAST_FILES = ("model/model.json", "report.html")  # each arrives after its publisher's others


@dataclass(frozen=True)
class Publisher(Step):
    """A step whose files users see."""

    @property
    def outputs(self) -> list[str]:
        """Those that can be asked for by name."""
        raise NotImplementedError

    def is_current(self, out: Path) -> bool:
        """Whether the files in `out` are this step's, and all there."""
        stamp = _stamp(out, self.rule)
        whole = all((out / name).exists() for name in written_by(out, self.rule))
        return whole and stamp.exists() and stamp.read_text() == self.key


def written_by(out: Path, publisher: str) -> list[str]:
    ledger = out / WRITTEN / f"{publisher}.json"
    return read_json(ledger) if ledger.exists() else []


def refuse_foreign(out: Path, names: Iterable[str]) -> None:
    """Raise if any of these files is there, and phoneloop did not write it."""
    own = {name for ledger in (out / WRITTEN).glob("[!.]*") for name in read_json(ledger)}
    for name in names:
        if name not in own and os.path.lexists(out / name):
            raise PhoneloopError(
                f"{out / name} is in the way, and phoneloop did not write it. "
                "Move it, or choose another folder."
            )


@contextmanager
def publish(out: Path, publisher: str, key: str = "") -> Iterator[Path]:
    """Yield an empty folder. What is written there then replaces the publisher's files in `out`."""
    stage = out / "work" / f".partial-{os.urandom(6).hex()}"
    stage.mkdir(parents=True)
    try:
        yield stage
        names = sorted(str(path.relative_to(stage)) for path in stage.rglob("*") if path.is_file())
        refuse_foreign(out, names)
        ledger = out / WRITTEN / f"{publisher}.json"
        stale = {*written_by(out, publisher)} - {*names}
        _stamp(out, publisher).unlink(missing_ok=True)
        write_json(ledger, [*names, *stale])
        for name in stale:
            (out / name).unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs((out / name).parent)  # only those that are empty
        for name in sorted(names, key=lambda name: name in LAST_FILES):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).replace(out / name)
        write_json(ledger, names)
        write_text(_stamp(out, publisher), key)
    finally:
        shutil.rmtree(stage)


def _stamp(out: Path, publisher: str) -> Path:
    return out / "work" / f"{publisher}.key"
