"""DATA, whatever its layout, as a list of utterances."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from phoneloop.corpus import manifest
from phoneloop.corpus.columns import SYNONYMS
from phoneloop.corpus.labels import unify_labels
from phoneloop.corpus.layouts import (
    Options,
    absolute,
    common_voice,
    fleurs,
    folders,
    kaldi,
    lhotse,
    librispeech,
    nist_key,
)
from phoneloop.corpus.layouts.media import is_audio
from phoneloop.corpus.layouts.spans import is_annotation
from phoneloop.corpus.own_labels import UNKNOWN, is_own
from phoneloop.corpus.sphere import sides
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.corpus.versions import annotations_in
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath
from phoneloop.tables import peek_header

# The first that matches reads the corpus. What none of them knows is taken for a table.
LAYOUTS = (kaldi, lhotse, common_voice, fleurs, librispeech, folders, nist_key)
LIST_SUFFIXES = (".tsv", ".csv", ".scp", ".jsonl", ".jsonl.gz", ".json", ".json.gz")
SHOWN_FAULTS = 50


def read_corpus(path: StrPath, allow_commands: bool = False, **options: Any) -> list[Utterance]:
    """Read a manifest or a folder, or raise one error with all of its faults.

    The audio may be absent. With `need_audio=False`, as for a key, it need not even be named.
    The other options are those of `layouts.Options`.
    """
    utterances, faults = scan_corpus(path, allow_commands, **options)
    refuse(faults + duplicate_ids(utterances))
    return utterances


def scan_corpus(
    path: StrPath, allow_commands: bool = False, **options: Any
) -> tuple[list[Utterance], list[str]]:
    """The utterances that can be read, and a message for each that cannot."""
    return _scan(Path(path), Options(allow_commands, **options))


def _scan(path: Path, options: Options) -> tuple[list[Utterance], list[str]]:
    if not path.exists():
        raise PhoneloopError(f"{path}: no such file or folder; check the path")
    if is_audio(path) and not path.is_dir():
        raise PhoneloopError(f"{path}: this is one recording; give a manifest or a folder")
    has_manifest = path.is_dir() and manifest.matches(path)
    layout = next((one for one in LAYOUTS if not has_manifest and one.matches(path)), manifest)
    utterances: list[Utterance] = []
    faults = []
    for entry in layout.read(path, options):
        if isinstance(entry, str):
            faults.append(entry)
        elif not (options.need_labels and entry.language == UNKNOWN and is_own(entry)):
            utterances += sides(entry)
    if not utterances and not faults:
        raise PhoneloopError(f"{path}: holds no utterances; give a manifest or a folder of audio")
    return unify_labels(utterances), faults


def find_audio(
    arguments: Sequence[str], allow_commands: bool = False, **options: Any
) -> list[Utterance]:
    """The utterances in audio files, folders and manifests, in the order given.

    A file that is missing or is not audio is listed all the same, and fails when it is read.
    """
    utterances: list[Utterance] = []
    for given in map(str, arguments):
        path = Path(given)
        if given and (path.is_dir() or (path.is_file() and _is_list(path))):
            found, faults = _scan(path, Options(allow_commands, need_labels=False, **options))
            refuse(faults)
            utterances += (_as_given(utterance, given) for utterance in found)
        else:
            source = Source(absolute(given))
            utterances += sides(Utterance(given, source, given_path=given, origin=given))
    return utterances


def find_transcribed(
    arguments: Sequence[str], allow_commands: bool = False, **options: Any
) -> list[Utterance]:
    """The same, but a recording stands for the annotation that lies beside it."""
    recordings = {given: Path(given) for given in arguments if is_audio(Path(given))}
    known = {folder: annotations_in(folder) for folder in {p.parent for p in recordings.values()}}
    beside = {given: known[path.parent].get(path.stem) for given, path in recordings.items()}
    listed = [str(beside.get(given) or given) for given in arguments]
    return find_audio(listed, allow_commands, need_text=True, **options)


def _is_list(path: Path) -> bool:
    if is_annotation(path):
        return True
    if path.suffix.lower() == ".txt":  # a spreadsheet's name for TSV, or somebody's notes
        return bool(peek_header(path, ("path", *SYNONYMS["path"])))
    return path.name.lower().endswith(LIST_SUFFIXES)


def _as_given(utterance: Utterance, folder: str) -> Utterance:
    """Put back the `./` that pathlib drops from the paths found in a folder."""
    if not folder.startswith("./") or not utterance.origin.startswith(utterance.given_path):
        return utterance
    return replace(utterance, given_path=f"./{utterance.given_path}")


def duplicate_ids(utterances: Iterable[Utterance]) -> list[str]:
    first: dict[str, Utterance] = {}
    faults = []
    for utterance in utterances:
        if utterance.id in first:
            faults.append(
                f"{utterance.origin}: duplicate id {utterance.id!r}, as in "
                f"{first[utterance.id].origin}; rename or remove one of them"
            )
        else:
            first[utterance.id] = utterance
    return faults


def refuse(faults: Sequence[str]) -> None:
    """Raise one error for all these faults, if there are any."""
    if faults:
        hidden = len(faults) - SHOWN_FAULTS
        more = [f"and {hidden} more, which `phoneloop check` lists"] if hidden > 0 else []
        raise PhoneloopError("\n".join([*faults[:SHOWN_FAULTS], *more]))
