"""The utterances that an annotation's tiers mark in a long recording."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from math import inf
from pathlib import Path, PureWindowsPath
from statistics import median

from phoneloop.corpus.intervals import Link, time_origin
from phoneloop.corpus.layouts import Entries, Options, absolute, check_times
from phoneloop.corpus.layouts.spans import LANGUAGE, PHONES, SPEAKER, TEXT, UNTRANSCRIBED, Span
from phoneloop.corpus.own_labels import GIVEN
from phoneloop.corpus.utterance import Utterance, derived_id
from phoneloop.corpus.versions import version

WORDS = re.compile(r"words?", re.IGNORECASE)
IGNORED = re.compile(
    r"syllables?|notes?|comments?|gloss(es)?|translations?|ft|noise", re.IGNORECASE
)
LONGEST_PHONE = 0.16  # seconds: a tier whose median interval is shorter holds no utterances


def without_phones(spans: list[Span]) -> tuple[list[Span], str]:
    """The spans of the tiers that are not phone by phone, and the phones between spaces."""
    tiers = defaultdict(list)
    for span in spans:
        tiers[span.tier.strip(), span.participant].append(span)
    named = [name for name, _ in tiers if PHONES.fullmatch(name)]
    phones = [span for span in spans if span.tier.strip() in named[:1]]
    times = {(span.start, span.end) for span in phones}
    # Phones may also be a second transcript, with one interval for each utterance.
    times -= {(span.start, span.end) for span in spans if TEXT.fullmatch(span.tier.strip())}

    kept = []
    for (name, _), own in tiers.items():
        if name in named:
            continue
        if WORDS.fullmatch(name) or IGNORED.fullmatch(name) or own[0].in_timeline:
            kept += own
        elif LANGUAGE.search(name) and 2 * sum((s.start, s.end) in times for s in own) > len(own):
            continue  # each phone's language, as `transcribe` writes it
        elif len(own) > 2 and median(span.end - span.start for span in own) < LONGEST_PHONE:
            phones = phones or own
        else:
            kept += own
    if phones and all(IGNORED.fullmatch(span.tier.strip()) for span in kept):
        kept = []
    in_order = sorted(phones, key=lambda span: span.start)
    return kept, " ".join(s.label for s in in_order if s.label not in ("sp", UNTRANSCRIBED))


def with_phones(segment: Utterance, phones: list[Span]) -> Utterance:
    """With the labels of those spans, which are in order, that lie within it."""
    start, end = segment.source.start or 0, segment.source.end or inf
    low, high = (bisect(phones, time, key=lambda s: (s.start + s.end) / 2) for time in (start, end))
    inside = [span for span in phones[low:high] if span.label not in ("sp", UNTRANSCRIBED)]
    own = [span for span in inside if span.participant == segment.speaker] or inside
    return replace(segment, phones=" ".join(span.label for span in own)) if own else segment


def in_recording(spans: list[Span], links: list[Link], recording: Path) -> list[Span]:
    """The spans with their times counted from the start of this recording."""
    origin = time_origin(links, recording)
    if not origin:
        return spans
    return [
        s._replace(start=round(s.start + origin, 9), end=round(s.end + origin, 9)) for s in spans
    ]


def find_recording(
    path: Path, links: list[Link], by_stem: Mapping[str, list[Path]], options: Options
) -> Path:
    """The audio that an annotation links to, or else the audio that has its name."""
    for link, _ in links:
        name = PureWindowsPath(link).name
        for candidate in (path.parent / name, path.parent / link):
            if candidate.is_file():
                known = by_stem.get(candidate.stem, [])
                return next((f for f in known if absolute(f) == absolute(candidate)), candidate)
    namesakes = by_stem.get(stem := version(path)[0], [])
    found = [file for file in namesakes if file.parent == path.parent] or namesakes
    if len(found) > 1:
        raise ValueError(f"it may belong to {found[0]} or to {found[1]}; keep one of them")
    if not found and options.need_audio:
        raise ValueError(f"its recording is missing; put {stem}.wav beside it")
    return found[0] if found else path.with_name(f"{stem}.wav")


def other_media(path: Path, links: list[Link], by_stem: Mapping[str, list[Path]]) -> list[Path]:
    """All that an annotation links to, such as the video beside its sound."""
    linked = [link.path for link in links]
    names = [PureWindowsPath(link) for link in linked]
    places = {absolute(to, path.parent) for to in (*linked, *(name.name for name in names))}
    return [f for name in names for f in by_stem.get(name.stem, []) if absolute(f) in places]


def segments(
    path: Path, spans: list[Span], whole: Utterance, is_session: bool, options: Options
) -> Entries:
    """An utterance for each span of speech, labelled by the spans that it lies in.

    If the whole recording's speaker is only a session, the tiers' participants come before it.
    """

    def tiers(kind: re.Pattern[str]) -> list[Span]:
        return [span for span in spans if kind.fullmatch(span.tier.strip())]

    languages, speakers, texts, words = map(tiers, (LANGUAGE, SPEAKER, TEXT, WORDS))
    named = {*languages, *speakers, *texts, *words, *tiers(IGNORED)}
    others = [span for span in spans if span not in named]
    is_timeline = any(span.in_timeline for span in languages)
    if is_timeline and options.units == "timeline" and "text" not in options.tiers:
        speakers = speakers or [s._replace(label=s.participant) for s in texts if s.participant]
        texts, others = [], []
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
        fault = f"{path}: no interval has a label; label the speech, or remove the file"
        yield fault if options.need_labels else whole
    elif not (speech or languages or speakers):  # a forced alignment of one utterance
        yield replace(whole, text=" ".join(word.label for word in words))

    first: dict[tuple[float, float, int | None], Span] = {}
    for span in speech or languages or speakers:
        origin = f"{path}, tier {span.tier!r} at {span.start:g} s"
        if (twin := first.setdefault((span.start, span.end, span.channel), span)) is not span:
            if options.need_labels or options.need_text:
                yield (
                    f"{origin}: tier {twin.name or twin.tier!r} has the same interval; if one is a "
                    "gloss or a translation, pick the other with --tier text=NAME"
                )
                return
            continue
        try:
            check_times(span.start, span.end)
            language, speaker = (_label(span, own, is_timeline) for own in (languages, speakers))
        except ValueError as fault:
            yield f"{origin}: {fault}"
            continue
        source = whole.source._replace(start=span.start, end=span.end, channel=span.channel)
        who = speaker.label or (span.participant if is_session else "")
        spoken = speech and span.label not in (UNTRANSCRIBED, "sounding")
        yield replace(
            whole,
            id=derived_id(whole.id, source),
            source=source,
            language=language.label or whole.language,
            speaker=who or whole.speaker or span.participant,
            text=span.label if spoken else "",
            origin=origin,
            other=whole.other | ({GIVEN: language.label} if language.is_own else {}),
        )


def _label(span: Span, tier: list[Span], may_differ: bool) -> Span:
    """What labels the time of a span. Boundaries that are set by hand need not quite agree.

    Nobody has drawn a timeline to fit the other tiers, so there several labels count as none.
    """
    slack = (span.end - span.start) / 5
    start, end = span.start + slack, span.end - slack
    around = [other for other in tier if other.start < end and start < other.end]
    if span in around:
        around = [span]
    own = [other for other in around if other.participant == span.participant] or around
    found = {other.label: other for other in own if other.label != UNTRANSCRIBED}
    if len(found) > 1 and not may_differ:
        first, second, *_ = sorted(found)
        raise ValueError(f"the segment spans {first!r} and {second!r}; divide it")
    return found.popitem()[1] if len(found) == 1 else span._replace(label="", is_own=False)
