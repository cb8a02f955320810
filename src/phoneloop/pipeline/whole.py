"""A whole pipeline, which is what a model holds, and running it in memory."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from phoneloop.corpus.recording import Recording
from phoneloop.errors import AudioError
from phoneloop.parallel import in_threads
from phoneloop.pipeline.graph import Learnt, Node
from phoneloop.pipeline.identify import Identifier
from phoneloop.pipeline.speech import Waveform
from phoneloop.pipeline.stage import Batch, Segment, Stage

Value = TypeVar("Value")
OnBatch = Callable[[Batch], Iterable[Value]]  # gives a value for each segment


@dataclass(frozen=True)
class Pipeline(Node):
    identifier: Identifier | None
    transcriber: Stage | None  # None with no recognizer
    penalties: Learnt | None = None  # each transcription system's insertion penalty
    recognizers: tuple[Learnt, ...] = ()  # all that the run trained or used
    names: tuple[tuple[str, str], ...] = ()  # of the languages, by their labels
    outside: tuple[str, ...] = ()  # systems from a lab's files, which leave it with no identifier

    @property
    def per_speaker(self) -> bool:
        return bool(self.identifier and self.identifier.per_speaker)


def apply_to_utterance(
    stage: Node,
    function: OnBatch[Value],
    recording: Recording,
    threads: int = 1,
    transcribed: bool = False,
) -> list[Value] | AudioError:
    """What `function` makes of each segment. It may ask a batch for `stage` or any before it."""

    def alone(segment: Segment) -> Value:
        (value,) = function(Batch([[segment]]))
        return value

    try:
        return list(in_threads(alone, zip(segments_of(stage, recording, transcribed)), threads))
    except AudioError as error:
        return error


def apply_to_speaker(
    stage: Node, function: OnBatch[Value], recordings: Sequence[Recording]
) -> list[list[Value] | AudioError]:
    """The same for utterances whose segments all share their transforms."""
    found: list[list[Segment] | AudioError] = []
    for recording in recordings:
        try:
            found.append(list(segments_of(stage, recording)))
        except AudioError as error:
            found.append(error)
    spoken = [segment for own in found if isinstance(own, list) for segment in own]
    values = iter(function(Batch([spoken])) if spoken else ())
    return [own if isinstance(own, AudioError) else [next(values) for _ in own] for own in found]


def segments_of(stage: Node, recording: Recording, transcribed: bool = False) -> Iterator[Segment]:
    """One pass finds the speech. Then the samples stream, at each rate that the stage needs."""
    waveforms = _waveforms(stage)
    speech = waveforms[0].speech
    found = speech.detect(recording.blocks(speech.rate), recording.name, transcribed)
    for clips in zip(*(waveform.clips(recording, found) for waveform in waveforms), strict=True):
        yield Segment(clips[0].frames, dict(zip(waveforms, clips, strict=True)))


@functools.lru_cache(maxsize=16)
def _waveforms(stage: Node) -> list[Waveform]:
    return list(dict.fromkeys(stage.find(Waveform)))
