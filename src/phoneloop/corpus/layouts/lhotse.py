"""Lhotse's manifests in JSON or JSON Lines: recordings with supervisions, or cuts."""

import gzip
import json
import math
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from phoneloop.corpus.layouts import (
    SPLITS,
    Entries,
    Options,
    absolute,
    check_times,
    locate,
    refuse_command,
)
from phoneloop.corpus.layouts.pipes import understand
from phoneloop.corpus.utterance import Source, Utterance, derived_id
from phoneloop.errors import PhoneloopError
from phoneloop.tables import place

NAME = re.compile(r"(?!\.).*(supervisions|recordings|cuts).*\.jsonl?(\.gz)?")
SUFFIXES = (".jsonl", ".jsonl.gz", ".json", ".json.gz")
OVERHANG = 0.05  # seconds that a supervision may lose, and keep its transcript
Item = dict[str, Any]


def matches(path: Path) -> bool:
    return path.name.endswith(SUFFIXES) or bool(_manifests(path))


def read(path: Path, options: Options) -> Entries:
    for file in _manifests(path) or [path]:
        words = re.split(r"[-_.]", file.name) if path.is_dir() else []
        split = next((SPLITS[word] for word in words if word in SPLITS), "")
        partner = _sibling(file, "supervisions", "recordings")
        recordings = {item.get("id"): item for _, item in _items(partner)} if partner else {}
        for origin, item in _items(file):
            try:
                for supervision, recording, offset in _supervisions(item, recordings):
                    source, given = _source(supervision, recording, offset, file, options)
                    language, speaker, text = (
                        "" if supervision.get(key) is None else str(supervision[key]).strip()
                        for key in ("language", "speaker", "text")
                    )
                    yield Utterance(
                        str(supervision["id"]),
                        source,
                        language=language,
                        speaker=speaker,
                        text=text,
                        split=split,
                        given_path=given,
                        origin=origin,
                    )
            except ValueError as fault:
                yield f"{origin}: {fault}"
            except (LookupError, TypeError, AttributeError) as fault:
                yield f"{origin}: not as Lhotse writes it ({fault!r}); run `lhotse validate` on it"


def _manifests(path: Path) -> list[Path]:
    """The files that list utterances: supervisions, or else cuts, or else bare recordings."""
    if not path.is_dir():
        return [labels] if (labels := _sibling(path, "recordings", "supervisions")) else []
    named = [(m[1], file) for file in path.glob("*.json*") if (m := NAME.fullmatch(file.name))]
    found = [(kind, file) for kind, file in named if file.suffix != ".json" or _is_lhotse(file)]
    for wanted in ("supervisions", "cuts", "recordings"):
        if files := sorted(file for kind, file in found if kind == wanted):
            return files
    return []


def _is_lhotse(path: Path) -> bool:
    """An archive may have a `recordings.json` of its own."""
    with path.open("rb") as file:
        return bool(re.search(rb'"(recording_id|sources|supervisions)"\s*:', file.read(4096)))


def _sibling(path: Path, kind: str, other: str) -> Path | None:
    if kind not in path.name or not NAME.fullmatch(path.name):
        return None
    name = path.name.replace(kind, other).removesuffix(".gz")
    return next((f for f in map(path.with_name, (name, f"{name}.gz")) if f.is_file()), None)


def _items(path: Path) -> Iterator[tuple[str, Item]]:
    origin = str(path)
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as f:
            if path.name.removesuffix(".gz").endswith(".json"):
                for number, item in enumerate(json.load(f), 1):
                    yield f"{path}, item {number}", dict(item)
                return
            for number, line in enumerate(f, 1):
                origin = place(path, number)
                if line.strip():
                    yield origin, dict(json.loads(line))
    except (OSError, EOFError, ValueError, TypeError, zlib.error) as error:
        raise PhoneloopError(
            f"{origin}: not a Lhotse manifest ({error}); write it again"
        ) from error


def _supervisions(item: Item, recordings: dict[Any, Item]) -> list[tuple[Item, Item | None, float]]:
    """Each supervision in a line, with its recording and the time that it counts from."""
    if "tracks" in item:
        raise ValueError("a mixed cut has no single file; save its audio with Lhotse first")
    if "sources" in item:
        return [({**item, "start": 0, "channel": item["sources"][0]["channels"]}, item, 0)]
    if "supervisions" in item:
        bare = {**item, "start": 0}
        inside = _clipped(item["supervisions"] or [bare], item)
        return [(supervision, item.get("recording"), item["start"]) for supervision in inside]
    return [(item, recordings.get(item["recording_id"]), 0)]


def _clipped(supervisions: list[Item], cut: Item) -> Iterator[Item]:
    """Supervisions may reach beyond their cut, and so be in its neighbours too."""
    for supervision in supervisions:
        start, end = supervision["start"], supervision["start"] + supervision["duration"]
        first, last = max(start, 0), min(end, cut.get("duration", math.inf))
        lost = (end - start) - (last - first)
        if lost < 1e-6:
            yield supervision
        elif first < last:
            part = supervision | {"start": first, "duration": last - first}
            if lost > OVERHANG:
                times = Source("", cut["start"] + first, cut["start"] + last)
                part |= {"id": derived_id(str(part["id"]), times), "text": None}
            yield part


def _source(
    supervision: Item, recording: Item | None, offset: float, file: Path, options: Options
) -> tuple[Source, str]:
    if recording is None:
        if options.need_audio:
            raise ValueError("its recording is not listed; put the recordings' manifest beside it")
        return Source(""), ""
    if recording.get("transforms") and any(
        t["name"] != "Resample" for t in recording["transforms"]
    ):
        raise ValueError("the recording is perturbed; use the manifest of the original audio")
    wanted = supervision.get("channel", 0)
    wanted = wanted if isinstance(wanted, list) else [wanted]
    audio = next((a for a in recording["sources"] if set(wanted) <= set(a["channels"])), None)
    if audio is None or audio["type"] not in ("file", "command"):
        raise ValueError(f"no one local file holds channels {wanted}; save the audio as files")

    given = audio["source"]
    source = understand(given) if audio["type"] == "command" else Source(given)
    if source is not None and source.start is None and source.end is None:
        given, source = source.path, source._replace(path=locate(source.path, file.parent))
    elif options.allow_commands or not options.need_audio:
        source = Source(absolute(file), command=given)
    else:
        raise refuse_command(given)
    if len(wanted) == 1 and len(audio["channels"]) > 1:
        source = source._replace(channel=audio["channels"].index(wanted[0]))

    start = round(offset + supervision["start"], 9)
    end = round(start + supervision["duration"], 9)
    check_times(start, end)
    is_whole = start == 0 and abs(end - recording["duration"]) < 1e-3
    return source if is_whole else source._replace(start=start, end=end), given
