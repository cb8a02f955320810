"""Folds for cross-validation, with no speaker on both sides wherever the data allow it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

from phoneloop.corpus.read import refuse
from phoneloop.corpus.utterance import Source, Utterance, by_language, derived_id

MIN_FOLDS = 3  # one to test, one to calibrate, one to train
SHORTEST_STRETCH, LONGEST_STRETCH = 10, 30  # seconds

Group = tuple[str, ...]  # names the utterances that stay together


class Folds(NamedTuple):
    of: dict[str, str]  # utterance id -> fold
    note: str  # to be shown beside the results


def assign_folds(utterances: Sequence[Utterance], count: int = 5) -> Folds:
    """The given folds, or else balanced ones that do not depend on the order of the rows."""
    folds = _assign(utterances, count)
    refuse(_faults(utterances, folds))
    return folds


def fold_faults(utterances: Sequence[Utterance], count: int = 5) -> list[str]:
    """What `assign_folds` would refuse."""
    return _faults(utterances, _assign(utterances, count))


def to_split(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Those of any language that has too few utterances to fill the folds."""
    if any(utterance.fold for utterance in utterances):
        return []
    return [u for own in by_language(utterances).values() if len(own) < MIN_FOLDS for u in own]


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
        result += _stretches(utterance, total, parts) if parts > 1 else [utterance]
    return result


def _stretches(utterance: Utterance, seconds: float, parts: int) -> Iterable[Utterance]:
    whole = utterance.source
    inner = (round((whole.start or 0) + seconds * i / parts, 2) for i in range(1, parts))
    # The last stretch ends where the utterance did, since a header's length can be a little off.
    for start, end in pairwise([whole.start or 0.0, *inner, whole.end]):
        name = derived_id(utterance.id, Source("", start, end))
        source = whole._replace(start=start, end=end)
        yield replace(utterance, id=name, source=source, text="", phones="")


def _assign(utterances: Sequence[Utterance], count: int) -> Folds:
    if any(utterance.fold for utterance in utterances):
        return Folds({u.id: u.fold for u in utterances if u.fold}, "")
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
    return Folds(_deal(groups, count), _note(few_speakers, few_recordings, count))


def _recording(utterance: Utterance) -> Group:
    path = utterance.source.path  # its name comes first, so that moving a corpus keeps its folds
    return "recording", PurePath(path).stem, path, utterance.source.command or ""


def _deal(groups: Mapping[Group, list[Utterance]], count: int) -> dict[str, str]:
    """Give each group, the hardest to place first, to the fold that has least of its languages."""
    sizes = {name: Counter(u.language for u in members) for name, members in groups.items()}
    totals = Counter(u.language for members in groups.values() for u in members)
    loads: list[Counter[str]] = [Counter() for _ in range(count)]
    folds = {}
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
        folds.update({utterance.id: str(best + 1) for utterance in groups[name]})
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


def _faults(utterances: Sequence[Utterance], folds: Folds) -> list[str]:
    faults = [
        f"{utterance.origin}: no fold, though other rows have one; fill it in"
        for utterance in utterances
        if utterance.id not in folds.of
    ]
    for language, own in by_language(utterances).items():
        filled = len({folds.of[u.id] for u in own if u.id in folds.of})
        if filled < MIN_FOLDS:
            remedy = "spread it over more folds" if own[0].fold else "add recordings, or remove it"
            faults.append(
                f"{own[0].origin}: too little data for language {language!r}: its {len(own)} "
                f"usable utterance(s) fill {filled} fold(s), and {MIN_FOLDS} are needed; {remedy}"
            )
    return faults
