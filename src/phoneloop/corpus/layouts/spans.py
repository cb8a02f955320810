"""Labelled stretches of time, from the files of Praat, ELAN, Audacity and RTTM."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from phoneloop.corpus.elan import Elan
from phoneloop.corpus.intervals import Link
from phoneloop.corpus.labels import label_key
from phoneloop.corpus.textgrid import INTERVALS, MEDIA_TIER, TextGrid
from phoneloop.errors import PhoneloopError
from phoneloop.tables import place, read_text

# Tiers that are known by name. Any other holds speech, and is named after its speaker.
LANGUAGE = re.compile(r"lang(uage)?s?|lg", re.IGNORECASE)
SPEAKER = re.compile(r"speakers?|spk", re.IGNORECASE)
TEXT = re.compile(
    r"text|tx|trans(cript(ion)?)?s?|utt(erance)?s?|sentences?|phrases?|speech|segments?"
    r"|ort(ho(graphy)?)?|ref|default|silences",
    re.IGNORECASE,
)
PHONES = re.compile(r"phon(e|eme|etic)?s?|mau", re.IGNORECASE)
PAUSES = {"", "sil", "silent", "silence", "<sil>", "<p:>"}
UNTRANSCRIBED = "<untranscribed>"

AUDACITY = re.compile(r"(\d+[.,]\d+)\t(\d+[.,]\d+)(?:\t(.*))?")
LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:[-_][A-Za-z]{2,4})?")
DIARIZED = re.compile(r"(?:speaker|spk)?[-_]?\d{1,2}", re.IGNORECASE)


class Span(NamedTuple):
    tier: str
    participant: str
    start: float
    end: float
    label: str
    name: str = ""  # of its tier in full, as in tx@Anna
    place: int = 0  # of its tier in the file
    is_dependent: bool = False  # in ELAN, on a tier that has a parent
    channel: int | None = None
    round: int = 0  # as in `tier_names.TierName`
    in_timeline: bool = False  # on a tier of languages that phoneloop made
    is_own: bool = False  # and still as phoneloop made it


def is_annotation(path: Path) -> bool:
    return path.suffix.lower() in (".textgrid", ".eaf", ".rttm") or _is_audacity(path)


def read_spans(path: Path, languages: Collection[str] = ()) -> tuple[list[Span], list[Link]]:
    """The labelled spans of a file in a corpus of these languages, and the media that it names.

    A PhoneloopError or a ValueError says what is wrong with it.
    """
    links: list[Link] = []
    kind = path.suffix.lower()
    if kind == ".rttm":
        spans, links = _rttm(path)
    elif kind == ".txt":
        spans = _audacity(path, languages)
    else:
        try:
            spans, links = _elan(path) if kind == ".eaf" else _praat(path)
        except UnicodeError:
            raise ValueError(
                "not UTF-8 text; save it as UTF-8 (in Praat, see Text writing settings)"
            ) from None
        except ValueError as error:
            raise ValueError(f"unreadable ({error}); save it again from Praat or ELAN") from error
    spans = [span._replace(label=re.sub(r"[\r\n]+", " ", span.label).strip()) for span in spans]
    return [span for span in spans if span.label.lower() not in PAUSES], links


def _praat(path: Path) -> tuple[list[Span], list[Link]]:
    grid, spans = TextGrid(path), []
    for i, tier in enumerate(grid.tiers):
        if tier.kind == INTERVALS and tier.name != MEDIA_TIER:
            participant, _, name = tier.name.rpartition(" - ")  # as forced aligners write it
            spans += [
                Span(name, participant, max(0.0, start), max(0.0, end), label, tier.name, i)
                for start, end, label in tier.entries
            ]
    return spans, grid.links


def _elan(path: Path) -> tuple[list[Span], list[Link]]:
    eaf, spans = Elan(path), []
    for i, (about, intervals) in enumerate(eaf.tiers()):
        tier = about.get("TIER_ID", "")
        name, _, participant = tier.partition("@")
        who, is_dependent = about.get("PARTICIPANT") or participant, bool(about.get("PARENT_REF"))
        # ELAN has no empty annotations between segments: one with no text is a segment.
        spans += [
            Span(name, who, start, end, label or UNTRANSCRIBED, tier, i, is_dependent)
            for start, end, label in intervals
        ]
    return spans, eaf.links


def _rttm(path: Path) -> tuple[list[Span], list[Link]]:
    spans, recordings = [], set()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        try:
            start, seconds, name = float(fields[3]), float(fields[4]), fields[7]
        except (IndexError, ValueError):
            raise PhoneloopError(
                f"{place(path, number)}: not a turn; write: "
                "SPEAKER recording 1 start duration <NA> <NA> speaker"
            ) from None
        recordings.add(fields[1])
        if not seconds:
            continue
        end = round(start + seconds, 9)
        if name == "<NA>":
            name = ""
        elif DIARIZED.fullmatch(name):  # a diarizer counts from 0 again in each recording
            name = f"{fields[1]}:{name}"
        else:
            spans.append(Span("speaker", name, start, end, name))
        spans.append(Span("speech", name, start, end, UNTRANSCRIBED))
    if len(recordings) > 1:
        raise ValueError("it has turns of several recordings; save one RTTM file beside each")
    return spans, [Link(f"{name}.wav") for name in recordings]


def _is_audacity(path: Path) -> bool:
    if path.suffix.lower() != ".txt" or not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return bool(AUDACITY.match(file.read(200).lstrip()))


def _audacity(path: Path, languages: Collection[str]) -> list[Span]:
    regions = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.startswith("\\"):  # the frequencies of the label above
            continue
        if not (match := AUDACITY.fullmatch(line.strip())):
            raise PhoneloopError(
                f"{place(path, number)}: not a label; write its start, end and text between tabs"
            )
        start, end = (float(time.replace(",", ".")) for time in match.group(1, 2))
        if start != end:  # a point marks no speech
            regions.append((start, end, (match[3] or "").strip() or UNTRANSCRIBED))
    labels = {label for *_, label in regions if label.lower() not in {UNTRANSCRIBED, *PAUSES}}
    tier = _audacity_tier(labels, {label_key(language) for language in languages})
    return [Span(tier, "", *region) for region in regions]


def _audacity_tier(labels: set[str], languages: set[str]) -> str:
    """A label track has no name, so its labels must show whether they are languages or text."""
    known = {label for label in labels if label_key(label) in languages}
    tags = set(filter(LANGUAGE_TAG.fullmatch, labels))
    if not labels or any(" " in label for label in labels - known):
        return "text"
    if labels == known | tags and (known or not languages):
        return "language"
    if known or labels == tags:
        raise ValueError(
            f"its labels, such as {min(known or tags)!r}, may be languages or words; "
            "give a manifest with `start`, `end` and `language`, or move the file away"
        )
    return "text"
