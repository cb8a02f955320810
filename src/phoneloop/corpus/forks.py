"""Finding that a user has edited both an annotation and phoneloop's copy of it.

A copy holds a digest of what its original marked, in a place that ELAN and Praat keep.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from phoneloop.corpus.elan import Elan
from phoneloop.corpus.layouts.spans import read_spans
from phoneloop.corpus.textgrid import TextGrid
from phoneloop.corpus.versions import read_seal
from phoneloop.errors import PhoneloopError
from phoneloop.files import digest

KINDS: dict[str, type[Elan | TextGrid]] = {".eaf": Elan, ".textgrid": TextGrid}


def marks_digest(file: Path) -> str:
    """The same however often the file is saved."""
    return digest(_marks(file))


def refuse_fork(versions: Sequence[Path]) -> None:
    """Unless the later edits to each file have been made in the last that was saved, too."""
    if len(versions) < 2:
        return
    saved = [file for file in versions if file.suffix.lower() in KINDS and not read_seal(file)]
    marks = {file: _marks(file) for file in saved if len(saved) > 1}
    for original, copy in pairwise(saved):
        tiers = {name for name, *_ in marks[original]}
        is_merged = marks[original] == [mark for mark in marks[saved[-1]] if mark[0] in tiers]
        copied = KINDS[copy.suffix.lower()](copy).copy_of
        if not is_merged and copied not in ("", digest(marks[original])):
            raise PhoneloopError(
                f"{original}: it has been edited since {copy.name} was copied from it, and so has "
                f"that; make its edits in {saved[-1].name} too, or move one of them away"
            )


def _marks(file: Path) -> list[tuple[str, float, float, str]]:
    try:
        spans, _ = read_spans(file)
    except ValueError as fault:
        raise PhoneloopError(f"{file}: {fault}") from fault
    return sorted((s.name, round(s.start, 3), round(s.end, 3), s.label) for s in spans)
