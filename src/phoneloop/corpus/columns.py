"""The other names that people and corpora give to a manifest's columns."""

from collections.abc import Collection
from dataclasses import replace

from phoneloop.corpus.layouts import SPLITS
from phoneloop.errors import PhoneloopError
from phoneloop.tables import Table


def _names(stems: str, endings: str = "") -> tuple[str, ...]:
    """Each stem, bare and with each ending."""
    suffixes = ["", *(f"_{ending}" for ending in endings.split())]
    return tuple(stem + suffix for stem in stems.split() for suffix in suffixes)


# In order of preference. A column with the manifest's own name comes before them all.
SYNONYMS = {
    "path": (
        *_names("file_path audio_path audio_file_path wav_path relative_path full_path"),
        *_names("file audio_file wav_file sound_file", "name"),
        *_names("audio wav recording clip media"),
    ),
    "utterance": (*_names("utterance utt segment seg", "id name"), "id"),
    "language": _names("language lang spoken_language locale", "code id name label tag iso"),
    "speaker": (
        *_names(
            "speaker spk spkr talker participant consultant informant",
            "id code number no nr num idx index name label",
        ),
        *_names("speakers client_id reader_id subject_id user_id person_id voice_id"),
    ),
    "text": _names(
        "transcription transcript sentence raw_transcription raw_text normalized_text orthography"
    ),
    "split": _names("split subset set partition data_split data_set train_test", "name"),
    "native_language": _names("native_lang mother_tongue first_language l1"),
    "start": _names("start_s start_sec start_seconds"),
    "end": _names("end_s end_sec end_seconds"),
}
GROUPINGS = ("language", "speaker", "split")  # the wrong one of two columns would bend a result


def rename_columns(table: Table) -> Table:
    """The table with the manifest's names for its columns."""
    header = list(table.header)
    for column, synonyms in SYNONYMS.items():
        # Other tables' ids need not be unique, so only a key with no paths takes them.
        if column in header or (column == "utterance" and "path" in header):
            continue
        found = [name for name in synonyms if name in header and _fits(column, table.column(name))]
        if column in GROUPINGS:
            _refuse_rivals(table, column, found)
        if found:
            header[header.index(found[0])] = column
    return replace(table, header=header)


def _fits(column: str, cells: Collection[str]) -> bool:
    if column == "split":  # a `set` may also be a set of sentences
        return any(cell.lower() in SPLITS for cell in cells)
    return any(cells) or column in ("path", "utterance")


def _refuse_rivals(table: Table, column: str, found: list[str]) -> None:
    """Two columns, such as a code and a name, may stand for one only if they group alike."""
    for other in found[1:]:
        first, second = table.column(found[0]), table.column(other)
        if not len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True))):
            raise PhoneloopError(
                f"{table.path}: the {column} may be in column {found[0]!r} or in {other!r}, "
                f"which disagree; rename the right one to `{column}`"
            )
