"""What another phone recognizer writes as text: its symbols, and CTM."""

import math
import re
import sys
from collections import defaultdict
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.tables import place, read_text

BLANK = "<blk>"
BLANKS = (BLANK, "<blank>", "<pad>", "[pad]")  # of CTC


def read_columns(path: Path) -> list[str]:
    """The phone of each column of a matrix: one a line, or a symbol table of Kaldi's."""
    lines = [words for words in map(str.split, read_text(path).split("\n")) if words]
    if not all(len(words) == 1 for words in lines):
        if not all(len(words) == 2 and words[1].isdecimal() for words in lines):
            raise PhoneloopError(
                f"{path}: each line must be a phone, or all a phone and its number."
            )
        lines.sort(key=lambda words: int(words[1]))
    symbols = (words[0] for words in lines if not re.fullmatch(r"#\d+", words[0]))
    return [BLANK if symbol.lower() in BLANKS else _without_position(symbol) for symbol in symbols]


def read_ctm(path: Path) -> dict[str, list[tuple[float, str]]]:
    """Each utterance's phones with their starts, in order."""
    found = defaultdict(list)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.startswith(";;"):
            continue
        try:
            name, _, start, duration, phone, *_ = line.split()
            if not math.isfinite(float(start) + float(duration)):
                raise ValueError
        except ValueError:
            raise PhoneloopError(
                f"{place(path, number)}: not CTM; write: utterance channel start duration phone"
            ) from None
        found[name].append((float(start), _without_position(phone)))
    return {name: sorted(own, key=lambda timed: timed[0]) for name, own in found.items()}


def _without_position(symbol: str) -> str:
    """Kaldi's variants for the places in a word are one phone."""
    return sys.intern(re.sub("(?<=.)_[BEIS]$", "", symbol))
