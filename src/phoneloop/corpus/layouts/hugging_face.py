"""The `metadata.csv` or `metadata.jsonl` that labels a Hugging Face audio folder."""

import json
from pathlib import Path

from phoneloop.corpus import manifest
from phoneloop.corpus.layouts import Entries, Options
from phoneloop.errors import PhoneloopError
from phoneloop.tables import HEAD, Row, Table, peek_header, place, read_text


def is_metadata(path: Path) -> bool:
    if path.name not in ("metadata.csv", "metadata.jsonl") or not path.is_file():
        return False
    if path.suffix == ".csv":  # other corpora have files of this name too
        return bool(peek_header(path, ["file_name"]))
    with path.open("rb") as file:
        return b'"file_name"' in file.read(HEAD)


def read(path: Path, options: Options) -> Entries:
    if path.suffix == ".csv":
        return manifest.read(path, options)
    records = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                records[number] = dict(json.loads(line))
        except (ValueError, TypeError) as error:
            raise PhoneloopError(
                f"{place(path, number)}: not JSON Lines ({error}); write it again"
            ) from error
    header = list(dict.fromkeys(name for record in records.values() for name in record))
    rows = [
        Row(number, ["" if record.get(n) is None else str(record[n]).strip() for n in header])
        for number, record in records.items()
    ]
    return manifest.read_rows(Table.of(path, header, rows), options)
