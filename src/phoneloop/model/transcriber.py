"""Phone recognition with a model: choosing its system, and joining the segments' phones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from phoneloop.acoustic.folder import MOST_PHONES
from phoneloop.errors import PhoneloopError
from phoneloop.model.loading import with_transcriber
from phoneloop.phonetics.narrow import nearest_phones
from phoneloop.pipeline.identify import SegmentScore
from phoneloop.pipeline.network import Limited, NetworkScorer, cepstra_of
from phoneloop.pipeline.stage import Batch
from phoneloop.pipeline.transcribe import NonNativeTranscriber, Phone, Transcriber, timed
from phoneloop.pipeline.whole import Pipeline
from phoneloop.systems.definitions import MULTPR, NETWORK_PENALTY, PLAIN_PENALTY, SUPERVISED

BEST = "INTER+MLLR"


@dataclass(frozen=True)
class Transcript:
    phones: list[Phone]  # without silence
    posteriors: dict[str, float]  # empty if the model has no observer
    confidences: Sequence[float] = ()  # one for each phone, from a neural recognizer


class SegmentPhones(NamedTuple):
    phones: list[Phone]
    confidences: Sequence[float]
    observed: SegmentScore | None


class Transcription:
    """One system of a model. With no `non_native` part, that is its first recognizer or ours."""

    def __init__(self, pipeline: Pipeline, system: str = "", inventory: Sequence[str] = ()) -> None:
        if isinstance(inventory, str):
            inventory = re.findall(r"[^\s,;/]+", inventory)
        pipeline = with_transcriber(pipeline)
        if inventory:
            pipeline = replace(pipeline, transcriber=_limited(pipeline, inventory))
        assert pipeline.transcriber
        self.pipeline, self.transcriber = pipeline, pipeline.transcriber
        plain = NETWORK_PENALTY if self.is_neural else PLAIN_PENALTY
        tuned = pipeline.penalties.read_json() if pipeline.penalties else {MULTPR: plain}
        known = {name.lower(): name for name in tuned}
        if system and system.lower() not in known:
            raise PhoneloopError(f"This model has no system {system}. It has {', '.join(tuned)}.")
        self.system = known.get((system or BEST).lower(), MULTPR)
        self.penalty = tuned[self.system]

    @property
    def is_neural(self) -> bool:
        """And so gives confidences."""
        transcriber = self.transcriber
        return isinstance(transcriber, Transcriber) and bool(transcriber.find(NetworkScorer))

    def segment_phones(self, batch: Batch, language: str) -> Iterator[SegmentPhones]:
        transcriber, observer = self.transcriber, self.pipeline.identifier
        if self.system in SUPERVISED:
            assert isinstance(transcriber, NonNativeTranscriber)
            if language not in transcriber.languages:
                raise PhoneloopError(
                    f"{self.system} must be told the language, as one of "
                    f"{', '.join(transcriber.languages)}."
                )
        for i, searches in enumerate(batch[transcriber]):
            (best,) = searches(self.system, language).decode([self.penalty])
            cepstra = None
            if isinstance(transcriber, Transcriber):
                cepstra = cepstra_of(transcriber.scorer, batch)[i]
            observed = batch[observer][i] if observer else None
            yield SegmentPhones(timed(batch.segments[i], best, cepstra), best.confidences, observed)

    def join(self, segments: Sequence[SegmentPhones]) -> Transcript:
        observer, observed = self.pipeline.identifier, [s.observed for s in segments if s.observed]
        return Transcript(
            [phone for segment in segments for phone in segment.phones],
            observer.posteriors(observed) if observer else {},
            [confidence for segment in segments for confidence in segment.confidences],
        )


def _limited(pipeline: Pipeline, inventory: Sequence[str]) -> Transcriber:
    scorer = pipeline.transcriber.scorer if isinstance(pipeline.transcriber, Transcriber) else None
    if not isinstance(scorer, NetworkScorer):
        raise PhoneloopError("An inventory needs a neural recognizer, such as universal.")
    if len({*inventory}) > MOST_PHONES:
        raise PhoneloopError(f"The inventory has too many phones. The limit is {MOST_PHONES}.")
    parts = {phone: len(nearest_phones(phone, scorer.loop.phones)) for phone in inventory}
    if strangers := [phone for phone, count in parts.items() if not 1 <= count <= 3]:
        raise PhoneloopError(
            f"The inventory's {strangers[0]!r} is no phone that {scorer.name} can write. Give "
            "phones in IPA, with spaces between and no tones or clicks, or a list's path."
        )
    return Transcriber(Limited(scorer, tuple(inventory)))
