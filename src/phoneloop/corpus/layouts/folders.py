"""A folder a language, with or without a folder a speaker, and with or without annotations."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from phoneloop.corpus.forks import refuse_fork
from phoneloop.corpus.layouts import (
    Entries,
    Options,
    absolute,
    annotations,
    hugging_face,
    tier_choice,
    walk,
)
from phoneloop.corpus.layouts.levels import read_levels
from phoneloop.corpus.layouts.media import is_audio
from phoneloop.corpus.layouts.spans import Span, is_annotation, read_spans
from phoneloop.corpus.utterance import Source, Utterance, derived_id
from phoneloop.corpus.versions import current, fingerprint, read_seal, series
from phoneloop.errors import PhoneloopError

# VoxLingua107 names no speakers. A clip's video stands in for one.
VOXLINGUA = re.compile(r"(.+)__[A-Z]__S\d+---[\d.]+-[\d.]+\.\w+")


def matches(path: Path) -> bool:
    return path.is_dir() or is_annotation(path)


def read(path: Path, options: Options) -> Entries:
    return _Folder(path, options).entries()


class _Folder:
    def __init__(self, path: Path, options: Options) -> None:
        self.root, files = (path, list(walk(path))) if path.is_dir() else (path.parent, [path])
        self.options = options
        self.recordings = list(filter(is_audio, files))
        self.path = path
        self.versions = {current(own): own for own in series(filter(is_annotation, files)).values()}
        self.seals = {file: read_seal(file) for file in self.versions}
        self.annotations = sorted(self.seals, key=lambda file: bool(self.seals[file]))  # ours last
        self.tables = list(filter(hugging_face.is_metadata, files))
        self.by_stem = defaultdict(list)
        for file in self.recordings if path.is_dir() else filter(is_audio, self.root.iterdir()):
            self.by_stem[file.stem].append(file)
        folders = dict.fromkeys(file.parent for file in self.recordings)
        # Where an annotation lies counts only if its recording is outside the corpus.
        self.places = read_levels(self.root, (f.parent for f in self.annotations + self.tables))
        self.places |= read_levels(self.root, folders)
        self.languages = {self.places[folder].language for folder in folders} - {""}

        self.listed: dict[str, list[Utterance]] = defaultdict(list)  # tables' rows, by path
        self.segmented: set[Path] = set()
        self.phones: dict[Path, str] = {}  # of whole recordings
        self.annotation_of: dict[Path, str] = {}  # of whole recordings
        self.tiers: dict[str, Span] = {}  # a span of each name
        self.faults: dict[str, None] = {}  # of folders, each said once

    def entries(self) -> Entries:
        for table in self.tables:
            for row in hugging_face.read(table, self.options):
                if isinstance(row, str):
                    yield row
                else:
                    self.listed[row.source.path].append(self.in_table(row, table))
        for file in self.annotations:
            try:
                yield from self.annotated(file)
            except (ValueError, PhoneloopError) as fault:
                if self.options.units != "recording" or file == self.path:
                    yield f"{file}: {fault}" if isinstance(fault, ValueError) else str(fault)
        yield from tier_choice.unmatched(self.path, self.options.tiers, self.tiers.values())
        for file in dict.fromkeys([*self.recordings, *self.annotation_of]):
            if file not in self.segmented:
                yield from (self.checked(utterance, file) for utterance in self.wholes(file))
        found = set(map(absolute, self.recordings)) if self.listed else set()
        for name, rows in self.listed.items():
            if name not in found:  # a missing file is reported when its audio is wanted
                yield from rows
        yield from self.faults

    def in_table(self, row: Utterance, table: Path) -> Utterance:
        """With the id and the split that it has in the whole corpus."""
        name = os.path.relpath(row.source.path, absolute(self.root))
        split = row.split or self.places[table.parent].split
        return replace(row, id=derived_id(name, row.source), split=split)

    def wholes(self, file: Path) -> list[Utterance]:
        """A recording as its folders label it, or else the rows that a table has for it."""
        whole = self.by_folders(file)
        rows = self.listed.get(whole.source.path)
        if not rows:
            annotation = self.annotation_of.get(file, "")
            return [replace(whole, phones=self.phones.get(file, ""), annotation=annotation)]
        return [
            replace(
                row,
                language=row.language or whole.language,
                speaker=row.speaker or whole.speaker,
                split=row.split or whole.split,
                given_path=whole.given_path,
            )
            for row in rows
        ]

    def by_folders(self, file: Path) -> Utterance:
        place, video = self.places[file.parent], VOXLINGUA.fullmatch(file.name)
        return Utterance(
            str(file.relative_to(self.root)).strip(),
            Source(absolute(file)),
            language=place.language,
            speaker=place.speaker or (video[1] if video else ""),
            split=place.split,
            given_path=str(file),
            origin=str(file),
        )

    def checked(self, utterance: Utterance, file: Path) -> Utterance:
        """Note what is unclear about the labels that it took from this file's folders."""
        place = self.places[file.parent]
        doubt = place.doubt if utterance.speaker == place.speaker else ""
        if self.options.need_labels and (fault := place.fault or doubt):
            self.faults[fault] = None
        return utterance

    def annotated(self, file: Path) -> Entries:
        if self.options.units != "recording":
            refuse_fork(self.versions[file])
        picks, seal = self.options.tiers, self.seals[file]
        spans, links = read_spans(file, self.languages)
        self.tiers |= {span.name: span for span in spans if span.name}
        chosen = tier_choice.choose(spans, picks, seal) if spans and spans[0].name else spans
        kept, phones = annotations.without_phones(chosen)
        spans = [] if self.options.units == "recording" else kept
        is_optional = bool(phones or seal) or file.suffix.lower() == ".txt"
        adds_nothing = self.options.units == "recording" or (not spans and is_optional)
        try:
            recording = annotations.find_recording(file, links, self.by_stem, self.options)
        except ValueError:
            if adds_nothing and file != self.path:
                return
            raise
        is_copy = seal and seal.original != fingerprint(None) and self.options.units == "speech"
        if seal and not is_copy and recording in self.segmented:
            return  # the same in the other format, or a guess beside the user's work
        # A recording outside the corpus takes its labels from where the annotation is.
        inside = recording if _is_inside(recording, self.root) else file
        if inside.parent not in self.places:
            self.places |= read_levels(self.root, [inside.parent])
        if adds_nothing and inside == recording:
            self.phones[recording] = phones or self.phones.get(recording, "")
            self.annotation_of.setdefault(recording, absolute(file))
            if self.options.units == "recording":
                linked = annotations.other_media(file, links, self.by_stem)
                self.segmented |= {*linked} - {recording}
            return
        if adds_nothing and recording in self.segmented:
            return
        self.segmented |= {recording, *annotations.other_media(file, links, self.by_stem)}
        whole = self.wholes(inside)[0]
        whole = replace(
            whole,
            source=Source(absolute(recording)),
            given_path=str(recording),
            annotation=absolute(file),
        )
        if adds_nothing:
            yield replace(whole, phones=phones)
            return
        spans = annotations.in_recording(spans, links, recording)
        is_session = self.places[inside.parent].is_session
        spelt = [span for span in chosen if span.tier == "phones" and "phones" in picks]
        spelt = sorted(annotations.in_recording(spelt, links, recording), key=lambda s: s.start)
        for entry in annotations.segments(file, spans, whole, is_session, self.options):
            if not isinstance(entry, str):
                entry = self.checked(annotations.with_phones(entry, spelt), inside)
            yield entry


def _is_inside(file: Path, root: Path) -> bool:
    return file.is_relative_to(root) and ".." not in file.relative_to(root).parts
