"""Results as interval tiers, in one ELAN or Praat file for each recording.

Nothing of the user's is replaced or changed: their file is copied, and our tiers join the copy.
"""

import functools
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path

from phoneloop.corpus import audio, forks, tier_names, versions
from phoneloop.corpus.elan import Elan
from phoneloop.corpus.intervals import Interval
from phoneloop.corpus.textgrid import TextGrid
from phoneloop.corpus.utterance import Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath, write_bytes

FORMATS: dict[str, type[TextGrid | Elan]] = {"textgrid": TextGrid, "eaf": Elan}
# By name: start, end and text. Times count from the start of the utterance.
Tiers = Mapping[str, Iterable[tuple[float, float, str]]]


class TierWriter:
    def __init__(
        self,
        command: str,
        layout: str,
        out: StrPath,
        utterances: Sequence[Utterance],
        given: Iterable[StrPath] = (),
    ) -> None:
        """`layout` is one of `FORMATS`, and `given` holds the paths that the utterances are from.

        In an untouched output, the tiers replace those of the same `command` and join the others.
        """
        self.command, self.kind, self.out = command, FORMATS[layout], Path(out).resolve()
        self.given = {Path(path).resolve() for path in given}
        self.names = recording_names(utterances)
        self.missing = Counter(utterance.source.path for utterance in utterances)
        self.waiting: dict[str, list[tuple[Utterance, Tiers]]] = defaultdict(list)
        self.written: set[Path] = set()
        self.owners: dict[Path, Path] = {}  # of the names that are in use beside the recordings
        self._series_in = functools.cache(lambda folder: versions.series(folder.glob("*.*")))

    def add(self, utterance: Utterance, tiers: Tiers | None) -> Path | None:
        """Take an utterance's tiers, or None if it failed. After a recording's last, write."""
        path = utterance.source.path
        if tiers is not None:
            self.waiting[path].append((utterance, tiers))
        self.missing[path] -= 1
        if self.missing[path] or path not in self.waiting:
            return None
        results = self.waiting.pop(path)
        return self._write(results[0][0], _in_recording(results))

    def _write(self, utterance: Utterance, tiers: dict[str, list[Interval]]) -> Path:
        source = utterance.source
        recording = _real(source.path)
        target, original = self._files(utterance, recording)
        document = self._open(original)
        groups = self._earlier_tiers(target, recording) | {self.command: tiers}
        ends = (own[-1].end for group in groups.values() for own in group.values() if own)
        seconds = 0 if original else audio.probe(source.path, command=source.command).seconds
        document.cover(max([seconds, *ends]))
        places = {}
        for command, group in groups.items():
            names = tier_names.apart(list(group), document.names, always=bool(original))
            for name, intervals in zip(names, group.values(), strict=True):
                document.add(name, intervals, recording)
            places[command] = names
        document.link(recording, (original or target).parent, target)
        if original:
            document.copy_of = forks.marks_digest(original)
        first = {command: document.names.index(names[0]) for command, names in places.items()}
        slices = {c: slice(first[c], first[c] + len(names)) for c, names in places.items()}
        seal = versions.Seal(slices, versions.fingerprint(original))
        write_bytes(target, versions.sealed(document.text(), seal, *document.COMMENT))
        self.written.add(target)
        return target

    def _files(self, utterance: Utterance, recording: Path) -> tuple[Path, Path | None]:
        """The file to write, and the user's file to copy."""
        suffix = self.kind.SUFFIX

        def series(folder: Path, stem: str) -> list[Path]:
            return self._series_in(folder).get((folder, stem, suffix.lower()), [])

        home, stem = recording.parent, recording.stem
        read = _real(utterance.annotation) if utterance.annotation else None
        if read and read.suffix.lower() == suffix.lower():
            home, stem = read.parent, versions.version(read)[0]
        found = series(home, stem)
        if home == self.out or (self.out in self.given and self.out in home.parents):
            folder, name = home, stem
            if self.owners.setdefault(home / stem, recording) != recording:  # a.wav and a.mp3
                name, found = recording.name, series(home, recording.name)
        else:
            folder, name = self.out, self.names[utterance.source.path].replace("/", "_")
            if name == _field(recording.stem):
                name = recording.stem
            self._refuse_strangers(series(folder, name), recording)
            found = found + series(folder, name)

        named = [file for file in found if file.resolve() in self.given]
        if not named:
            forks.refuse_fork(found)
        original = named[-1] if named else versions.users_own(found)
        taken = {versions.version(file)[1]: file for file in series(folder, name)}
        first = next((number + 1 for number, file in taken.items() if file == original), 0)
        paths = (taken.get(n, folder / versions.named(name, n, suffix)) for n in count(first))
        return next(filter(self._is_free, paths)), original

    def _is_free(self, path: Path) -> bool:
        if path in self.written or path.resolve() in self.given:
            return False
        return not path.exists() or bool(versions.read_seal(path))

    def _refuse_strangers(self, files: Iterable[Path], recording: Path) -> None:
        for file in files:
            linked = (file.parent / link.path for link in self._open(file).links)
            media = [path for path in linked if path.is_file()]
            if media and not any(map(recording.samefile, media)):
                raise PhoneloopError(
                    f"{recording}: {file} has its name, but belongs to {media[0].resolve()}; "
                    "give another --out"
                )

    def _earlier_tiers(self, path: Path, recording: Path) -> dict[str, dict[str, list[Interval]]]:
        if not path.exists() or not (seal := versions.read_seal(path)):
            return {}
        document = self._open(path)
        return {
            command: {name: document.intervals(name, recording) for name in document.names[own]}
            for command, own in seal.tiers.items()
        }

    def _open(self, path: Path | None) -> TextGrid | Elan:
        try:
            return self.kind(path)
        except ValueError as error:
            raise PhoneloopError(
                f"{path}: unreadable ({error}), so no tiers can be added to it; "
                "save it again from Praat or ELAN as UTF-8 text, or move it away"
            ) from error


def recording_names(utterances: Sequence[Utterance]) -> dict[str, str]:
    """For each path its file's stem, with as much more of the path as keeps the files apart."""
    by_stem = defaultdict(list)
    for path in sorted({utterance.source.path for utterance in utterances}):
        by_stem[_field(Path(path).stem)].append(path)
    names: dict[str, str] = {}
    for stem, paths in by_stem.items():
        root = os.path.commonpath(paths)
        inside = [_field(os.path.relpath(path, root)) for path in paths]
        choices = [stem], [os.path.splitext(name)[0] for name in inside], inside  # noqa: PTH122
        numbered = [f"{name}-{number}" for number, name in enumerate(inside, start=1)]
        apart = next((own for own in choices if len({*own}) == len(paths)), numbered)
        names |= dict(zip(paths, apart, strict=True))
    return names


def _field(text: str) -> str:
    return "".join("_" if letter.isspace() else letter for letter in text)


def _real(path: str) -> Path:
    """A recording that is a symbolic link keeps its own name and folder."""
    return Path(path).parent.resolve() / Path(path).name


def _in_recording(results: Sequence[tuple[Utterance, Tiers]]) -> dict[str, list[Interval]]:
    """Each channel has tiers of its own, and so have utterances that overlap earlier ones."""
    joined: dict[str, list[Interval]] = {}
    reached: dict[tuple[int | None, int], float] = defaultdict(float)
    for utterance, tiers in sorted(results, key=lambda result: result[0].source.start or 0):
        offset, channel = utterance.source.start or 0, utterance.source.channel
        shifted = {name: _shifted(own, offset, utterance.source.end) for name, own in tiers.items()}
        times = [time for own in shifted.values() for one in own for time in one[:2]]
        lane = next(n for n in count(1) if not times or reached[channel, n] <= min(times))
        reached[channel, lane] = max([reached[channel, lane], *times])
        for name, own in shifted.items():
            joined.setdefault(tier_names.qualified(name, channel, lane), []).extend(own)
    return joined


def _shifted(
    intervals: Iterable[tuple[float, float, str]], offset: float, limit: float | None
) -> list[Interval]:
    """In order, to a tenth of a millisecond, and cut so that none overlaps the one before."""
    kept: list[Interval] = []
    for start, end, text in sorted(intervals):
        start = max(round(start + offset, 4), kept[-1].end if kept else 0)
        end = round(min(end + offset, limit or end + offset), 4)
        if start < end:
            kept.append(Interval(start, end, text))
    return kept
