"""A corpus's labels as a DataFrame with a row an utterance: the key of a test."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path

import pandas as pd

from phoneloop.corpus import manifest
from phoneloop.corpus.columns import rename_columns
from phoneloop.corpus.labels import unify_labels
from phoneloop.corpus.layouts import Options
from phoneloop.corpus.read import LAYOUTS, read_corpus
from phoneloop.corpus.utterance import Utterance
from phoneloop.files import StrPath
from phoneloop.tables import read_table

LABELS = ("language", "speaker", "split", "fold", "nominal_duration", "origin")


def read_key(path: StrPath) -> pd.DataFrame:
    """`read_corpus`'s labels. `origin` may be that of the first row with the same labels."""
    path = Path(path)
    is_table = path.suffix in (".tsv", ".csv") and path.is_file()
    is_manifest = is_table and not any(layout.matches(path) for layout in LAYOUTS)
    found = _by_distinct_rows(path) if is_manifest else None
    return label_table(read_corpus(path, need_audio=False)) if found is None else found


def label_table(utterances: Sequence[Utterance]) -> pd.DataFrame:
    labels = {name: pd.Categorical(list(map(attrgetter(name), utterances))) for name in LABELS}
    return pd.DataFrame({"utterance": pd.Series([u.id for u in utterances], dtype=object)} | labels)


def _by_distinct_rows(path: Path) -> pd.DataFrame | None:
    """Rows that differ only in id and path go through the manifest's reader once, to save time.

    None wherever `read_corpus` would do more: for a fault, a respelling, or the sides of a call.
    """
    faults: list[str] = []
    table = read_table(path, manifest.KNOWN, faults)
    table = rename_columns(table.without_totals())
    used = [name for name in manifest.COLUMNS if name in table.header]
    cells = pd.DataFrame({name: table.column(name) for name in used}, dtype=object)
    if faults or cells.empty or not {"utterance", "language"} <= set(used):
        return None
    if not (cells.utterance.all() and cells.utterance.is_unique):
        return None
    if any(file.lower().endswith(".sph") for file in cells.get("path", ())):
        return None
    shared = [name for name in used if name not in ("utterance", "path")]
    kind = cells.groupby(shared, sort=False).ngroup()
    distinct = table.take(kind.drop_duplicates().index.tolist())
    entries = list(manifest.read_rows(distinct, Options(need_audio=False)))
    utterances = [entry for entry in entries if isinstance(entry, Utterance)]
    if unify_labels(utterances) != entries:
        return None
    return (
        label_table(utterances).take(kind).reset_index(drop=True).assign(utterance=cells.utterance)
    )
