"""Transcripts as a table, CTM or tiers. Printed times count from the start of the file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from phoneloop.corpus.utterance import Utterance, channel_name
from phoneloop.model.tiers import Tiers
from phoneloop.model.transcriber import Transcript
from phoneloop.phonetics.ipa import to_xsampa

COLUMNS = ("path", "start", "end", "phone", "language", "utterance")


def in_xsampa(transcript: Transcript) -> Transcript:
    phones = [phone._replace(symbol=to_xsampa(phone.symbol)) for phone in transcript.phones]
    return replace(transcript, phones=phones)


def table_rows(utterance: Utterance, transcript: Transcript) -> Iterator[list[str]]:
    posteriors = [f"{posterior:.4f}" for posterior in transcript.posteriors.values()]
    for i, (*span, symbol, language) in enumerate(transcript.phones):
        times = (f"{_in_file(utterance, time):.2f}" for time in span)
        confidence = (f"{own:.3f}" for own in transcript.confidences[i : i + 1])
        named = symbol, language, utterance.id
        yield [utterance.given_path, *times, *named, *posteriors, *confidence]


def ctm(name: str, utterance: Utterance, transcript: Transcript) -> str:
    """With PHONE@LANGUAGE, and then any confidence."""
    lines = (
        ctm_line(
            name, utterance, start, end, f"{symbol}@{language}", transcript.confidences[i : i + 1]
        )
        for i, (start, end, symbol, language) in enumerate(transcript.phones)
    )
    return "".join(lines)


def ctm_line(
    name: str,
    utterance: Utterance,
    start: float,
    end: float,
    label: str,
    confidence: Sequence[float] = (),
    decimals: int = 2,
) -> str:
    """Recording, channel, start, duration and label, none with a space in it."""
    start, end = (round(_in_file(utterance, time), decimals) for time in (start, end))
    times = (f"{time:.{decimals}f}" for time in (start, end - start))
    fields = name, channel_name(utterance.source.channel or 0), *times, label
    return " ".join([*map(_field, fields), *(f"{own:.3f}" for own in confidence)]) + "\n"


def tiers(transcript: Transcript) -> Tiers:
    """The phones, and their languages unless a network for all languages wrote them."""
    found = {"phones": [(phone.start, phone.end, phone.symbol) for phone in transcript.phones]}
    if transcript.phones and not transcript.confidences:
        found["language"] = [(p.start, p.end, p.language) for p in transcript.phones]
    return found


def _field(text: str) -> str:
    return re.sub(r"\s", "_", text)


def _in_file(utterance: Utterance, time: float) -> float:
    return round(time + (utterance.source.start or 0), 4)
