"""Results as the rows of a table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from phoneloop.corpus.utterance import Utterance
from phoneloop.model.timeline import Stretch
from phoneloop.pipeline.identify import Identification


@dataclass(frozen=True)
class Rows:
    names: Mapping[str, str]  # with any, each language's name follows its label

    @property
    def answer_header(self) -> list[str]:
        language = ["language", "name"] if self.names else ["language"]
        return ["path", *language, "probability", "utterance"]

    @property
    def timeline_header(self) -> list[str]:
        return [*self.answer_header, "start", "end"]

    def identification(self, utterance: Utterance, result: Identification) -> Iterator[list[str]]:
        scores = (f"{score:z.4f}" for score in result.scores.values())
        yield [*self._answer(utterance, result), *scores]

    def timeline(self, utterance: Utterance, stretches: Sequence[Stretch]) -> Iterator[list[str]]:
        """Times count from the start of the file."""
        for stretch in stretches:
            times = (f"{(utterance.source.start or 0) + time:.2f}" for time in stretch[:2])
            yield [*self._answer(utterance, stretch), *times]

    def _answer(self, utterance: Utterance, result: Identification | Stretch) -> list[str]:
        label = result.language
        language = [label, self.names.get(label, label)] if self.names else [label]
        return [utterance.given_path, *language, f"{result.probability:.4f}", utterance.id]
