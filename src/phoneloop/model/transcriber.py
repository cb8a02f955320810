"""Phone recognition with a model: choosing its system, and joining the segments' phones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from phoneloop.errors import PhoneloopError
from phoneloop.model.loading import FALLBACK_RECOGNIZER, shipped_transcriber
from phoneloop.pipeline.identify import SegmentScore
from phoneloop.pipeline.speech import Speech
from phoneloop.pipeline.stage import Batch
from phoneloop.pipeline.transcribe import NonNativeTranscriber, Phone, timed
from phoneloop.pipeline.whole import Pipeline
from phoneloop.systems.definitions import MULTPR, SUPERVISED

BEST = "INTER+MLLR"
PLAIN_PENALTY = -0.5  # for a recognizer with no tuned one


@dataclass(frozen=True)
class Transcript:
    phones: list[Phone]  # without silence
    posteriors: dict[str, float]  # empty if the model has no observer


class SegmentPhones(NamedTuple):
    phones: list[Phone]
    observed: SegmentScore | None


class Transcription:
    """One system of a model. With no `non_native` part, that is its first recognizer or ours."""

    def __init__(self, pipeline: Pipeline, system: str = "") -> None:
        self.transcriber = pipeline.transcriber or shipped_transcriber(
            FALLBACK_RECOGNIZER, pipeline.find(Speech)[0]
        )
        self.pipeline = replace(pipeline, transcriber=self.transcriber)
        tuned = pipeline.penalties.read_json() if pipeline.penalties else {MULTPR: PLAIN_PENALTY}
        known = {name.lower(): name for name in tuned}
        if system and system.lower() not in known:
            raise PhoneloopError(f"This model has no system {system}. It has {', '.join(tuned)}.")
        self.system = known.get((system or BEST).lower(), MULTPR)
        self.penalty = tuned[self.system]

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
            observed = batch[observer][i] if observer else None
            yield SegmentPhones(timed(batch.segments[i], best), observed)

    def join(self, segments: Sequence[SegmentPhones]) -> Transcript:
        phones, observer = [p for own, _ in segments for p in own], self.pipeline.identifier
        observed = [score for _, score in segments if score]
        return Transcript(phones, observer.posteriors(observed) if observer else {})
