"""Mozilla Common Voice: one locale, a folder of locales, or one table such as `test.tsv`.

Scripted speech is in `clips/`, and spontaneous speech in `audios/`, beside `ss-corpus-LOCALE.tsv`.
"""

from pathlib import Path

from phoneloop.corpus.labels import label_key
from phoneloop.corpus.layouts import SPLITS, Entries, Options, absolute, strays
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.tables import Table, peek_header, read_table

COLUMNS = ("client_id", "path", "sentence", "locale", "audio_file", "transcription", "split")
OTHERS = ("prompt_id", "up_votes", "language", "lang")  # these only tell the tables apart
SPONTANEOUS = "ss-corpus-"
TABLES = ("validated.tsv", "train.tsv", "dev.tsv", "test.tsv")


def matches(path: Path) -> bool:
    return bool(_tables(path))


def read(path: Path, options: Options) -> Entries:
    tables = _tables(path)
    for file in tables:
        faults: list[str] = []
        folder = Path(absolute(file.parent))
        table = read_table(file, COLUMNS, faults).without_totals()
        is_spontaneous = "path" not in table.header
        inner = "audios" if is_spontaneous else "clips"
        clips = str(folder / inner)
        locale = file.stem.partition(SPONTANEOUS)[2] or folder.name
        split = file.stem if file != path and file.name in TABLES[1:] else ""
        held_out = _held_out(table) if {"client_id", "split"} <= {*table.header} else {}
        for origin, row in table.records():
            speaker = row.get("client_id", "")
            clip = row.get("path") or row.get("audio_file", "")
            if not clip:
                yield f"{origin}: the row has no path; fill it in, or remove the row"
                continue
            given = label_key(row.get("split", ""))
            if given not in (*SPLITS, "", "unassigned"):
                yield f"{origin}: unknown split {row['split']!r}; write train, dev or test"
                continue
            name = clip.removesuffix(".mp3")
            clip += "" if "." in clip else ".mp3"  # the first releases leave it out
            yield Utterance(
                name,
                Source(absolute(clip, clips)),
                language=row.get("locale") or locale,
                speaker=speaker,
                text=row.get("sentence") or row.get("transcription", ""),
                split=SPLITS.get(given) or held_out.get(speaker, split),
                given_path=f"{file.parent}/{inner}/{clip}",
                origin=origin,
            )
        yield from faults
    yield from strays(path, tables, "Common Voice")


def _held_out(table: Table) -> dict[str, str]:
    """The split of each dev and test speaker. Their clips in no split must not be trained on."""
    splits = (SPLITS.get(label_key(cell), "") for cell in table.column("split"))
    pairs = zip(table.column("client_id"), splits, strict=True)
    return {speaker: split for speaker, split in pairs if speaker and split in ("dev", "test")}


def _tables(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.suffix == ".tsv" and _is_table(path) else []
    tables = []
    for locale in (path, *sorted(path.glob("*/")), *sorted(path.glob("*-corpus*/*/"))):
        present = [locale / name for name in TABLES if _is_table(locale / name)]
        # The validated clips include the three splits.
        tables += present[:1] if locale / TABLES[0] in present else present
        tables += filter(_is_table, sorted(locale.glob(f"{SPONTANEOUS}*.tsv")))
    return tables


def _is_table(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.name.startswith(SPONTANEOUS):
        return True
    names = set(peek_header(path, (*COLUMNS, *OTHERS)))
    if {"client_id", "audio_file", "prompt_id"} <= names:
        return True
    # A manifest may have these columns too, and then its paths are relative to itself.
    is_in_place = path.name in TABLES or "up_votes" in names or path.with_name("clips").is_dir()
    has_columns = {"client_id", "path", "sentence"} <= names
    return has_columns and is_in_place and names.isdisjoint(("language", "lang"))
