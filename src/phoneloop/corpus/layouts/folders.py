"""A folder a language, with or without a folder a speaker, and with or without annotations."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from phoneloop.corpus.layouts import SPLITS, Entries, Options, absolute, annotations, is_audio, walk
from phoneloop.corpus.utterance import Source, Utterance

# Folders that group files, and name neither a language nor a speaker.
PLAIN = {"audio", "clips", "wav", "wavs", "mp3", "flac", "recordings", "data"}


def matches(path: Path) -> bool:
    return path.is_dir() or annotations.is_annotation(path)


def read(path: Path, options: Options) -> Entries:
    root, files = (path, list(walk(path))) if path.is_dir() else (path.parent, [path])
    recordings = [file for file in files if is_audio(file)]
    tops = {
        SPLITS.get(name.lower()) for f in recordings for name in _names(f.relative_to(root))[:1]
    }
    splits = {} if tops == {"dev", None} else SPLITS  # among languages, `val` is one of them

    def whole(file: Path) -> Utterance:
        relative = file.relative_to(root)
        folders = _names(relative)
        split = splits[folders.pop(0).lower()] if folders and folders[0].lower() in splits else ""
        language, speaker, *_ = *folders, "", ""
        return Utterance(
            str(relative).strip(),
            Source(absolute(file)),
            language=language,
            speaker=speaker,
            split=split,
            given_path=str(file),
            origin=str(file),
        )

    by_stem = defaultdict(list)
    for file in recordings if path.is_dir() else filter(is_audio, root.iterdir()):
        by_stem[file.stem].append(file)
    annotated = set()
    for file in filter(annotations.is_annotation, files):
        try:
            spans, linked = annotations.read(file)
            recording = annotations.find_recording(file, linked, by_stem, options)
            annotated |= {recording, *annotations.other_media(file, linked, by_stem)}
            # A recording outside the corpus takes its labels from where the annotation is.
            inside = [f for f in (recording, file) if _is_inside(f, root)]
            base = replace(
                whole(inside[0]), source=Source(absolute(recording)), given_path=str(recording)
            )
            yield from annotations.segments(file, spans, base)
        except ValueError as fault:
            yield f"{file}: {fault}"
    yield from (whole(file) for file in recordings if file not in annotated)


def _names(relative: Path) -> list[str]:
    return [name.strip() for name in relative.parts[:-1] if name.lower() not in PLAIN]


def _is_inside(file: Path, root: Path) -> bool:
    return file.is_relative_to(root) and ".." not in file.relative_to(root).parts
