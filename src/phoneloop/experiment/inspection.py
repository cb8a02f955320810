"""Checking a run's audio, with a memory of the files that have not changed since the last run."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from phoneloop.corpus.audio import Header, probe
from phoneloop.corpus.check import Decode, Findings, check_corpora, find_leaks
from phoneloop.corpus.leaks import Sides, find_copies
from phoneloop.corpus.read import duplicate_ids, refuse, scan_corpus
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import AudioError
from phoneloop.files import digest, read_json, write_json

SAMPLE = 200  # files that a dry run opens
MANY = 5000  # unknown files, above which a dry run opens only a sample


class Inspector(Findings):
    """Gathers the findings on all of a run's corpora."""

    def __init__(
        self, memory: Path | None = None, estimate: bool = False, deep: Decode | None = None
    ) -> None:
        super().__init__()
        self._memory, self._estimate, self._deep = memory, estimate, deep
        self._remembered = read_json(memory) if memory and memory.exists() else {}
        self._states: dict[str, list[int]] = {}
        self._headers: dict[str, Header] = {}
        self._digests: dict[str, str] = {}

    def read(self, path: str, allow_commands: bool) -> list[Utterance]:
        utterances, faults = scan_corpus(path, allow_commands)
        self.errors += faults + duplicate_ids(utterances)
        if not utterances:
            self.refuse_errors()
        return utterances

    def key(self, source: Source) -> str:
        """Changes when the file does, even if it is replaced by an older one of the same size."""
        return digest(source, self._state(source.path))

    def check(
        self,
        training: Sequence[Utterance],
        tests: Mapping[str, Sequence[Utterance]],
        need: tuple[str, ...] = (),
        open_set: bool = False,
    ) -> None:
        sources = {utterance.source for utterance in chain(training, *tests.values())}
        unknown = sorted({s.path for s in sources if self._state(s.path)} - self._headers.keys())
        if self._estimate and len(unknown) > MANY:
            self._guess_lengths(sources, unknown)
            return
        found = check_corpora(
            training,
            tests,
            need=need,
            open_set=open_set,
            deep=self._deep,
            headers=self._headers,
            digests=self._digests,
        )
        self.add(found)

    def leaks(self, sides: Sides) -> Findings:
        """What is on more than one of these sides, which have been checked. It is not kept."""
        paths = {u.source.path for u in chain(*sides.values())} & self._headers.keys()
        return find_leaks(sides, self, find_copies(paths, self._digests))

    def divided(self, wholes: Sequence[Utterance], parts: list[Utterance]) -> list[Utterance]:
        """Learn the lengths of `parts`, some of which are cut from the `wholes`."""
        if len(parts) > len(wholes):
            self.check(parts, {})
        return parts

    def refuse_errors(self) -> None:
        if self.errors:
            refuse([*dict.fromkeys([*self.errors, *self.unusable.values()])])

    def save(self) -> None:
        if self._memory:
            known = {
                path: [state, self._headers.get(path), self._digests.get(path)]
                for path, state in self._states.items()
            }
            write_json(self._memory, known, indent=None)

    def _state(self, path: str) -> list[int]:
        if path not in self._states:
            self._states[path] = []
            with suppress(OSError, ValueError):
                status = os.stat(path)  # noqa: PTH116
                self._states[path] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            state, header, content = self._remembered.get(path, (None, None, None))
            if state == self._states[path] and header:
                self._headers[path] = Header(*header)
                self._digests |= {path: content} if content else {}
        return self._states[path]

    def _guess_lengths(self, sources: set[Source], unknown: Sequence[str]) -> None:
        """From the files' sizes."""
        seconds, size = 0.0, 1
        for path in unknown[:: len(unknown) // SAMPLE]:
            with suppress(AudioError):
                seconds += probe(path).seconds
                size += self._states[path][0]
        for source in sources:
            whole = sum(self._states[source.path][:1]) * seconds / size
            self.seconds[source] = max(0, (source.end or whole) - (source.start or 0))
