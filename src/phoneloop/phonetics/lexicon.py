"""Kaldi's lexicon.txt and lexiconp.txt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.phonetics.words import (
    CHUNK,
    NOISE,
    UNSPACED,
    WORD,
    Pronunciation,
    Word,
    lower,
    normalize,
)

PROBABILITY = re.compile(r"1([.,]0*)?|0?[.,]\d+|0|\d([.,]\d+)?[eE]-\d+")
DECIMAL = re.compile(r"\d*[.,]\d+")
COMMENT = re.compile(r"^(;;;|#\s).*|\s#\s.*")
LENGTH_MARK = re.compile(r"[^\d:]:")
CSV_CELLS = re.compile(r"[^,;][,;]")
CONTROL = re.compile(r"[\x00-\x1f]")
CMUDICT_VARIANT = re.compile(r"(?<=.)\(\d+\)$")  # read(2)
# Where longest match may cut: beside a letter of a script without spaces.
PIECE = re.compile(f"[{UNSPACED}]|[^{UNSPACED}]+")


class Lexicon:
    def __init__(self, path: Path) -> None:
        self.entries = read_lexicon(path)
        self.longest = max(map(len, self.entries))
        self.spellings: dict[str, list[str]] = defaultdict(list)
        for word in self.entries:
            self.spellings[lower(word)].append(word)
        # Where a colon marks length, ka:ta is one word, listed or not.
        has_colons = any(LENGTH_MARK.search(word) for word in self.entries)
        inside = rf"(?::(?=\w)(?:{WORD.pattern}))*" if has_colons else ""
        self.token = re.compile(rf"{NOISE.pattern}|(?:{WORD.pattern}){inside}|.")

    def lookup(self, word: str) -> tuple[Pronunciation, ...]:
        """The word as it is written, or else in another case if all its cases sound the same."""
        if word in self.entries:
            return self.entries[word]
        matches = [self.entries[spelling] for spelling in self.spellings.get(lower(word), [])]
        return matches[0] if len(set(map(frozenset, matches))) == 1 else ()

    def words(self, text: str) -> Iterator[Word]:
        for chunk in CHUNK.findall(normalize(text)):
            if pronunciations := self.lookup(chunk):
                yield Word(chunk, pronunciations)
            else:
                yield from self._among_punctuation(self.token.findall(chunk))

    def _among_punctuation(self, tokens: list[str]) -> Iterator[Word]:
        """Entries such as a.m., 'em and mota: hold punctuation, so the longest that fits wins."""
        start = 0
        while start < len(tokens):
            for end in range(min(len(tokens), start + self.longest), start, -1):
                word = "".join(tokens[start:end])
                if (pronunciations := self.lookup(word)) and WORD.search(word):
                    yield Word(word, pronunciations)
                    break
            else:
                end = start + 1
                if WORD.match(tokens[start]):
                    yield from self._longest_matches(tokens[start])
            start = end

    def _longest_matches(self, text: str) -> Iterator[Word]:
        pieces = [text] if NOISE.fullmatch(text) else PIECE.findall(text)
        start = 0
        while start < len(pieces):
            for end in range(min(len(pieces), start + self.longest), start, -1):
                word = "".join(pieces[start:end])
                if pronunciations := self.lookup(word):
                    break
            yield Word(word, pronunciations)
            start = end


def read_lexicon(path: Path) -> dict[str, tuple[Pronunciation, ...]]:
    """Each word's pronunciations, in the file's order. Their probabilities are left out."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise PhoneloopError(f"{path}: {error.strerror}. Check the lexicon's path.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PhoneloopError(f"{path}:{line}: this is not UTF-8. Save it as UTF-8.") from None
    rows = {n: row for n, line in enumerate(lines, 1) if (row := COMMENT.sub("", line).split())}
    if not rows:
        raise PhoneloopError(f"{path}: the lexicon is empty. Write a word and its phones a line.")
    if 2 * sum(bool(CSV_CELLS.search(word)) for word, *_ in rows.values()) > len(rows):
        raise PhoneloopError(
            f"{path}: commas or semicolons follow the words, as in CSV. Save it with tabs."
        )
    weights = _weights([fields for _, *fields in rows.values()])
    entries: dict[str, dict[Pronunciation, None]] = defaultdict(dict)
    for (number, (word, *fields)), count in zip(rows.items(), weights, strict=True):
        phones = _phones(fields[count:], f"{path}:{number}: {word!r}")
        entries[normalize(CMUDICT_VARIANT.sub("", word))][phones] = None
    return {word: tuple(pronunciations) for word, pronunciations in entries.items()}


def _weights(lines: list[list[str]]) -> Iterator[int]:
    """How many of each line's fields are probabilities. A 1 or a 0 may also be a phone."""
    starts = [bool(fields and PROBABILITY.fullmatch(fields[0])) for fields in lines]
    mostly = 2 * sum(starts) > len(lines)
    has_decimals = any(DECIMAL.fullmatch(field) for fields in lines for field in fields[:2])
    phones: set[str] = set()
    for fields in lines:
        phones.update(dropwhile(_is_number, fields), fields[-1:])

    def is_weight(field: str) -> bool:
        if field.isdecimal():
            return has_decimals and field in ("0", "1") and field not in phones
        return _is_number(field)

    for fields, has_probability in zip(lines, starts, strict=True):
        first = has_probability and (mostly or any(map(DECIMAL.fullmatch, fields[1:2])))
        yield first + len(list(takewhile(is_weight, fields[first:])))  # those of silence follow


def _is_number(field: str) -> bool:
    return bool(PROBABILITY.fullmatch(field) or DECIMAL.fullmatch(field))


def _phones(fields: list[str], entry: str) -> Pronunciation:
    phones = tuple(fields)
    if not phones:
        raise PhoneloopError(
            f"{entry} has no phones. Write them after the word, with spaces between, or delete "
            "the line."
        )
    if CONTROL.search("".join(phones)):
        raise PhoneloopError(f"{entry} holds a control character. Save the file as plain UTF-8.")
    return phones
