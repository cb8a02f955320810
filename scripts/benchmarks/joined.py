"""Long recordings in which the language changes, joined from clips, and a timeline's errors."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import cycle, islice, pairwise
from typing import Literal, NamedTuple

import numpy as np
from common import CORPORA
from scipy.signal import oaconvolve

from phoneloop.corpus import audio
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Source, Utterance

RATE, FRAME = 16000, 160
SHORTEST, LONGEST = 1, 60  # seconds of a turn, drawn evenly on a log scale
STEADY = ("rain", "sea-waves", "fire-crackling", "helicopter", "clock-tick", "chainsaw")
COLLAR = 25  # frames beside a turn that do not count as non-speech, as in NIST's evaluations
NON_SPEECH, BREATH = "-", ""  # a pause inside a turn counts as neither speech nor non-speech


class Condition(NamedTuple):
    pauses: bool  # 0.2 to 0.8 s between clips, 0.3 to 2 s between turns, and a sound in a quarter
    space: Literal["", "room", "hall"]  # a measured impulse response, for the whole recording
    din: bool  # a steady noise, 10 to 25 dB below the speech


class Joined(NamedTuple):
    samples: np.ndarray
    truth: np.ndarray  # [10 ms]: a language, NON_SPEECH or BREATH
    turns: list[tuple[float, float, str]]


def is_loud(samples: np.ndarray) -> np.ndarray:
    """[10 ms]: whether the 50 ms around it are within 25 dB of the loudest."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    power = np.convolve(np.square(frames).mean(axis=1), np.ones(5), "same")
    return power > power.max() / 10**2.5


@cache
def trimmed(source: Source) -> np.ndarray:
    """At one level, and without its quiet ends."""
    samples = audio.read(source, RATE)
    loud = np.flatnonzero(is_loud(samples))
    kept = samples[FRAME * loud[0] : FRAME * (loud[-1] + 1)]
    return kept * (0.05 / kept.std())


@cache
def responses(space: str, split: str) -> list[np.ndarray]:
    """From their onsets. In a hall, more energy comes after the first 50 ms than within (C50)."""
    found = []
    for path in sorted((CORPORA / "rooms").glob("*.flac"))[split == "test" :: 2]:
        response = audio.read(Source(str(path)), RATE)
        response = response[np.argmax(np.abs(response) > np.abs(response).max() / 10) :]
        early, late = (np.square(part).sum() for part in np.split(response, [RATE // 20]))
        if (late > early) == (space == "hall"):
            found.append(response)
    return found


def join(
    clips: Mapping[str, Sequence[Utterance]],
    seconds: float,
    seed: int,
    condition: Condition,
    split: str,
) -> Joined:
    """Each turn is in another language than the last. The sounds are those of the `split`."""
    pauses = condition.pauses
    random = np.random.default_rng(seed)
    noises = [u for u in read_corpus(CORPORA / "non-speech") if u.split == split]
    parts: list[tuple[np.ndarray, str]] = []
    turns, language = [], ""
    unheard = {  # a speaker's clips are neighbours, and none comes twice until all have come
        name: islice(cycle(own), random.integers(len(own)), None) for name, own in clips.items()
    }

    def now() -> float:
        return sum(len(samples) for samples, _ in parts) / RATE

    def pause(low: float, high: float, kind: str) -> None:
        if pauses:
            parts.append((np.zeros(FRAME * round(100 * random.uniform(low, high)), "f"), kind))

    while now() < seconds:
        pause(0.3, 2, NON_SPEECH)
        if pauses and random.random() < 0.25:
            parts.append((trimmed(noises[random.integers(len(noises))].source), NON_SPEECH))
            pause(0.3, 2, NON_SPEECH)
        language = str(random.choice([name for name in clips if name != language]))
        start = now()
        end = start + SHORTEST * (LONGEST / SHORTEST) ** random.random()
        for clip in unheard[language]:
            parts.append((trimmed(clip.source)[: FRAME * round(100 * (end - now()))], language))
            if end - now() < 1.3:
                break
            pause(0.2, 0.8, BREATH)
        turns.append((start, now(), language))

    samples = np.concatenate([samples for samples, _ in parts])
    background, decibels = random.standard_normal(len(samples), "f"), 45.0
    if condition.space:
        known = responses(condition.space, split)
        samples = oaconvolve(samples, known[seed % len(known)])[: len(samples)]
    if condition.din:
        steady = [u for u in noises if u.other["kind"] in STEADY]
        background = np.resize(trimmed(steady[random.integers(len(steady))].source), len(samples))
        decibels = random.uniform(10, 25)
    samples = samples + background * (samples.std() / background.std() / 10 ** (decibels / 20))
    truth = np.concatenate(
        [np.where(is_loud(part) | (kind == NON_SPEECH), kind, BREATH) for part, kind in parts]
    )
    return Joined((0.9 * samples / np.abs(samples).max()).astype("f"), truth, turns)


def tally(joined: Joined, rows: Sequence[tuple[float, float, str, float]]) -> Counter:
    """A turn's start is found if a row of its language starts within 1 s of it."""
    said = np.full(len(joined.truth), NON_SPEECH, object)
    for start, end, language, _ in rows:
        said[round(100 * start) : round(100 * end)] = language
    between = joined.truth == NON_SPEECH
    speech = ~between & (joined.truth != BREATH)
    silent = np.convolve(~between, np.ones(2 * COLLAR + 1), "same") == 0
    counts = Counter(
        speech=speech.sum(),
        right=(said == joined.truth)[speech].sum(),
        silent=silent.sum(),
        labelled=(said != NON_SPEECH)[silent].sum(),
        between=between.sum(),
        labelled_between=(said != NON_SPEECH)[between].sum(),
        changes=len(joined.turns) - 1,
        said_changes=sum(last[2] != row[2] for last, row in pairwise(rows)),
    )
    for start, end, language in joined.turns:
        found = any(abs(row[0] - start) <= 1 and row[2] == language for row in rows)
        for kind in ("", "short_") if end - start < 2 else ("",):
            counts.update({f"{kind}turns": 1, f"{kind}found": int(found)})
    return counts


def outcomes(
    joined: Joined, rows: Sequence[tuple[float, float, str, float]]
) -> Iterator[tuple[float, bool]]:
    """Each row's probability, and whether most of it is in its language."""
    for start, end, language, probability in rows:
        truth = joined.truth[round(100 * start) : round(100 * end)]
        yield probability, 2 * (truth == language).sum() > (truth != BREATH).sum()
