"""A phone recognizer, and its folder."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from phoneloop.acoustic.folder import (
    ALIGNMENT,
    GARBAGE,
    MOST_PHONES,
    PHONES,
    SAT,
    SI,
    read_description,
)
from phoneloop.acoustic.gmm import Gmm
from phoneloop.acoustic.loop import PhoneLoop
from phoneloop.errors import PhoneloopError
from phoneloop.features.settings import DIMENSION
from phoneloop.files import StrPath
from phoneloop.kaldi.model import Transition, read_model


@dataclass(frozen=True, eq=False)
class Recognizer:
    folder: Path
    loop: PhoneLoop
    si: Gmm  # the speaker-independent model
    pdfs: list[int]  # Kaldi's id for each of the loop's pdfs
    kaldi_columns: list[int]  # the reverse; 0 for a pdf that is not in the loop

    @classmethod
    def load(cls, folder: Path) -> "Recognizer":
        read_description(folder)
        transitions, mixtures = read_model(folder / SI)
        if (dimension := mixtures[0].means.shape[1]) != DIMENSION:
            raise PhoneloopError(
                f"{folder / SI} takes {dimension} features. It must take phoneloop's {DIMENSION}."
            )
        names = _distinct_phones(transitions, _read_symbols(folder / PHONES), folder)
        pdfs = sorted({t.pdf for t in transitions if t.phone in names})
        columns = [pdfs.index(pdf) if pdf in pdfs else 0 for pdf in range(len(mixtures))]
        loop = PhoneLoop.of([t._replace(pdf=columns[t.pdf]) for t in transitions], names)
        return cls(folder, loop, Gmm.of([mixtures[pdf] for pdf in pdfs]), pdfs, columns)

    @classmethod
    def join(cls, parts: Mapping[str, "Recognizer"]) -> "Recognizer":
        """MultPR of Sam et al., Section 3: one flat loop, each phone tagged with its part's name.

        It lives in memory alone, so it has no SAT model and Kaldi cannot decode with it.
        """
        loop = PhoneLoop.union([part.loop for part in parts.values()], [f"@{n}" for n in parts])
        gmm = Gmm.of([mixture for part in parts.values() for mixture in part.si.mixtures()])
        return cls(Path(), loop, gmm, [], [])

    @classmethod
    def load_all(cls, folders: Mapping[str, StrPath]) -> "Recognizer":
        """One recognizer, or the join of several."""
        parts = {name: cls.load(Path(folder)) for name, folder in folders.items()}
        return cls.join(parts) if len(parts) > 1 else parts.popitem()[1]

    @functools.cached_property
    def sat(self) -> Gmm:
        return self._gmm(SAT)

    @functools.cached_property
    def alignment(self) -> Gmm:
        """The SAT model's Gaussians, fitted to unadapted features for its first pass."""
        return self._gmm(ALIGNMENT)

    def _gmm(self, name: str) -> Gmm:
        _, mixtures = read_model(self.folder / name)
        return Gmm.of([mixtures[pdf] for pdf in self.pdfs])


def _read_symbols(path: Path) -> dict[int, str]:
    try:
        lines = map(str.split, path.read_text(encoding="utf-8-sig").splitlines())
        return {int(number): symbol for symbol, number in filter(None, lines)}
    except ValueError as error:
        raise PhoneloopError(f"{path}: each line must be a phone and its number") from error


def _distinct_phones(
    transitions: Sequence[Transition], symbols: dict[int, str], folder: Path
) -> dict[int, str]:
    """Name each phone of the loop. Kaldi's variants by word position share pdfs, and count once."""
    pdfs: dict[int, dict[int, int]] = {}
    for t in transitions:
        if pdfs.setdefault(t.phone, {}).setdefault(t.source, t.pdf) != t.pdf:
            raise PhoneloopError(f"{folder / SI} depends on context. Give a monophone model.")
        if t.phone not in symbols:
            raise PhoneloopError(f"{folder / PHONES} lacks phone {t.phone} of {SI}.")
    first = {tuple(states.values()): phone for phone, states in reversed(pdfs.items())}
    names = {phone: re.sub("_[BEIS]$", "", symbols[phone]) for phone in sorted(first.values())}
    if len(names) > MOST_PHONES:
        raise PhoneloopError(f"{folder} has {len(names)} phones. The limit is {MOST_PHONES}.")
    return {phone: name for phone, name in names.items() if name != GARBAGE}
