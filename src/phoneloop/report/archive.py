"""`identify`'s page for an archive: what is spoken in it, where, and what to check first."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phoneloop.corpus.utterance import Utterance, channel_name
from phoneloop.errors import AudioError, NoSpeechError
from phoneloop.files import write_text
from phoneloop.model.timeline import Stretch
from phoneloop.report.clips import Clip, linked
from phoneloop.report.colours import COLOURS, GREY
from phoneloop.report.templating import templates

BEGINNING = '<!DOCTYPE html>\n<html lang="en" class="phoneloop-archive">'  # marks the page as ours
STEPS = 600  # of a strip, about one a pixel: the page's size does not grow with the hours
LEAST_SURE = 100  # stretches
SURE = 0.9
PALETTE = COLOURS[:-1]  # more could not be told apart, so the rarer languages are grey


class Recording(NamedTuple):
    name: str
    clip: Clip
    stretches: Sequence[Stretch]  # their times count from the clip's start

    @property
    def length(self) -> float:
        """As far as it is known: to the end of its last speech."""
        return max(self.stretches[-1].end, 1e-3)

    def seconds(self) -> Counter[str]:
        spoken: Any = Counter()
        for stretch in self.stretches:
            spoken[stretch.language] += stretch.end - stretch.start
        return spoken

    def strip(self) -> dict[str, str]:
        """An SVG path for each language. The rarer are drawn later, so that none is hidden."""
        covered = {name: np.zeros(STEPS + 1, bool) for name, _ in self.seconds().most_common()}
        for stretch in self.stretches:
            first = min(round(STEPS * stretch.start / self.length), STEPS - 1)
            last = max(round(STEPS * stretch.end / self.length), first + 1)
            covered[stretch.language][first:last] = True
        edges = {name: np.flatnonzero(np.diff(own, prepend=False)) for name, own in covered.items()}
        return {
            name: "".join(f"M{first} 0H{last}" for first, last in own.reshape(-1, 2).tolist())
            for name, own in edges.items()
        }

    def part(self, stretch: Stretch) -> Clip:
        offset = self.clip.start
        return self.clip._replace(start=offset + stretch.start, end=offset + stretch.end)


def write_archive_page(
    path: Path,
    results: Iterable[tuple[Utterance, Sequence[Stretch] | AudioError]],
    names: Mapping[str, str] = {},
) -> None:
    """`results` has each utterance with what `Model.timeline_all` gave for it."""
    recordings, silent, damaged = [], [], []
    for utterance, result in results:
        if isinstance(result, NoSpeechError) or not result:
            silent.append(_name(utterance))
        elif isinstance(result, AudioError):
            damaged.append(str(result))
        else:
            clip = linked(utterance.source, path.parent)
            recordings.append(Recording(_name(utterance), clip, result))
    unsure = [(own, s) for own in recordings for s in own.stretches if s.probability < SURE]
    page = (
        templates()
        .get_template("archive.html")
        .render(
            beginning=BEGINNING,
            languages={row["label"]: row for row in _languages(recordings, names)},
            recordings=recordings,
            least_sure=heapq.nsmallest(LEAST_SURE, unsure, lambda pair: pair[1].probability),
            unsure=len(unsure),
            sure=SURE,
            steps=STEPS,
            silent=silent,
            damaged=damaged,
        )
    )
    write_text(path, page.encode(errors="backslashreplace").decode() + "\n")


def _languages(recordings: Sequence[Recording], names: Mapping[str, str]) -> Iterator[Any]:
    """The most spoken first."""
    seconds: dict[str, list[float]] = defaultdict(list)  # [recording]
    unsure: dict[str, float] = defaultdict(float)
    for recording in recordings:
        for label, own in recording.seconds().items():
            seconds[label].append(own)
        for stretch in recording.stretches:
            unsure[stretch.language] += (stretch.probability < SURE) * (stretch.end - stretch.start)
    for number, label in enumerate(sorted(seconds, key=lambda label: -sum(seconds[label]))):
        yield {
            "label": label,
            "name": names.get(label, label),
            "number": number,
            "colour": PALETTE[number] if number < len(PALETTE) else GREY,
            "seconds": sum(seconds[label]),
            "unsure": unsure[label],
            "recordings": len(seconds[label]),
        }


def _name(utterance: Utterance) -> str:
    name, channel = utterance.given_path or utterance.source.path, utterance.source.channel
    return name if channel is None else f"{name}, channel {channel_name(channel)}"
