"""Timelines of recordings that are joined from clips of unseen speakers.

Arguments name some of accuracy, world, cost and memory.
Settings were chosen on commonvoice-extra, and these tests use commonvoice-14.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from common import CORPORA, PHONELOOP, describe_machine, process, row, scratch, write_audio
from joined import RATE, Condition, Joined, join, outcomes, tally

import phoneloop
from phoneloop.corpus.manifest import write_manifest
from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Utterance, by_language

GROUPS = [("de", "en", "es", "zh"), ("ar", "fr", "ja", "ru")]
TESTED = ("4", "5")  # folds
SECONDS = 200  # of a recording, at least
ROOMS = Condition(pauses=True, space="room", din=False)
CONDITIONS = {  # with the recordings of each group
    "pauses, sounds between turns, rooms": (ROOMS, 10),
    "the same with no room": (ROOMS._replace(space=""), 4),
    "the same in halls": (ROOMS._replace(space="hall"), 3),
    "the same in rooms with a steady noise": (ROOMS._replace(din=True), 3),
    "no pauses, rooms": (ROOMS._replace(pauses=False), 3),
}
BINS = (0, 0.7, 0.9, 0.99, 1.01)
CLIPS = read_corpus(CORPORA / "commonvoice-14")


def train(folder: Path, clips: Sequence[Utterance], *options: str) -> Path:
    if not (folder / "model").exists():
        write_manifest(data := folder.with_suffix(".tsv"), clips)
        process(PHONELOOP, "train", data, "--out", folder, "--cores", 1, *options)
    return folder / "model"


def default_model(folder: Path, group: Sequence[str]) -> Path:
    clips = [u for u in CLIPS if u.language in group and u.fold not in TESTED]
    return train(folder / "-".join(group), clips)


def recordings(group: tuple[str, ...], condition: Condition, count: int) -> list[Joined]:
    clips = by_language(u for u in CLIPS if u.language in group and u.fold in TESTED)
    seeds = range(count * GROUPS.index(group), count * (GROUPS.index(group) + 1))
    return [join(clips, SECONDS, seed, condition, "test") for seed in seeds]


def report(name: str, trials: Sequence[tuple[Joined, Callable]]) -> None:
    found = [(joined, timeline(joined.samples, RATE)) for joined, timeline in trials]
    counts = sum((tally(*one) for one in found), Counter())
    shares = [
        ("right", "speech"),
        ("labelled", "silent"),
        ("labelled_between", "between"),
        ("found", "turns"),
        ("short_found", "short_turns"),
        ("said_changes", "changes"),
    ]
    row(name, counts["turns"], *(100 * counts[a] / max(1, counts[b]) for a, b in shares))
    probabilities, right = np.array([one for own in found for one in outcomes(*own)]).T
    bins = np.digitize(probabilities, BINS)
    for own in (bins == number for number in np.unique(bins)):
        row(
            "",
            "rows",
            own.sum(),
            "probability",
            probabilities[own].mean(),
            "right",
            right[own].mean(),
        )


def header() -> None:
    percentages = "speech right", "non-speech labelled", "with no collar", "starts found"
    row("joined recordings", "turns", *percentages, "of turns under 2 s", "changes, % of true")


def accuracy(folder: Path) -> None:
    header()
    models = {group: phoneloop.load(default_model(folder, group)) for group in GROUPS}
    for name, settings in CONDITIONS.items():
        report(name, [(r, models[g].timeline) for g in GROUPS for r in recordings(g, *settings)])


def world(folder: Path) -> None:
    """Tatar, which `world` lacks, is the only language with labels."""
    tatar = [u for u in read_corpus(CORPORA / "commonvoice-extra") if u.language == "tt"]
    tested = sorted({u.speaker for u in tatar})[1::2]
    labelled = [replace(u, split="") for u in tatar if u.speaker not in tested]
    model = phoneloop.load(train(folder / "tt", labelled, "--add-world"))
    clips = by_language(u for u in CLIPS if u.language in ("de", "en", "ru") and u.fold in TESTED)
    clips["tt"] = [u for u in tatar if u.speaker in tested]
    joined = [join(clips, SECONDS, seed, ROOMS, "test") for seed in range(4)]
    header()
    for name, languages in [("Tatar among world's", ()), ("the four named", list(clips))]:
        report(
            name, [(r, lambda *a, own=languages: model.timeline(*a, languages=own)) for r in joined]
        )


def cost(folder: Path) -> None:
    samples = [joined.samples for joined in recordings(GROUPS[0], ROOMS, 4)]
    path = write_audio(folder / "joined.wav", samples, RATE)
    command = PHONELOOP, "identify", default_model(folder, GROUPS[0]), path, "--cores", 1
    plain, timeline = process(*command), process(*command, "--timeline")
    row("seconds of audio", sum(map(len, samples)) / RATE, "CPU s: identify", plain.cpu)
    row("timeline", timeline.cpu, "ratio", timeline.cpu / plain.cpu)


def memory(folder: Path) -> None:
    """Ten hours, of which every fifth minute is of joined speech."""
    minutes = np.concatenate([joined.samples for joined in recordings(GROUPS[0], ROOMS, 3)])
    spoken = cycle(np.split(minutes[: 600 * RATE], 10))
    hiss = np.random.default_rng(0).normal(0, 0.001, 60 * RATE).astype("f")
    blocks = [hiss if minute % 5 else next(spoken) for minute in range(600)]
    path = write_audio(folder / "ten hours.wav", blocks, RATE)
    options = "--timeline", "--format", "eaf", "--out", folder, "--cores", 1
    spent = process(PHONELOOP, "identify", default_model(folder, GROUPS[0]), path, *options)
    row("ten hours: CPU s", spent.cpu, "peak MiB", spent.peak)


if __name__ == "__main__":
    describe_machine()
    parts = {part.__name__: part for part in (accuracy, world, cost, memory)}
    with scratch() as folder:
        for name in sys.argv[1:] or parts:
            parts[name](folder)
