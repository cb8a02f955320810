"""A reader for each way of laying a corpus out on disk.

A layout is a module with `matches(path)` and `read(path, options)`. It yields utterances, and a
message in place of each one that is at fault, so that a single pass finds every fault.
"""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from phoneloop.corpus.layouts.media import is_audio
from phoneloop.corpus.utterance import Utterance

Entries = Iterator[Utterance | str]

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "valid", "validation", "val"), "dev"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}


Units = Literal["speech", "timeline", "recording"]


class Options(NamedTuple):
    allow_commands: bool = False
    need_audio: bool = True  # False for a key, of which only ids and labels count
    need_labels: bool = True  # False for audio that is only to be labelled or transcribed
    need_text: bool = False  # True for such audio if its transcript is used
    tiers: Mapping[str, Sequence[str]] = {}  # as `tier_choice.Picks`
    # What an annotation marks: its speech, a timeline's rows if it has one, or its whole recording.
    units: Units = "speech"


def absolute(path: str | Path, folder: str | Path = "") -> str:
    """`path` as seen from `folder`. Links keep their names, unless `..` climbs out of one."""
    joined = os.path.join(folder, path)  # noqa: PTH118  (pathlib is five times slower)
    if "../" in joined:
        above, _, below = joined.rpartition("../")
        joined = f"{os.path.realpath(above + '..')}/{below}".replace("//", "/")
    return os.path.abspath(joined)  # noqa: PTH100


def walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files under a folder, in order and through links, without the hidden ones."""
    if (real := folder.resolve()) in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name == "__MACOSX":
            continue
        if entry.is_dir():
            yield from walk(folder / entry.name, above | {real})
        else:
            yield folder / entry.name


def strays(path: Path, tables: Iterable[Path], layout: str) -> Iterator[str]:
    """A message for each folder of recordings beside those that these tables describe."""
    described = {table.relative_to(path).parts[:-1][:1] for table in tables}
    if () in described:
        return
    for folder in sorted(path.glob("[!.]*/")):
        if (folder.name,) not in described and any(map(is_audio, walk(folder))):
            yield (
                f"{folder}: its recordings are in no table of {layout}, as the others are; "
                "move it out, and give it as a corpus of its own"
            )


def check_times(start: float | None, end: float | None) -> None:
    """Raise a ValueError unless these can be a segment's times."""
    for time in (start, end):
        if time is not None and not 0 <= time < math.inf:
            raise ValueError(f"{time:g} is not a time; give seconds from the start of the file")
    if end is not None and end <= (start or 0):
        raise ValueError(
            f"the segment ends at {end:g} s but starts at {start or 0:g} s; correct its times"
        )


def refuse_command(command: str) -> ValueError:
    return ValueError(
        f"the audio comes from a command, {command!r}; "
        "if you trust it, pass --allow-commands (allow_commands in a configuration)"
    )


def locate(path: str, folder: Path) -> str:
    """Find a file that Kaldi or Lhotse names from wherever its recipe was run."""
    if path.startswith("/"):
        return absolute(path)
    here = Path(absolute(folder))
    candidates = [absolute(path, root) for root in (here, *here.parents[:3], Path())]
    found = {os.path.realpath(file): file for file in candidates if Path(file).is_file()}
    if len(found) > 1:
        raise ValueError(f"{path!r} may be {' or '.join(found.values())}; write the whole path")
    return next(iter(found.values()), candidates[0])
