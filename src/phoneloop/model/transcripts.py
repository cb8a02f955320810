"""Transcripts as a table, CTM or tiers. Printed times count from the start of the file."""

import re
from collections.abc import Iterator
from dataclasses import replace

from phoneloop.corpus.utterance import Utterance, channel_name
from phoneloop.model.tiers import Tiers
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


def ctm(name: str, utterance: Utterance, transcript: Transcript) -> str:
    """Recording, channel, start, duration and PHONE@LANGUAGE, none with a space in it."""
    channel = channel_name(utterance.source.channel or 0)
    lines = (
        [name, channel, f"{start:.2f}", f"{end - start:.2f}", f"{symbol}@{language}"]
        for start, end, symbol, language in _in_file(utterance, transcript)
    )
    return "".join(" ".join(map(_field, line)) + "\n" for line in lines)


def tiers(transcript: Transcript) -> Tiers:
    """The phones, and their languages."""
    return {
        "phones": [(phone.start, phone.end, phone.symbol) for phone in transcript.phones],
        "language": [(phone.start, phone.end, phone.language) for phone in transcript.phones],
    }


def _field(text: str) -> str:
    return re.sub(r"\s", "_", text)


def _in_file(utterance: Utterance, transcript: Transcript) -> list[Phone]:
    offset = utterance.source.start or 0
    return [
        phone._replace(start=round(phone.start + offset, 4), end=round(phone.end + offset, 4))
        for phone in transcript.phones
    ]
