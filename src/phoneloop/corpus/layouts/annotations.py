"""Segments of long recordings, from Praat's TextGrid and ELAN's EAF files."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

from phoneloop.corpus.layouts import Entries, Options, absolute, check_times
from phoneloop.corpus.utterance import Utterance, derived_id

# Tiers that are known by name. Any other holds speech, and is named after its speaker.
LANGUAGE = re.compile(r"lang(uage)?s?|lg", re.IGNORECASE)
SPEAKER = re.compile(r"speakers?|spk", re.IGNORECASE)
TEXT = re.compile(
    r"text|tx|trans(cript(ion)?)?s?|utt(erance)?s?|sentences?|phrases?|speech|segments?"
    r"|ort(ho(graphy)?)?|ref|default|silences",
    re.IGNORECASE,
)
WORDS = re.compile(r"words?", re.IGNORECASE)
IGNORED = re.compile(
    r"phones?|phonemes?|syllables?|notes?|comments?|gloss(es)?|translations?|ft|noise",
    re.IGNORECASE,
)
PAUSES = {"", "sil", "silent", "silence", "<sil>", "<p:>"}
UNTRANSCRIBED = "<untranscribed>"


class Span(NamedTuple):
    tier: str
    participant: str
    start: float
    end: float
    label: str


def is_annotation(path: Path) -> bool:
    return path.suffix.lower() in (".textgrid", ".eaf")


def read(path: Path) -> tuple[list[Span], list[str]]:
    """The labelled spans, and the media that the file links to."""
    try:
        spans, linked = _elan(path) if path.suffix.lower() == ".eaf" else (_praat(path), [])
    except Exception as error:  # both libraries let any error of their parsers through
        raise ValueError(f"unreadable ({error}); save it again from Praat or ELAN") from error
    spans = [span._replace(label=re.sub(r"[\r\n]+", " ", span.label).strip()) for span in spans]
    return [span for span in spans if span.label.lower() not in PAUSES], linked


def _praat(path: Path) -> list[Span]:
    from praatio import textgrid

    grid = textgrid.openTextgrid(
        str(path), includeEmptyIntervals=False, reportingMode="silence", duplicateNamesMode="rename"
    )
    spans = []
    for tier in grid.tiers:
        if isinstance(tier, textgrid.IntervalTier):
            participant, _, name = tier.name.rpartition(" - ")  # as forced aligners write it
            spans += [Span(name, participant, *interval) for interval in tier.entries]
    return spans


def _elan(path: Path) -> tuple[list[Span], list[str]]:
    from pympi import Eaf

    eaf = Eaf(str(path), suppress_version_warning=True)
    spans = []
    for tier in eaf.get_tier_names():
        about = eaf.get_parameters_for_tier(tier)
        name, _, participant = tier.partition("@")
        if about.get("PARENT_REF") and not any(
            k.fullmatch(name) for k in (LANGUAGE, SPEAKER, TEXT)
        ):
            continue  # translations, glosses and the like
        for start, end, label, *_ in eaf.get_annotation_data_for_tier(tier):
            if start is not None and end is not None:
                who = about.get("PARTICIPANT") or participant
                # ELAN has no empty annotations between segments: one with no text is a segment.
                spans.append(Span(name, who, start / 1000, end / 1000, label or UNTRANSCRIBED))
    keys = ("RELATIVE_MEDIA_URL", "MEDIA_URL")
    urls = [media[key] for key in keys for media in eaf.media_descriptors if media.get(key)]
    urls.sort(key=lambda url: not url.lower().endswith(".wav"))  # sound before video
    return spans, [unquote(url).removeprefix("file:").replace("///", "/") for url in urls]


def find_recording(
    path: Path, linked: list[str], by_stem: Mapping[str, list[Path]], options: Options
) -> Path:
    """The audio that an annotation links to, or else the audio that has its name."""
    for link in linked:
        name = PureWindowsPath(link).name
        for candidate in (path.parent / name, path.parent / link):
            if candidate.is_file():
                known = by_stem.get(candidate.stem, [])
                return next((f for f in known if absolute(f) == absolute(candidate)), candidate)
    namesakes = by_stem.get(path.stem, [])
    found = [file for file in namesakes if file.parent == path.parent] or namesakes
    if len(found) > 1:
        raise ValueError(f"it may belong to {found[0]} or to {found[1]}; keep one of them")
    if not found and options.need_audio:
        raise ValueError(f"its recording is missing; put {path.stem}.wav beside it")
    return found[0] if found else path.with_suffix(".wav")


def other_media(path: Path, linked: list[str], by_stem: Mapping[str, list[Path]]) -> list[Path]:
    """All that an annotation links to, such as the video beside its sound."""
    names = [PureWindowsPath(link) for link in linked]
    places = {absolute(to, path.parent) for to in (*linked, *(name.name for name in names))}
    return [f for name in names for f in by_stem.get(name.stem, []) if absolute(f) in places]


def segments(path: Path, spans: list[Span], whole: Utterance) -> Entries:
    """An utterance for each span of speech, labelled by the spans that it lies in."""

    def tiers(kind: re.Pattern[str]) -> list[Span]:
        return [span for span in spans if kind.fullmatch(span.tier.strip())]

    languages, speakers, texts, words = map(tiers, (LANGUAGE, SPEAKER, TEXT, WORDS))
    named = {*languages, *speakers, *texts, *words, *tiers(IGNORED)}
    others = [span for span in spans if span not in named]
    if 0 < len(texts) < len(others) and all(span.tier == "default" for span in texts):
        yield (
            f"{path}: the speech may be on tier 'default' or on tier {others[0].tier!r}; "
            "empty 'default', or if it holds the speech, rename it to 'text'"
        )
        return
    speech = texts or others
    if not texts:
        speech = [span._replace(participant=span.participant or span.tier) for span in speech]
    elif any(span.tier.lower() != "ref" for span in texts):  # `ref` only numbers the others
        speech = [span for span in texts if span.tier.lower() != "ref"]
    if not (speech or languages or speakers or words):
        yield f"{path}: no interval has a label; label the speech, or remove the file"
    elif not (speech or languages or speakers):  # a forced alignment of one utterance
        yield replace(whole, text=" ".join(word.label for word in words))

    for span in speech or languages or speakers:
        origin = f"{path}, tier {span.tier!r} at {span.start:g} s"
        try:
            check_times(span.start, span.end)
            language, speaker = _label(span, languages), _label(span, speakers)
        except ValueError as fault:
            yield f"{origin}: {fault}"
            continue
        source = whole.source._replace(start=span.start, end=span.end)
        spoken = speech and span.label not in (UNTRANSCRIBED, "sounding")
        yield replace(
            whole,
            id=derived_id(whole.id, source),
            source=source,
            language=language or whole.language,
            speaker=speaker or whole.speaker or span.participant,
            text=span.label if spoken else "",
            origin=origin,
        )


def _label(span: Span, tier: list[Span]) -> str:
    """The label at the time of a span. Boundaries that are set by hand need not quite agree."""
    slack = (span.end - span.start) / 5
    start, end = span.start + slack, span.end - slack
    around = [other for other in tier if other.start < end and start < other.end]
    if span in around:
        around = [span]
    own = [other for other in around if other.participant == span.participant] or around
    first, *others = sorted({other.label for other in own} - {UNTRANSCRIBED}) or [""]
    if others:
        raise ValueError(f"the segment spans {first!r} and {others[0]!r}; divide it")
    return first
