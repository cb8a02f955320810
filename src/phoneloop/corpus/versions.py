"""Which annotation files are phoneloop's own, and which of a recording's is the current one.

A file that phoneloop writes has a seal: a comment with a digest of the rest. Any edit breaks it.
Where `tape.eaf` must stay, its copies are `tape.phoneloop.eaf`, `tape.phoneloop-2.eaf` and so on.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from phoneloop.corpus.layouts.spans import is_annotation
from phoneloop.files import file_digest

COPY = re.compile(r"(.+?)(\.phoneloop(?:-(\d+))?)?", re.DOTALL)
SEAL = re.compile(rb"written by phoneloop ((?:\w+=\d+:\d+ )*)from (\w+) seal (\w{16})")


class Seal(NamedTuple):
    tiers: dict[str, slice]  # the places of those that each command wrote
    original: str  # the `fingerprint` of the file that this one is a copy of


def fingerprint(path: Path | None) -> str:
    return file_digest(path)[:16] if path else "nothing"


def sealed(text: str, seal: Seal, after: str, comment: str) -> bytes:
    """The text with a comment at the end of the line that has `after`."""
    places = "".join(f"{name}={own.start}:{own.stop} " for name, own in seal.tiers.items())
    note = comment.format(f"written by phoneloop {places}from {seal.original} seal {'0' * 16}")
    content = text.replace(after, f"{after} {note}", 1).encode(errors="replace")
    return content.replace(b"seal " + b"0" * 16, b"seal " + _digest(content), 1)


def read_seal(path: Path) -> Seal | None:
    """None unless phoneloop wrote the file, and nobody has changed it since."""
    content = path.read_bytes()
    found = SEAL.search(content, 0, 1000)
    if not found or _digest(content.replace(found[3], b"0" * 16, 1)) != found[3]:
        return None
    places = re.findall(r"(\w+)=(\d+):(\d+)", found[1].decode())
    return Seal({name: slice(int(a), int(b)) for name, a, b in places}, found[2].decode())


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest()[:16].encode()


def version(path: Path) -> tuple[str, int]:
    """The stem of the original, and which copy of it this is."""
    found = COPY.fullmatch(path.stem)
    assert found
    return found[1], int(found[3] or bool(found[2]))


def named(stem: str, number: int, suffix: str) -> str:
    return stem + {0: "", 1: ".phoneloop"}.get(number, f".phoneloop-{number}") + suffix


def series(files: Iterable[Path]) -> dict[tuple[Path, str, str], list[Path]]:
    """Each original and its copies in order, by their folder, stem and suffix in lower case."""
    found = defaultdict(list)
    for file in files:
        found[file.parent, version(file)[0], file.suffix.lower()].append(file)
    return {key: sorted(own, key=version) for key, own in found.items()}


def users_own(versions: Sequence[Path]) -> Path | None:
    """The last that the user has saved. With none, a copy may be all that is left of theirs."""
    seals = {file: read_seal(file) for file in versions}
    edited = [file for file, seal in seals.items() if not seal]
    copies = [file for file, seal in seals.items() if seal and seal.original != fingerprint(None)]
    return edited[-1] if edited else next(iter(copies), None)


def annotations_in(folder: Path) -> dict[str, Path]:
    """The current annotation of each recording's stem. The user's own come before ours."""
    found = map(current, series(filter(is_annotation, folder.glob("*.*"))).values())
    best_last = sorted(found, key=lambda file: (bool(read_seal(file)), file), reverse=True)
    return {version(file)[0]: file for file in best_last}


def current(versions: Sequence[Path]) -> Path:
    """The last that the user has saved, or phoneloop's copy of just that."""
    if len(versions) == 1:
        return versions[0]
    edited = users_own(versions)
    for file in reversed(versions):
        seal = read_seal(file)
        if file == edited or (seal and (not edited or seal.original == fingerprint(edited))):
            break
    return file
