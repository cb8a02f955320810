"""`--skipped FILE`: a table of the recordings that got no result, for scripts."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from phoneloop.errors import AudioError, PhoneloopError

if TYPE_CHECKING:
    from phoneloop.corpus.utterance import Utterance

COLUMNS = ("path", "utterance", "reason", "cause")


class SkippedTable:
    """With no path, it lists nothing. Rows are written as they come."""

    def __init__(
        self, path: Path | None, given: Sequence[str], utterances: Sequence["Utterance"]
    ) -> None:
        self._path, self._utterances = path, utterances
        if path:
            inputs, header = {*given, *(u.source.path for u in utterances)}, "\t".join(COLUMNS)
            refuse_to_replace(
                path, inputs, f"{header}\n", "table of skipped recordings", "--skipped"
            )

    def noting(self, results: Iterable[Any]) -> Iterator[Any]:
        """The results, one for each utterance, unchanged."""
        from phoneloop.tables import format_row

        if not self._path:
            yield from results
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("w", 1, encoding="utf-8", errors="surrogateescape") as table:
            table.write(format_row(COLUMNS))
            for utterance, result in zip(self._utterances, results, strict=True):
                if isinstance(result, AudioError):
                    row = utterance.given_path, utterance.id, result.reason, result
                    table.write(format_row(row))
                yield result


def refuse_to_replace(
    path: Path, inputs: Iterable[str], beginning: str, kind: str, option: str
) -> None:
    """Only an empty file or an earlier one of this kind may go, and neither if it is in use."""
    if not path.is_file():
        return
    own, header = path.stat(), beginning.encode()
    in_use: list[str | int] = [*inputs, *_descriptors()]
    for other in in_use:
        with suppress(OSError):
            if os.path.samestat(own, os.stat(other)):  # noqa: PTH116
                raise PhoneloopError(
                    f"{path} is an input or an output of this command. Give {option} another name."
                )
    with path.open("rb") as file:
        if file.read(len(header)) not in (b"", header):
            raise PhoneloopError(
                f"{path} is there already, and is no {kind}. "
                f"Move it, or give {option} another name."
            )


def _descriptors() -> Iterator[int]:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            yield stream.fileno()
