"""Folds for cross-validation, with no speaker on both sides wherever the data allow it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from phoneloop.corpus.components import components
from phoneloop.corpus.copies import Copies, overlaps
from phoneloop.corpus.read import refuse
from phoneloop.corpus.speakers import listing, scopes
from phoneloop.corpus.utterance import Source, Utterance, by_language, derived_id

MIN_FOLDS = 3  # one to test, one to calibrate, one to train
SHORTEST_STRETCH, LONGEST_STRETCH = 10, 30  # seconds

Group = tuple[str, ...]  # names the utterances that stay together


class Folds(NamedTuple):
    of: dict[str, str]  # utterance id -> fold
    note: str  # to be shown beside the results


def assign_folds(
    utterances: Sequence[Utterance], count: int = 5, copies: Mapping[Source, Source] = {}
) -> Folds:
    """The given folds, and for corpora without any, balanced ones whatever the rows' order."""
    folds, faults = _assign(utterances, count, copies)
    refuse(faults)
    return folds


def fold_faults(
    utterances: Sequence[Utterance], count: int = 5, copies: Mapping[Source, Source] = {}
) -> list[str]:
    """What `assign_folds` would refuse."""
    return _assign(utterances, count, copies)[1]


def to_split(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Those of any language that has too few utterances to fill the folds."""
    scarce = {name for name, own in by_language(utterances).items() if len(own) < MIN_FOLDS}
    return [u for u in _unassigned(utterances) if u.language in scarce]


def split_long(utterances: Sequence[Utterance], seconds: Mapping[Source, float]) -> list[Utterance]:
    """All the utterances, with those `to_split` cut into stretches."""
    lengths = {}
    for language, own in by_language(to_split(utterances)).items():
        tenth = sum(seconds.get(utterance.source, 0) for utterance in own) / 10
        lengths[language] = min(max(tenth, SHORTEST_STRETCH), LONGEST_STRETCH)
    result: list[Utterance] = []
    for utterance in utterances:
        total = seconds.get(utterance.source, 0)
        parts = int(total / lengths[utterance.language]) if utterance.language in lengths else 0
        result += (
            _stretches(utterance, total, parts) if parts > 1 and not utterance.fold else [utterance]
        )
    return result


def _stretches(utterance: Utterance, seconds: float, parts: int) -> Iterable[Utterance]:
    whole = utterance.source
    inner = (round((whole.start or 0) + seconds * i / parts, 2) for i in range(1, parts))
    # The last stretch ends where the utterance did, since a header's length can be a little off.
    for start, end in pairwise([whole.start or 0.0, *inner, whole.end]):
        name = derived_id(utterance.id, Source("", start, end))
        source = whole._replace(start=start, end=end)
        yield replace(utterance, id=name, source=source, text="", phones="")


def _unassigned(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Those from corpora that give no folds."""
    with_folds = {listing(u) for u in utterances if u.fold}
    return [u for u in utterances if listing(u) not in with_folds]


def _assign(utterances: Sequence[Utterance], count: int, copies: Copies) -> tuple[Folds, list[str]]:
    given = [u for u in utterances if u.fold]
    names = sorted({u.fold for u in given}) or [str(i + 1) for i in range(count)]
    groups, note = _group(_unassigned(utterances), min(count, len(names)))
    groups = _join_copies(groups, copies)
    bound = defaultdict(set)
    for utterance in given if groups else ():
        for tie in _ties(utterance, copies):
            bound[tie].add(utterance.fold)
    placed, faults = [*given], []
    for name, members in list(groups.items()) if given else ():
        folds = sorted(
            {fold for u in members for t in _ties(u, copies) for fold in bound.get(t, ())}
        )
        if len(folds) > 1:
            faults.append(
                f"{members[0].origin}: its speaker or recording is in fold {folds[0]} and in fold "
                f"{folds[1]} of another corpus; give this corpus folds too"
            )
        if folds:
            placed += (replace(u, fold=folds[0]) for u in groups.pop(name))
    of = _deal(groups, names, placed)
    return Folds(of, note), faults + _faults(utterances, of, copies)


def _ties(utterance: Utterance, copies: Copies) -> Iterator[Hashable]:
    """What binds it to the fold of any other utterance that has the same."""
    for source in {utterance.source, copies.get(utterance.source, utterance.source)}:
        yield "recording", source.path, source.command
    if utterance.speaker:
        yield from ((utterance.speaker, scope) for scope in scopes(utterance))


def _group(utterances: Sequence[Utterance], count: int) -> tuple[dict[Group, list[Utterance]], str]:
    groups: dict[Group, list[Utterance]] = defaultdict(list)
    few_speakers, few_recordings = [], []
    for language, own in by_language(utterances).items():
        has_speakers = len({u.speaker for u in own if u.speaker}) >= count
        if not has_speakers or not all(u.speaker for u in own):
            few_speakers.append(language)
        if not has_speakers and len(set(map(_recording, own))) < MIN_FOLDS:
            few_recordings.append(language)
            own.sort(key=lambda u: (_recording(u), u.source.start or 0, u.id))
            for index, utterance in enumerate(own):
                groups["run", language, str(index * count // len(own))].append(utterance)
        else:
            for u in own:
                named = has_speakers and u.speaker
                groups[("speaker", u.speaker) if named else _recording(u)].append(u)
    return groups, _note(few_speakers, few_recordings, count)


def _join_copies(
    groups: Mapping[Group, list[Utterance]], copies: Copies
) -> dict[Group, list[Utterance]]:
    """Groups that hold the same speech become one."""
    rows = Counter(u.source for members in groups.values() for u in members)
    repeated = [
        (name, u)
        for name, members in groups.items()
        for u in members
        if u.source in copies or rows[u.source] > 1
    ]
    pairs = overlaps([u for _, u in repeated], copies)
    first = components((repeated[i][0], repeated[j][0]) for i, j in pairs)
    joined: dict[Group, list[Utterance]] = defaultdict(list)
    for name, members in groups.items():
        joined[first.get(name, name)] += members
    return joined


def _recording(utterance: Utterance) -> Group:
    path = utterance.source.path  # its name comes first, so that moving a corpus keeps its folds
    return "recording", PurePath(path).stem, path, utterance.source.command or ""


def _deal(
    groups: Mapping[Group, list[Utterance]], names: list[str], placed: list[Utterance]
) -> dict[str, str]:
    """Give each group, the hardest to place first, to the fold that has least of its languages."""
    sizes = {name: Counter(u.language for u in members) for name, members in groups.items()}
    totals = Counter(u.language for members in groups.values() for u in members)
    totals.update(u.language for u in placed)
    loads = [Counter(u.language for u in placed if u.fold == fold) for fold in names]
    folds = {u.id: u.fold for u in placed}
    for name in sorted(groups, key=lambda name: (-len(sizes[name]), -len(groups[name]), name)):
        size = sizes[name]
        costs = [
            (
                sum(language in load for language in size),
                sum(load[language] * n / totals[language] ** 2 for language, n in size.items()),
                load.total(),
            )
            for load in loads
        ]
        best = costs.index(min(costs))
        loads[best].update(size)
        folds.update({utterance.id: names[best] for utterance in groups[name]})
    return folds


def _note(few_speakers: list[str], few_recordings: list[str], count: int) -> str:
    if not few_speakers:
        return ""
    note = (
        f"In {', '.join(few_speakers)}, speakers are unnamed or fewer than {count}, so a voice may "
        "be in both training and test folds: new speakers will score worse."
    )
    if few_recordings:
        note += (
            f" In {', '.join(few_recordings)}, there are fewer than {MIN_FOLDS} recordings, so "
            "each is spread over the folds: new recordings will score worse too."
        )
    return note


def _faults(utterances: Sequence[Utterance], folds: Mapping[str, str], copies: Copies) -> list[str]:
    faults = [
        f"{utterance.origin}: no fold, though other rows have one; fill it in"
        for utterance in utterances
        if utterance.id not in folds
    ]
    for language, own in by_language(utterances).items():
        filled = len({folds[u.id] for u in own if u.id in folds})
        if filled < MIN_FOLDS:
            remedy = "spread it over more folds" if own[0].fold else "add recordings, or remove it"
            if any(u.source in copies for u in own):
                remedy = (
                    "remove the copies of its clips, which must share a fold, or add recordings"
                )
            faults.append(
                f"{own[0].origin}: too little data for language {language!r}: its {len(own)} "
                f"usable utterance(s) fill {filled} fold(s), and {MIN_FOLDS} are needed; {remedy}"
            )
    return faults
