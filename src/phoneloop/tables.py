"""Tables of text: read as people and spreadsheets save them, written with tabs."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath, write_text

if TYPE_CHECKING:
    import numpy as np

DELIMITERS = "\t;,"
TITLE_LINES = 50  # how far down the header may be
HEAD = 8192  # characters in which `peek_header` looks for it
SEPARATOR = "\x1f"  # between the cells of a row in memory
SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))

NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|inf|nan)"
FORMULA = re.compile(rf"(?!{NUMBER}\Z)'*[=+@-].", re.DOTALL)
NEEDS_QUOTES = re.compile(r'\A"|[\t\r\n]')
# A cell that starts with a quotation mark: either quoted by a spreadsheet, or plain text.
OPENS_QUOTE = re.compile(
    r'"(?<![^\t\n]")(?:(?:(?:[^"\t]|"")*+|(?:[^"\n]|"")*+)"(?![^\t\n])|(?P<plain>[^\t\n]*))'
)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
# Thousands that cannot be taken for decimals: 1,500.5, 1.500,5 and 1 500.
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([ ',.])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
TOTAL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totale|итого|合计|合計):?", re.I)
STARTS_AS_TOTAL = re.compile(f"{SEPARATOR}*{TOTAL.pattern}", TOTAL.flags)
AMOUNT = re.compile(r"[-+\d][\d\s.,:%]*(?: [^\W\d]+)?")  # such as 1:05:00 or 12 files


class Row(NamedTuple):
    line: int
    cells: list[str]  # as many as the header has


@dataclass
class Table:
    path: str
    header: list[str]
    lines: list[int]  # where each row starts
    texts: list[str]  # each row's cells in one string, which takes a tenth of the memory
    delimiter: str

    @classmethod
    def of(cls, path: StrPath, header: list[str], rows: Sequence[Row]) -> "Table":
        """Rows that came from another kind of file."""
        cleaned = ((cell.replace(SEPARATOR, " ") for cell in row.cells) for row in rows)
        lines = [row.line for row in rows]
        return cls(str(path), header, lines, list(map(SEPARATOR.join, cleaned)), ",")

    @property
    def rows(self) -> list[Row]:
        cells = (text.split(SEPARATOR) for text in self.texts)
        return list(map(Row, self.lines, cells))

    def records(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each row's place, for messages, and its cells by column."""
        for line, text in zip(self.lines, self.texts, strict=True):
            yield place(self.path, line), dict(zip(self.header, text.split(SEPARATOR), strict=True))

    def cells(self, name: str) -> Iterator[str]:
        index = self.header.index(name)
        return (text.split(SEPARATOR, index + 1)[index] for text in self.texts)

    def column(self, name: str) -> list[str]:
        return list(self.cells(name))

    def take(self, rows: Sequence[int]) -> "Table":
        return replace(
            self, lines=[self.lines[n] for n in rows], texts=[self.texts[n] for n in rows]
        )

    def without_totals(self) -> "Table":
        """Without the rows that hold only a word such as "Total", and figures."""
        matches = enumerate(map(STARTS_AS_TOTAL.match, self.texts))
        totals = {n for n, match in matches if match and _is_total(self.texts[n].split(SEPARATOR))}
        return self.take([n for n in range(len(self.texts)) if n not in totals]) if totals else self

    def numbers(self, names: Sequence[str]) -> "np.ndarray":
        """[row, name], with NaN for an empty cell."""
        import numpy as np

        columns = list(map(self.header.index, names))
        try:
            return np.loadtxt(
                self.texts, delimiter=SEPARATOR, usecols=columns, comments=None, ndmin=2
            )
        except ValueError:  # decimal commas, gaps and mistakes take the slow way
            rows = self.records()
            return np.array([[self._number_at(*row, name) for name in names] for row in rows])

    def _number_at(self, where: str, record: dict[str, str], name: str) -> float:
        try:
            return self.number(record[name] or "nan")
        except ValueError as fault:
            raise PhoneloopError(f"{where}, column {name!r}: {fault}") from None

    def number(self, cell: str) -> float:
        """A cell's value, with a decimal point or comma. A ValueError says what is wrong."""
        text = unicodedata.normalize("NFKC", cell).replace("−", "-")
        if THOUSANDS.fullmatch(text):
            if self._may_group_thousands(text[-4]):
                raise ValueError(
                    f"{cell!r} is ambiguous; write {text[:-4]}{text[-3:]}, or {text}0 for a decimal"
                )
        elif grouped := GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        try:
            return float(text.replace(",", "."))
        except ValueError:
            raise ValueError(f"{cell!r} is not a number; write it like 1234.5") from None

    def _may_group_thousands(self, mark: str) -> bool:
        if mark == ".":
            return self._has_decimal_commas
        return self.delimiter != ";" and not self._has_decimal_commas

    @cached_property
    def _has_decimal_commas(self) -> bool:
        cells = (cell for text in self.texts if "," in text for cell in text.split(SEPARATOR))
        return any(DECIMAL_COMMA.fullmatch(c) and not THOUSANDS.fullmatch(c) for c in cells)


def _is_total(cells: list[str]) -> bool:
    filled = filter(None, cells)
    return bool(TOTAL.fullmatch(next(filled, ""))) and all(map(AMOUNT.fullmatch, filled))


def place(path: StrPath, line: int) -> str:
    return f"{path}, line {line}"


def read_text(path: StrPath) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise PhoneloopError(f"{path}: {error.strerror}; check the path") from error
    except UnicodeDecodeError as error:
        where = place(path, error.object.count(b"\n", 0, error.start) + 1)
        raise PhoneloopError(
            f"{where}: not UTF-8 text; save it as UTF-8 (in Excel, as “CSV UTF-8”)"
        ) from error


def read_table(
    path: StrPath, columns: Collection[str] = (), faults: list[str] | None = None
) -> Table:
    """Read TSV or CSV, without titles, empty rows and the spaces around cells.

    `columns` are the lower-case names that the caller knows. They mark the header, and match in
    any case and with any punctuation; other names stay as written. Rows that do not fit the
    header are an error, unless there is a list of `faults` to add them to.
    """
    text, known = read_text(path), {_plain(name): name for name in columns}
    start, delimiter = _find_header(path, text, known)
    rows = _rows(path, text.split("\n", start)[-1], delimiter, start)
    line, heading = next(row for row in rows if row[1].strip(SEPARATOR))
    heading = heading.rstrip(SEPARATOR)
    header = [known.get(_plain(name), name) for name in heading.split(SEPARATOR)]
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise PhoneloopError(f"{place(path, line)}: two columns are {twice[0]!r}; rename one")

    width, lines, texts, misfits = len(header), [], [], []
    for line, row in rows:
        if row.rstrip(SEPARATOR) in (heading, ""):  # joined tables repeat their header
            continue
        if row.count(SEPARATOR) != width - 1:
            if row == "```":  # the end of a block copied from Markdown
                continue
            cells = row.split(SEPARATOR)
            if any(cells[width:]):
                misfits.append(
                    f"{place(path, line)}: {len(cells)} cells under {width} columns; "
                    f"put a cell that holds {delimiter!r} in double quotes"
                )
                continue
            row = SEPARATOR.join((cells + [""] * width)[:width])
        lines.append(line)
        texts.append(row)
    if faults is not None:
        faults += misfits
    elif misfits:
        raise PhoneloopError("\n".join(misfits))
    return Table(str(path), header, lines, texts, delimiter)


def peek_header(path: Path, columns: Collection[str]) -> list[str]:
    """Which of these columns a file has, without reading all of it. It need not be a table."""
    known = {_plain(name): name for name in columns}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(HEAD)
    try:
        start, delimiter = _find_header(path, text, known)
    except PhoneloopError:
        return []
    names = map(_plain, text.split("\n")[start].split(delimiter))
    return [known[name] for name in names if name in known]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def _find_header(path: StrPath, text: str, columns: Collection[str]) -> tuple[int, str]:
    """The number of lines above the header, and the delimiter."""
    merits = {}
    for index, line in enumerate(text.split("\n", TITLE_LINES)[:TITLE_LINES]):
        for delimiter in DELIMITERS:
            names = [_plain(cell) for cell in line.split(delimiter) if cell.strip().strip('"')]
            if names and not line.startswith("sep="):
                known = len(set(names).intersection(columns))
                titled = len(names) == 1 or line.startswith("#")
                clean = not any(other in line for other in DELIMITERS if other != delimiter)
                merits[index, delimiter] = (known, not titled, -index, clean)
    if not re.search(f'[^ \n"{DELIMITERS}]', text) or not merits:
        raise PhoneloopError(f"{path}: the table is empty; it needs a header and rows")
    return max(merits, key=merits.__getitem__)


def _rows(path: StrPath, text: str, delimiter: str, skipped: int) -> Iterator[tuple[int, str]]:
    """Each row's line, and its cells joined by SEPARATOR."""
    if any(mark in text for mark in set(SPACES + "'\"") - {delimiter, "\n"}):
        return _parsed_rows(path, text.replace(SEPARATOR, " "), delimiter, skipped)
    # Nothing to unquote or to strip.
    return enumerate(text.replace(delimiter, SEPARATOR).split("\n"), skipped + 1)


def _parsed_rows(
    path: StrPath, text: str, delimiter: str, skipped: int
) -> Iterator[tuple[int, str]]:
    if delimiter == "\t":  # most programs write tabs with no quoting at all
        text = OPENS_QUOTE.sub(lambda m: m[0] if m["plain"] is None else _quote(m[0]), text)
    escaped = re.search("'[=+@-]", text)
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=delimiter != "\t"
    )
    line = skipped + 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            if escaped:
                cells = [c[1:] if c[:1] == "'" and FORMULA.match(c) else c for c in cells]
            yield line, SEPARATOR.join(cells)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise PhoneloopError(
            f"{place(path, line)}: {error}; close each quoted cell, and double the quotes inside it"
        ) from error


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _format_cell(cell: object) -> str:
    text = str(cell)
    if FORMULA.match(text):
        text = "'" + text
    if "\n" in text:  # with tabs too, it would read as several rows
        text = text.replace("\t", " ")
    return _quote(text) if NEEDS_QUOTES.search(text) else text


def format_row(cells: Iterable[object]) -> str:
    """One line, with its newline. Text that a spreadsheet would run gets an apostrophe."""
    return "\t".join(map(_format_cell, cells)) + "\n"


def format_table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    text = "".join(map(format_row, chain([header], rows)))
    return text.encode(errors="backslashreplace").decode()  # a file's name need not be UTF-8


def write_table(path: StrPath, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    write_text(path, format_table(header, rows))
