"""What the formats of annotations have in common."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

COPY_OF = "phoneloop-copy-of"  # where a copy keeps the digest of its original


class Interval(NamedTuple):
    start: float  # seconds
    end: float
    text: str


class Link(NamedTuple):
    """A recording that an annotation names."""

    path: str
    origin: float = 0  # where in it the annotation's time starts, in seconds


def time_origin(links: Sequence[Link], recording: Path) -> float:
    def likeness(link: Link) -> tuple[bool, bool]:
        name = PureWindowsPath(link.path)
        return name.name == recording.name, name.stem == recording.stem

    return max(links, key=likeness).origin if links else 0
