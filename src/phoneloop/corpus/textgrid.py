"""Praat's TextGrids, read and written without loss.

Praat reads its long and short text formats alike: as the strings and numbers that stand free.
praatio, by contrast, trims labels and misreads signs and exponents.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from phoneloop.corpus.intervals import COPY_OF, Interval, Link
from phoneloop.corpus.layouts.media import UTF16_MARKS

TOKEN = re.compile(r'"((?:[^"]|"")*)"|!.*|(?<![^\s=])(-?\.?\d[\d.]*(?:[eE][-+]?\d+)?)(?!\S)')
INTERVALS = "IntervalTier"
MEDIA_TIER = "phoneloop-recording"  # the format has no link, and Praat keeps nothing but tiers
SLACK = 0.05  # seconds that two programs may differ by on a recording's length


class Tier(NamedTuple):
    kind: str
    name: str
    start: float
    end: float
    entries: list[Interval]  # a point ends where it starts


class TextGrid:
    SUFFIX = ".TextGrid"
    COMMENT = "item []:", "! {}"  # the line that other programs skip, and a comment for its end

    def __init__(self, path: Path | None = None) -> None:
        """A ValueError says what is wrong with the file."""
        self.start, self.end = 0.0, 0.0
        self.tiers: list[Tier] = []
        if path:
            content = path.read_bytes()  # Praat writes UTF-16 as soon as a label is not ASCII
            text = content.decode("utf-16" if content.startswith(UTF16_MARKS) else "utf-8-sig")
            self._parse(text.replace("\r\n", "\n"))

    def _parse(self, text: str) -> None:
        tokens = (m[m.lastindex].replace('""', '"') for m in TOKEN.finditer(text) if m.lastindex)

        def take() -> str:
            if (token := next(tokens, None)) is None:
                raise ValueError("it ends too early")
            return token

        def entry(is_point: bool) -> Interval:
            start = float(take())
            return Interval(start, start if is_point else float(take()), take())

        if not take().startswith("ooTextFile") or take() != "TextGrid":
            raise ValueError("not a TextGrid in a text format")
        self.start, self.end = float(take()), float(take())
        for _ in range(int(next(tokens, 0))):
            tier = Tier(take(), take(), float(take()), float(take()), [])
            tier.entries.extend([entry(tier.kind != INTERVALS) for _ in range(int(take()))])
            self.tiers.append(tier)

    @property
    def names(self) -> list[str]:
        return [tier.name for tier in self.tiers]

    @property
    def links(self) -> list[Link]:
        tiers = (tier for tier in self.tiers if tier.name == MEDIA_TIER)
        return [Link(text) for tier in tiers for *_, text in tier.entries if text]

    @property
    def copy_of(self) -> str:
        """It is the rest of the name of an empty tier of points."""
        return next((name.split()[-1] for name in self.names if name.startswith(COPY_OF)), "")

    @copy_of.setter
    def copy_of(self, digest: str) -> None:
        self.tiers = [tier for tier in self.tiers if not tier.name.startswith(COPY_OF)]
        self.tiers.append(Tier("TextTier", f"{COPY_OF} {digest}", self.start, self.end, []))

    def intervals(self, name: str, recording: Path) -> list[Interval]:
        return [entry for entry in self.tiers[self.names.index(name)].entries if entry.text]

    def cover(self, seconds: float) -> None:
        if seconds > self.end + SLACK or not self.tiers:
            self.end = seconds

    def add(self, name: str, intervals: Sequence[Interval], recording: Path) -> None:
        """The intervals are in order, and do not overlap."""
        self.start = min([self.start, *(one.start for one in intervals[:1])])
        entries, reached = [], self.start
        for start, end, text in intervals:
            if start >= self.end:
                break
            if start > reached:
                entries.append(Interval(reached, start, ""))
            reached = min(end, self.end)
            entries.append(Interval(start, reached, text))
        if reached < self.end:
            entries.append(Interval(reached, self.end, ""))
        self.tiers.append(Tier(INTERVALS, name, self.start, self.end, entries))

    def link(self, recording: Path, old_folder: Path, path: Path) -> None:
        """Beside a recording of its own name, a TextGrid needs no link."""
        self.tiers = [tier for tier in self.tiers if tier.name != MEDIA_TIER]
        if recording.with_suffix("") != path.with_suffix(""):
            relative = os.path.relpath(recording, path.parent)
            self.add(MEDIA_TIER, [Interval(self.start, self.end, relative)], recording)

    def text(self) -> str:
        return "".join(f"{line}\n" for line in self._lines())

    def _lines(self) -> Iterator[str]:
        yield from ('File type = "ooTextFile"', 'Object class = "TextGrid"', "")
        yield from _fields(0, xmin=self.start, xmax=self.end)
        yield from ("tiers? <exists> ", f"size = {len(self.tiers)} ", "item []:")
        for number, (kind, name, start, end, entries) in enumerate(self.tiers, 1):
            yield f"    item [{number}]:"
            yield from _fields(2, **{"class": kind}, name=name, xmin=start, xmax=end)
            plural = "intervals" if kind == INTERVALS else "points"
            yield f"        {plural}: size = {len(entries)} "
            for i, entry in enumerate(entries, 1):
                yield f"        {plural} [{i}]:"
                if kind == INTERVALS:
                    yield from _fields(3, xmin=entry.start, xmax=entry.end, text=entry.text)
                else:
                    yield from _fields(3, number=entry.start, mark=entry.text)


def _fields(depth: int, /, **fields: str | float) -> Iterator[str]:
    for name, value in fields.items():
        if isinstance(value, str):
            written = '"' + value.replace('"', '""') + '"'
        else:
            written = repr(float(value)).removesuffix(".0")
        yield f"{'    ' * depth}{name} = {written} "
