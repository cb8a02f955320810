"""The manifest: a table with a row an utterance."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from phoneloop.corpus.columns import SYNONYMS, rename_columns
from phoneloop.corpus.layouts import (
    SPLITS,
    Entries,
    Options,
    absolute,
    check_times,
    refuse_command,
)
from phoneloop.corpus.own_labels import GIVEN
from phoneloop.corpus.utterance import Source, Utterance, channel_name, derived_id
from phoneloop.errors import AudioError, PhoneloopError
from phoneloop.files import StrPath
from phoneloop.tables import Table, read_table, write_table

LABELS = (
    "language",
    "speaker",
    "dialect",
    "native_language",
    "text",
    "phones",
    "split",
    "fold",
    "nominal_duration",
)
COLUMNS = ("utterance", "path", "start", "end", "channel", "command", *LABELS)
WHOLE_PATH = "absolute_path"  # a timeline's, as its `path` counts from where it was made
KNOWN = tuple(dict.fromkeys(chain(COLUMNS, *SYNONYMS.values(), ("probability", GIVEN, WHOLE_PATH))))
CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")


def matches(path: Path) -> bool:
    return not path.is_dir() or _inside(path) is not None


def read(path: Path, options: Options) -> Entries:
    faults: list[str] = []
    table = read_table(_inside(path) or path, KNOWN, faults)
    yield from faults
    yield from read_rows(table, options)


def read_rows(table: Table, options: Options) -> Entries:
    """The utterances in a table that was read with the `KNOWN` columns."""
    table = rename_columns(table.without_totals())
    if "path" not in table.header and (options.need_audio or "utterance" not in table.header):
        wanted = "`path`" if options.need_audio else "`utterance` or `path`"
        raise PhoneloopError(
            f"{table.path}: no {wanted} column among {', '.join(table.header)[:200]!r}; "
            "name the columns in the table's first row"
        )
    rows = _Rows(table, options)
    for origin, record in table.records():
        try:
            yield rows.utterance(origin, record)
        except ValueError as fault:
            yield f"{origin}: {fault}"


def write_manifest(path: StrPath, utterances: Iterable[Utterance]) -> None:
    """Write a manifest that reads back the same from any folder."""
    records = [_record(utterance) for utterance in utterances]
    used = dict.fromkeys(name for record in records for name in record)
    header = [name for name in COLUMNS if name in used or name in ("utterance", "path")]
    header += sorted(name for name in used if name not in COLUMNS)
    write_table(path, header, ([record.get(name, "") for name in header] for record in records))


def _record(utterance: Utterance) -> dict[str, object]:
    source = utterance.source
    record = {
        **utterance.other,
        **source._asdict(),
        **{name: getattr(utterance, name) for name in LABELS},
        "utterance": utterance.id,
        "channel": None if source.channel is None else channel_name(source.channel),
    }
    return {name: value for name, value in record.items() if value is not None and value != ""}


def _inside(folder: Path) -> Path | None:
    tables = (folder / "manifest.tsv", folder / "manifest.csv")
    return next((table for table in tables if table.is_file()), None)


class _Rows:
    """Turns one table's rows into utterances. A ValueError says what is wrong with a row."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        self.folder = absolute(Path(table.path).parent)
        self.labels = [name for name in LABELS if name in table.header]
        self.others = [name for name in table.header if name and name not in COLUMNS]
        self.is_timeline = {"start", "end", "probability"} <= {*table.header}
        self.channels = set()  # the numbers in use, which show where counting starts
        if "channel" in table.header:
            self.channels = {int(cell) for cell in table.column("channel") if cell.isdecimal()}

    def utterance(self, origin: str, record: dict[str, str]) -> Utterance:
        given, name = record.get("path", ""), record.get("utterance", "")
        if not given and (self.options.need_audio or not name):
            raise ValueError("the row has no path; fill it in, or remove the row")
        source = self.source(given, record)
        labels = {label: record[label] for label in self.labels}
        if split := labels.get("split"):
            if split.lower() not in SPLITS:
                raise ValueError(f"unknown split {split!r}; write train, dev or test")
            labels["split"] = SPLITS[split.lower()]
        if name and self.is_timeline:  # it names what the row is a part of
            name = derived_id(name, source._replace(channel=None))
        return Utterance(
            name or derived_id(given, source),
            source,
            given_path=given,
            origin=origin,
            other={column: record[column] for column in self.others},
            **labels,
        )

    def source(self, given: str, record: dict[str, str]) -> Source:
        path = given and absolute(given, self.folder)
        if "\\" in given and not Path(path).exists():  # written on Windows
            path = absolute(given.replace("\\", "/"), self.folder)
        if self.is_timeline and record.get(WHOLE_PATH) and not Path(path).exists():
            path = absolute(record[WHOLE_PATH], self.folder)
        start = self.seconds(cell) if (cell := record.get("start")) else None
        end = self.seconds(cell) if (cell := record.get("end")) else None
        check_times(start, end)
        channel = self.channel(cell, path) if (cell := record.get("channel")) else None
        command = record.get("command") or None
        if command and self.options.need_audio and not self.options.allow_commands:
            raise refuse_command(command)
        return Source(path, start, end, channel, command)

    def seconds(self, cell: str) -> float:
        if ":" in cell and (clock := CLOCK.fullmatch(cell)):
            hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
            return round(3600 * hours + 60 * minutes + seconds, 9)
        return self.table.number(cell)

    def channel(self, cell: str, path: str) -> int:
        letter = {"LEFT": "A", "L": "A", "RIGHT": "B", "R": "B"}.get(cell.upper(), cell.upper())
        if len(letter) == 1 and "A" <= letter <= "Z":
            return ord(letter) - ord("A")
        if not cell.isdecimal():
            raise ValueError(f"unknown channel {cell!r}; write A or B")
        if self.channels == {1} and self.options.need_audio and count_channels(path) > 1:
            raise ValueError("channel 1 may be the first or the second; write A or B")
        return int(cell) - (0 not in self.channels)


def count_channels(path: str) -> int:
    """0 for a file that does not open, which is reported when its audio is wanted."""
    from phoneloop.corpus.audio import probe

    try:
        return probe(path).channels
    except AudioError:
        return 0
