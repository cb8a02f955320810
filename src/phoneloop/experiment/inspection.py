"""Checking a run's audio, with a memory of the files that have not changed since the last run."""

import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from phoneloop.corpus.audio import Header, probe
from phoneloop.corpus.check import Decode, Findings, check_corpora, find_leaks
from phoneloop.corpus.copies import find_copies
from phoneloop.corpus.leaks import Sides
from phoneloop.corpus.memory import Memory
from phoneloop.corpus.read import duplicate_ids, refuse, scan_corpus
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import AudioError
from phoneloop.files import digest, file_digest, read_json, write_json

FORMAT = 1  # of the memory; raise it when headers, fingerprints or verdicts would change
SAMPLE = 200  # files that a dry run opens
MANY = 5000  # unknown files, above which a dry run opens only a sample


class Inspector(Findings):
    """Gathers the findings on all of a run's corpora."""

    def __init__(
        self, memory: Path | None = None, estimate: bool = False, deep: Decode | None = None
    ) -> None:
        super().__init__()
        self._file, self._estimate, self._deep = memory, estimate, deep
        self._remembered, fingerprints, verdicts = _recall(memory)
        self._memory = Memory(self.key, fingerprints=fingerprints, verdicts=verdicts)
        self._states: dict[str, list[int]] = {}
        self._keys: dict[Source, str] = {}
        self._unread: set[str] = set()  # the files that a dry run passes over

    def read(self, path: str, allow_commands: bool, **options: Any) -> list[Utterance]:
        utterances, faults = scan_corpus(path, allow_commands, **options)
        self.errors += faults + duplicate_ids(utterances)
        if not utterances:
            self.refuse_errors()
        return utterances

    def key(self, source: Source) -> str:
        """Names a source by its file's content, wherever that is."""
        if source not in self._keys:
            content = self.sha256(source.path)
            if content and not source.command:
                self._keys[source] = digest(content, source.start, source.end, source.channel)
            else:  # what a command reads depends on where it is
                self._keys[source] = digest(source, content or self._state(source.path))
        return self._keys[source]

    def sha256(self, path: str) -> str:
        """Read again only when the file's size or times change. Empty if it is not read."""
        digests = self._memory.digests
        if self._state(path) and path not in digests and path not in self._unread:
            with suppress(OSError):
                digests[path] = file_digest(path)
        return digests.get(path, "")

    def check(
        self,
        training: Sequence[Utterance],
        tests: Mapping[str, Sequence[Utterance]],
        need: tuple[str, ...] = (),
        open_set: bool = False,
        candidates: Sequence[str] = (),
    ) -> None:
        sources = {utterance.source for utterance in chain(training, *tests.values())}
        unknown = sorted(
            {s.path for s in sources if self._state(s.path)} - self._memory.digests.keys()
        )
        if self._estimate and (len(unknown) > MANY or not self._unread.isdisjoint(unknown)):
            self._unread.update(unknown)
            self._guess_lengths(sources, unknown)
            return
        found = check_corpora(
            training,
            tests,
            need=need,
            open_set=open_set,
            candidates=candidates,
            deep=self._deep,
            memory=self._memory,
        )
        self.add(found)

    def leaks(self, sides: Sides) -> Findings:
        """What is on more than one of these sides, which have been checked. It is not kept."""
        sources = {u.source for u in chain(*sides.values())} & self.seconds.keys()
        probed = self._memory.headers
        seconds = {s: self.seconds[s] for s in sources if (s.command or s.path) in probed}
        return find_leaks(sides, seconds, find_copies(seconds, self._memory), self._memory)

    def divided(self, wholes: Sequence[Utterance], parts: list[Utterance]) -> list[Utterance]:
        """Learn the lengths of `parts`, some of which are cut from the `wholes`."""
        if len(parts) > len(wholes):
            self.check(parts, {})
        return parts

    def refuse_errors(self) -> None:
        if self.errors:
            refuse([*dict.fromkeys([*self.errors, *self.unusable.values()])])

    def save(self) -> None:
        """Keep what was learnt of this run's audio, and nothing else."""
        if not self._file:
            return
        memory, used = self._memory, set(self._keys.values())
        # A command may read other files next time.
        used -= {key for source, key in self._keys.items() if source.command}
        files = {
            path: [self._states[path], sha256, memory.headers.get(path)]
            for path, sha256 in memory.digests.items()
        }
        fingerprints = {key: bits for key, bits in memory.fingerprints.items() if key in used}
        verdicts = {pair: same for pair, same in memory.verdicts.items() if used >= {*pair.split()}}
        content = files, fingerprints, verdicts
        known = {"format": FORMAT, "digest": digest(content), "content": content}
        write_json(self._file, known, indent=None)

    def _state(self, path: str) -> list[int]:
        """Empty unless it is a file. Its change time shows even an older file put in its place."""
        if path not in self._states:
            self._states[path] = []
            with suppress(OSError, ValueError):
                status = os.stat(path)  # noqa: PTH116
                if stat.S_ISREG(status.st_mode):
                    self._states[path] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            state, content, header = self._remembered.get(path, (None, "", None))
            if state == self._states[path]:
                self._memory.digests[path] = content
                if header:
                    self._memory.headers[path] = header
        return self._states[path]

    def _guess_lengths(self, sources: set[Source], unknown: Sequence[str]) -> None:
        """From the files' sizes."""
        seconds, size = 0.0, 1
        for path in unknown[:: max(len(unknown) // SAMPLE, 1)]:
            with suppress(AudioError):
                seconds += probe(path).seconds
                size += self._states[path][0]
        for source in sources:
            whole = sum(self._states[source.path][:1]) * seconds / size
            self.seconds[source] = max(0, (source.end or whole) - (source.start or 0))


def _recall(file: Path | None) -> tuple[dict[str, Any], dict[str, str], dict[str, bool]]:
    """Files, fingerprints and verdicts. A memory that is missing, old or damaged holds none."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        known = read_json(file) if file else {}
        if known["format"] == FORMAT and known["digest"] == digest(known["content"]):
            files, fingerprints, verdicts = known["content"]
            for entry in files.values():
                entry[2] = entry[2] and Header(*entry[2])
            return files, fingerprints, verdicts
    return {}, {}, {}
