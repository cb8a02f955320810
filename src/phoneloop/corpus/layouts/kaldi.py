"""A Kaldi data directory."""

import re
import shlex
from functools import cache
from pathlib import Path

from phoneloop.corpus.layouts import Entries, Options, absolute, check_times, locate, refuse_command
from phoneloop.corpus.layouts.pipes import understand
from phoneloop.corpus.manifest import count_channels
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.tables import place, read_text

# The first three are Kaldi's. The others carry the rest of a manifest through an export.
LABEL_FILES = {
    "speaker": "utt2spk",
    "language": "utt2lang",
    "text": "text",
    "dialect": "utt2dialect",
    "native_language": "utt2native_lang",
    "phones": "utt2phones",
    "split": "utt2split",
    "fold": "utt2fold",
    "nominal_duration": "utt2nominal_dur",
}
BY_RECORDING = ("language", "speaker", "dialect", "native_language", "split", "fold")
NAME_FILES = {"id": "utt2name", "speaker": "spk2name"}  # for names that Kaldi cannot take
DURATIONS = ("3", "10", "30")  # egs/lre07 lists its trials in the files 3sec, 10sec and 30sec
DOTTED = re.compile(r"([^\W\d][\w-]*)\.([\w-][\w.-]*)")  # such as chinese.mandarin.taiwan

Map = dict[str, tuple[str, str]]  # key -> its place, and the rest of its line


def matches(path: Path) -> bool:
    return path.name == "wav.scp" or any((path / n).is_file() for n in ("wav.scp", "utt2lang"))


def read(path: Path, options: Options) -> Entries:
    folder = path if path.is_dir() else path.parent
    faults: list[str] = []

    @cache
    def load(name: str, needed: bool = False) -> Map:
        return _read_map(folder / name, faults) if needed or (folder / name).is_file() else {}

    def values(name: str) -> dict[str, str]:
        return {key: value for key, (_, value) in load(name).items()}

    recordings, segments = load("wav.scp", options.need_audio), load("segments")
    labels = {label: values(name) for label, name in LABEL_FILES.items()}
    for seconds in DURATIONS:
        labels["nominal_duration"] |= dict.fromkeys(load(f"{seconds}sec"), seconds)
    has_dialects = (folder / LABEL_FILES["dialect"]).is_file()
    names, speaker_names = map(values, NAME_FILES.values())
    sides = values("reco2file_and_channel")
    sources, languages = {}, load("utt2lang")
    for key, (origin, entry) in recordings.items():
        try:
            sources[key] = _source(entry, sides.get(key, ""), folder, options)
        except ValueError as fault:
            faults.append(f"{origin}: {fault}")
    if options.need_audio:
        sources = _with_mono_files(sources, recordings)
    listed = segments or recordings or languages
    if listed is not languages:
        faults += (
            f"{origin}: {key!r} has a language but no audio; add it, or remove the line"
            for key, (origin, _) in languages.items()
            if key not in listed and key not in recordings
        )
    yield from faults

    # Kaldi's way to say that speakers are unknown is to give each utterance its own.
    labels["speaker"] = {key: name for key, name in labels["speaker"].items() if key != name}
    for key, (origin, entry) in listed.items():
        try:
            recording, start, end = _segment(entry) if segments else (key, None, None)
            if recording not in recordings and options.need_audio:
                raise ValueError(f"recording {recording!r} is not in wav.scp; add it there")
            if recording in recordings and recording not in sources:
                continue  # a copy, or its fault is reported above
            source, given = sources.get(recording, (Source(""), ""))
            source = _cut(source, start, end) if segments else source
        except ValueError as fault:
            yield f"{origin}: {fault}"
            continue
        found = {label: of.get(key, "") for label, of in labels.items()}
        for label in BY_RECORDING:
            if key not in load(LABEL_FILES[label]):
                found[label] = found[label] or labels[label].get(recording, "")
        if not has_dialects and (dotted := DOTTED.fullmatch(found["language"])):
            found["language"], found["dialect"] = dotted.groups()
        found["speaker"] = speaker_names.get(found["speaker"], found["speaker"])
        yield Utterance(
            names.get(key, key), source, given_path=given, origin=origin, other={}, **found
        )


def _with_mono_files(
    sources: dict[str, tuple[Source, str]], recordings: Map
) -> dict[str, tuple[Source, str]]:
    """sph2pipe gives a mono file whole for either channel, and egs/lre07 relies on that.

    Where it lists both channels of one, the second is a copy and is left out.
    """
    listed = {source for source, _ in sources.values()}
    kept = {}
    for key, (source, given) in sources.items():
        is_second = source.channel == 1 and "sph2pipe" in recordings[key][1]
        if is_second and count_channels(source.path) == 1:
            source = source._replace(channel=0)
            if source in listed:
                continue
        kept[key] = source, given
    return kept


def _read_map(path: Path, faults: list[str]) -> Map:
    entries: Map = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if words := line.split(maxsplit=1):
            key, origin = words[0], place(path, number)
            if key in entries:
                faults.append(f"{origin}: duplicate id {key!r}, as in {entries[key][0]}; keep one")
            entries[key] = (origin, "".join(words[1:]).strip())
    return entries


def _segment(entry: str) -> tuple[str, float, float | None]:
    try:
        recording, start, end = entry.split()
        times = float(start), None if float(end) == -1 else float(end)
    except ValueError:
        raise ValueError("not a segment; write: utterance recording start end") from None
    check_times(*times)
    return recording, *times


def _cut(source: Source, start: float | None, end: float | None) -> Source:
    if not start and end is None:
        return source
    if source.start is None:
        return source._replace(start=start, end=end)
    end = source.end if end is None else source.start + end  # the command has cut it already
    return source._replace(start=source.start + (start or 0), end=end)


def _source(entry: str, side: str, folder: Path, options: Options) -> tuple[Source, str]:
    """A `wav.scp` entry's audio, and its path as written."""
    if not entry:
        raise ValueError("the recording has no path; add it after the id")
    command = entry.removesuffix("|").strip()
    source = understand(command) if entry.endswith("|") else Source(entry)
    if source is None:
        if options.need_audio and not options.allow_commands:
            raise refuse_command(command)
        recipe = next((p for p in Path(absolute(folder)).parents if (p / "path.sh").exists()), "")
        located = f"cd {shlex.quote(absolute(recipe))} && {command}"
        return Source(absolute("wav.scp", folder), command=located), entry
    given, path = source.path, locate(source.path, folder)
    channel = source.channel
    # The side is the call's, which this file may hold whole or be one half of.
    wanted = {"A": 0, "1": 0, "B": 1, "2": 1}.get(side.rpartition(" ")[2][-1:].upper())
    if channel is None and wanted is not None:
        channel = wanted if not options.need_audio or count_channels(path) != 1 else None
    return source._replace(path=path, channel=channel), given
