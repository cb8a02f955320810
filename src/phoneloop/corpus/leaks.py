"""Speakers and recordings that are on both sides of a test."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from phoneloop.corpus import audio
from phoneloop.corpus.copies import Copies, identical_files, overlaps
from phoneloop.corpus.speakers import scopes
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import AudioError

Sides = Mapping[str, Sequence[Utterance]]  # by a name for messages, such as "fold 2"


def shared_speakers(sides: Sides) -> tuple[list[str], list[str]]:
    """Messages for the speakers on two sides, and for mere serial numbers that may be."""
    seen: dict[Hashable, tuple[str, Utterance]] = {}
    sure: dict[str, str] = {}
    unsure: dict[str, str] = {}
    for side, utterances in sides.items():
        for utterance in filter(lambda u: u.speaker, utterances):
            name = utterance.speaker
            for scope in ("anywhere", *scopes(utterance)):
                other_side, other = seen.setdefault((name, scope), (side, utterance))
                if other_side != side:
                    found = unsure if scope == "anywhere" else sure
                    found.setdefault(
                        name,
                        f"{utterance.origin}: speaker {name!r} is in both {side} and {other_side} "
                        f"({other.origin}); keep each speaker on one side, "
                        "or rename one if they are two people",
                    )
    return list(sure.values()), [message for name, message in unsure.items() if name not in sure]


def shared_recordings(sides: Sides, copies: Copies, digests: Mapping[str, str]) -> Iterator[str]:
    """A message for each utterance whose speech is on another side too."""
    utterances = [u for own in sides.values() for u in own]
    side_of = [side for side, own in sides.items() for _ in own]
    if len(set(side_of)) < 2:
        return
    # Steady sounds have no fingerprint, so their copies are found only by their bytes.
    sources = {u.source for u in utterances if u.source not in copies and not u.source.command}
    files = identical_files((source.path for source in sources), digests)
    alike = {s: s._replace(path=files[s.path]) for s in sources if s.path in files}
    for i, j in overlaps(utterances, {**alike, **copies}):
        source, other = utterances[i].source, utterances[j].source
        if side_of[i] != side_of[j] and _has_sound(source):
            yield (
                f"{utterances[i].origin}: an identical recording is in both {side_of[i]} "
                f"({audio.describe(source)}) and {side_of[j]} ({audio.describe(other)}); "
                "remove one of them"
            )


def repeated_recordings(
    utterances: Sequence[Utterance], copies: Copies
) -> tuple[list[str], list[str]]:
    """Messages for the copies within one set: those in two languages, and the others."""
    copied = [u for u in utterances if u.source in copies]
    contradictory, harmless = [], []
    for i, j in overlaps(copied, copies):
        one, other = copied[i], copied[j]
        if one.source.path == other.source.path:
            continue
        copy, original = audio.describe(one.source), audio.describe(other.source)
        fact = f"{one.origin}: {copy} is a copy of {original}"
        if one.language and other.language and one.language != other.language:
            contradictory.append(
                f"{fact}, but their languages are {one.language!r} and {other.language!r}; "
                "remove the wrong one"
            )
        elif one.fold == other.fold:
            harmless.append(f"{fact}; they stay on one side, but count twice, so remove one")
    return contradictory, harmless


def _has_sound(source: Source) -> bool:
    """Silent files are all alike, and give nothing away."""
    with suppress(AudioError):
        return any(np.ptp(block) > 0 for block in audio.stream(source, 8000))
    return False
