"""Results as the rows of a table."""

from collections.abc import Iterator, Sequence

from phoneloop.corpus.utterance import Utterance
from phoneloop.model.timeline import Stretch
from phoneloop.pipeline.identify import Identification

ANSWER = ("path", "language", "probability", "utterance")
TIMELINE = (*ANSWER, "start", "end")
Rows = Iterator[list[str]]


def identification(utterance: Utterance, result: Identification) -> Rows:
    yield [*_answer(utterance, result), *(f"{score:z.4f}" for score in result.scores.values())]


def timeline(utterance: Utterance, stretches: Sequence[Stretch]) -> Rows:
    """Times count from the start of the file."""
    for stretch in stretches:
        times = (f"{(utterance.source.start or 0) + time:.2f}" for time in stretch[:2])
        yield [*_answer(utterance, stretch), *times]


def _answer(utterance: Utterance, result: Identification | Stretch) -> list[str]:
    return [utterance.given_path, result.language, f"{result.probability:.4f}", utterance.id]
