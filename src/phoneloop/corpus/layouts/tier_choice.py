"""Which of an annotation's tiers count: those that the user picks, and which of phoneloop's own."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from phoneloop.corpus import tier_names
from phoneloop.corpus.layouts.spans import LANGUAGE, PHONES, SPEAKER, TEXT, UNTRANSCRIBED, Span
from phoneloop.corpus.versions import Seal

Picks = Mapping[str, Sequence[str]]  # for a role, the names of its tiers, with * for any letters
ROLES = {"language": LANGUAGE, "speaker": SPEAKER, "text": TEXT, "phones": PHONES}
IGNORE = "ignore"
TIMELINE = "identify"  # the command whose tiers are labels, even where nobody has looked at them


def choose(spans: list[Span], picks: Picks, seal: Seal | None) -> list[Span]:
    """The spans that count. A tier that was picked takes its role's name."""
    spans = _marked(spans)
    roles = {span.name: _role(span, picks) for span in {s.name: s for s in spans}.values()}
    texts = [name for name, role in roles.items() if role == "text"]
    picked = [
        span._replace(
            tier=role,
            participant=span.participant or (span.name if role == "text" and texts[1:] else ""),
        )
        for span in spans
        if (role := roles[span.name]) in ROLES
    ]
    guesses = [own for name, own in seal.tiers.items() if name != TIMELINE] if seal else []
    rest = [
        span
        for span in spans
        if not roles[span.name]
        and not any(own.start <= span.place < own.stop for own in guesses)
        and _counts_by_name(span, picks)
    ]
    return picked + _one_round(rest)


def unmatched(path: Path, picks: Picks, tiers: Collection[Span]) -> Iterator[str]:
    """A message for each role that no tier of a corpus has. `tiers` has a span of each."""
    found = {_role(span, picks) for span in tiers}
    names = ", ".join(sorted({repr(span.name) for span in tiers})[:20])
    for role in picks:
        if tiers and role not in (*found, IGNORE):
            yield (
                f"{path}: no labelled tier is called {' or '.join(map(repr, picks[role]))}; "
                f"for the {role}, pick among {names}"
            )


def _role(span: Span, picks: Picks) -> str:
    names = {name.strip().casefold() for name in (span.name, span.tier)}
    for role, patterns in picks.items():
        for pattern in map(str.casefold, patterns):
            if pattern in names or any(fnmatchcase(name, pattern) for name in names):
                return role
    return ""


def _counts_by_name(span: Span, picks: Picks) -> bool:
    role = next((role for role, kind in ROLES.items() if kind.fullmatch(span.tier.strip())), "")
    if span.is_dependent and role in ("", "phones"):  # translations, glosses and the like
        return False
    return role not in picks if role else not ROLES.keys() & picks


def _marked(spans: list[Span]) -> list[Span]:
    """Without the timelines' tiers of probabilities, which show what the user has changed."""
    said: dict[int, set[tuple[object, ...]]] = defaultdict(set)
    phones: dict[int, set[tuple[object, ...]]] = defaultdict(set)
    parsed = {tier: tier_names.parse(tier) for tier in {span.tier for span in spans}}
    for span in spans:
        name, number, channel = parsed[span.tier]
        times = channel, round(span.start, 2), round(span.end, 2)
        if name == tier_names.PROBABILITY:
            said[number].add((*times, span.label.rpartition(" ")[0]))
        elif name == "phones":
            phones[number].add(times)
    fit: dict[int, list[bool]] = defaultdict(list)  # whether each language is one phone's
    for span in (span for span in spans if parsed[span.tier].plain == "language"):
        _, number, channel = parsed[span.tier]
        fit[number].append((channel, round(span.start, 2), round(span.end, 2)) in phones[number])
    by_phone = {n for n, own in fit.items() if said and n not in said and 2 * sum(own) > len(own)}
    kept = []
    for span in spans:
        name, number, channel = parsed[span.tier]
        times = channel, round(span.start, 2), round(span.end, 2)
        span = span._replace(tier=name, channel=channel, round=number)
        if name == "language" and number in by_phone:
            continue  # `transcribe` wrote it, and it must not displace a timeline
        if name == "language" and (number in said or (number and times not in phones[number])):
            is_own = (*times, span.label) in said.get(number, ())
            span = span._replace(in_timeline=True, is_own=is_own)
        if name != tier_names.PROBABILITY and not (
            span.in_timeline and span.label == UNTRANSCRIBED
        ):
            kept.append(span)
    return kept


def _one_round(spans: list[Span]) -> list[Span]:
    """Of several tiers of languages, the last that a person has written in, or else the last."""
    spans = [span for span in spans if span.in_timeline or not span.round]
    if not any(span.in_timeline for span in spans):
        return spans
    languages = [span for span in spans if LANGUAGE.fullmatch(span.tier.strip())]
    _, chosen = max((not span.is_own, span.round) for span in languages)
    return [s for s in spans if s.round == chosen or not LANGUAGE.fullmatch(s.tier.strip())]
