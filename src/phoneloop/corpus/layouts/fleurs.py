"""FLEURS: LANGUAGE/SPLIT.tsv with no header, and the files in LANGUAGE/audio/SPLIT/."""

import re
from pathlib import Path

from phoneloop.corpus.layouts import Entries, Options, absolute, strays
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.tables import place, read_text

# The sentence's number, the file, the transcript, its normalized form, and more.
ROW = re.compile(r"\d+\t([^\t]+\.wav)\t([^\t]*)\t.*")


def matches(path: Path) -> bool:
    return bool(_tables(path))


def read(path: Path, options: Options) -> Entries:
    tables = _tables(path)
    root = path if path.is_dir() else path.parent
    for table in tables:
        language = Path(absolute(table)).parent.name
        for number, line in enumerate(read_text(table).split("\n"), 1):
            if row := ROW.fullmatch(line):
                file = table.parent / "audio" / table.stem / row[1]
                yield Utterance(
                    str(file.relative_to(root)),
                    Source(absolute(file)),
                    language=language,
                    text=row[2].strip(),
                    split=table.stem if table != path else "",
                    given_path=str(file),
                    origin=place(table, number),
                )
            elif line.strip():
                yield f"{place(table, number)}: not a row of FLEURS; download the file again"
    yield from strays(path, tables, "FLEURS")


def _tables(path: Path) -> list[Path]:
    """Those whose audio has been unpacked."""
    found = [path]
    if path.is_dir():
        folders = (path, *sorted(path.glob("*/")), *sorted(path.glob("data/*/")))
        found = [
            folder / f"{split}.tsv" for folder in folders for split in ("train", "dev", "test")
        ]
    return [table for table in found if _is_table(table)]


def _is_table(path: Path) -> bool:
    if not (path.is_file() and (path.parent / "audio" / path.stem).is_dir()):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return bool(ROW.match(file.read(4096).lstrip()))
