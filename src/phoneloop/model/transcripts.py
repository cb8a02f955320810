"""Transcripts as a table, CTM or Praat TextGrids. Times count from the start of the file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from phoneloop.corpus import audio
from phoneloop.corpus.utterance import Utterance, channel_name
from phoneloop.files import atomic
from phoneloop.model.transcriber import Transcript
from phoneloop.phonetics.ipa import to_xsampa
from phoneloop.pipeline.transcribe import Phone

COLUMNS = ("path", "start", "end", "phone", "language", "utterance")


def in_xsampa(transcript: Transcript) -> Transcript:
    phones = [phone._replace(symbol=to_xsampa(phone.symbol)) for phone in transcript.phones]
    return replace(transcript, phones=phones)


def table_rows(utterance: Utterance, transcript: Transcript) -> Iterator[list[str]]:
    posteriors = [f"{posterior:.4f}" for posterior in transcript.posteriors.values()]
    for start, end, symbol, language in _in_file(utterance, transcript):
        times = f"{start:.2f}", f"{end:.2f}"
        yield [utterance.given_path, *times, symbol, language, utterance.id, *posteriors]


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


def ctm(name: str, utterance: Utterance, transcript: Transcript) -> str:
    """Recording, channel, start, duration and PHONE@LANGUAGE, none with a space in it."""
    channel = channel_name(utterance.source.channel or 0)
    lines = (
        [name, channel, f"{start:.2f}", f"{end - start:.2f}", f"{symbol}@{language}"]
        for start, end, symbol, language in _in_file(utterance, transcript)
    )
    return "".join(" ".join(map(_field, line)) + "\n" for line in lines)


def write_textgrid(path: Path, utterance: Utterance, transcript: Transcript) -> None:
    """With a tier of phones and a tier of their languages."""
    from praatio.textgrid import IntervalTier, Textgrid

    phones, source = _in_file(utterance, transcript), utterance.source
    end = max([audio.probe(source.path, command=source.command).seconds, *(p.end for p in phones)])
    grid = Textgrid(0, end)
    for tier, field in (("phones", "symbol"), ("language", "language")):
        intervals = [(phone.start, phone.end, getattr(phone, field)) for phone in phones]
        grid.addTier(IntervalTier(tier, intervals, 0, end))
    with atomic(path) as partial:
        grid.save(str(partial), "long_textgrid", includeBlankSpaces=True)


def _field(text: str) -> str:
    return re.sub(r"\s", "_", text)


def _in_file(utterance: Utterance, transcript: Transcript) -> list[Phone]:
    offset = utterance.source.start or 0
    return [
        phone._replace(start=round(phone.start + offset, 4), end=round(phone.end + offset, 4))
        for phone in transcript.phones
    ]
