"""Results as the rows of a table, and as tiers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from phoneloop.corpus.manifest import WHOLE_PATH
from phoneloop.corpus.own_labels import GIVEN
from phoneloop.corpus.tier_names import PROBABILITY
from phoneloop.corpus.utterance import Utterance, channel_name
from phoneloop.model.tiers import Tiers
from phoneloop.model.timeline import Stretch
from phoneloop.pipeline.identify import Identification


@dataclass(frozen=True)
class Rows:
    names: Mapping[str, str]  # with any, each language's name follows its label
    has_channels: bool = False

    @property
    def answer_header(self) -> list[str]:
        language = ["language", "name"] if self.names else ["language"]
        return ["path", *language, "probability", "utterance"]

    @property
    def timeline_header(self) -> list[str]:
        channel = ["channel"] if self.has_channels else []
        return [*self.answer_header, "start", "end", *channel, GIVEN, WHOLE_PATH]

    def identification(self, utterance: Utterance, result: Identification) -> Iterator[list[str]]:
        scores = (f"{score:z.4f}" for score in result.scores.values())
        yield [*self._answer(utterance, result), *scores]

    def timeline(self, utterance: Utterance, stretches: Sequence[Stretch]) -> Iterator[list[str]]:
        """Times count from the start of the file."""
        source = utterance.source
        channel = "" if source.channel is None else channel_name(source.channel)
        for stretch in stretches:
            times = (f"{(source.start or 0) + time:.2f}" for time in stretch[:2])
            place = (*times, channel) if self.has_channels else times
            yield [*self._answer(utterance, stretch), *place, stretch.language, source.path]

    def _answer(self, utterance: Utterance, result: Identification | Stretch) -> list[str]:
        label = result.language
        language = [label, self.names.get(label, label)] if self.names else [label]
        return [utterance.given_path, *language, f"{result.probability:.4f}", utterance.id]


def timeline_tiers(stretches: Sequence[Stretch]) -> Tiers:
    """The second tier repeats each language, and so shows later what has been corrected."""
    return {
        "language": [(start, end, language) for start, end, language, _ in stretches],
        PROBABILITY: [(start, end, f"{name} {p:.2f}") for start, end, name, p in stretches],
    }
