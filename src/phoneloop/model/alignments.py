"""Alignments as a table, CTM or tiers. Printed times count from the start of the file."""

from collections.abc import Iterator

from phoneloop.corpus.utterance import Utterance
from phoneloop.model.aligner import Alignment
from phoneloop.model.tiers import Tiers
from phoneloop.model.transcripts import ctm_line

COLUMNS = ("utterance", "start", "end", "phone", "word", "path", "doubtful")
UNPRONOUNCED = "<unk>"  # the phone of a word with no pronunciation


def table_rows(utterance: Utterance, alignment: Alignment) -> Iterator[list[str]]:
    rest = utterance.given_path, "yes" if alignment.is_doubtful else "no"
    for *span, symbol, word in alignment.phones:
        times = (f"{(utterance.source.start or 0) + time:.3f}" for time in span)
        yield [utterance.id, *times, symbol or UNPRONOUNCED, word, *rest]


def ctm(name: str, utterance: Utterance, alignment: Alignment) -> str:
    lines = (
        ctm_line(name, utterance, start, end, symbol or UNPRONOUNCED, decimals=3)
        for start, end, symbol, _ in alignment.phones
    )
    return "".join(lines)


def tiers(alignment: Alignment) -> Tiers:
    phones = [(start, end, symbol or UNPRONOUNCED) for start, end, symbol, _ in alignment.phones]
    found: Tiers = {"words": alignment.words, "phones": phones}
    if alignment.is_doubtful:
        return {**found, "doubtful": [(phones[0][0], phones[-1][1], "the text may not fit")]}
    return found
