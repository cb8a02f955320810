"""What `phoneloop.load` returns."""

import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import AudioError, PhoneloopError
from phoneloop.features.weights import weights_of
from phoneloop.files import StrPath
from phoneloop.model.folder import read_model
from phoneloop.model.identifier import Identification, Identifier
from phoneloop.model.parallel import in_processes
from phoneloop.model.speech import Audio, Speech
from phoneloop.model.timeline import WINDOW_SECONDS, Stretch, stretches
from phoneloop.speech import Detection

if TYPE_CHECKING:
    from phoneloop.model.transcriber import Transcriber, Transcript

Result = TypeVar("Result")


class Model:
    """`audio` is a path, a `Source` (a stretch or a channel of a file), or samples with their rate.

    Unusable audio raises `AudioError`, and `NoSpeechError` if nobody speaks in it. The methods for
    many utterances yield the error instead.
    """

    def __init__(self, path: StrPath, encoder: StrPath | None = None) -> None:
        """`encoder` says where the model's encoder is now, if not where it was in training."""
        self.folder, self.description = read_model(Path(path))
        self.speech_detection: Detection = self.description.get("speech_detection", "neural")
        self._weights = ""
        if about := self.description.get("encoder"):
            self._weights = weights_of(about, str(encoder or "")).folder
        elif encoder:
            raise PhoneloopError(f"{path} was trained with no encoder. Leave the encoder out.")
        self._blas = ThreadpoolController()

    @property
    def languages(self) -> list[str]:
        return self.identifier.languages

    def identify(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        languages: Collection[str] = (),
        open_set: bool = False,
        cores: int = 1,
    ) -> Identification:
        """`languages` limits the candidates. With `open_set`, the answer may be "unknown"."""
        priors = self.identifier.priors(languages, open_set)
        with self._blas.limit(limits=1):
            if self.identifier.decoding.adaptation.per == "utterance":
                return self.identifier.decide(
                    self.identifier.hear(self._speech(audio, rate), cores), priors
                )
            (heard,) = self.identifier.hear_speaker([self._speech(audio, rate)])
            if isinstance(heard, AudioError):
                raise heard
            return self.identifier.decide(heard, priors)

    def timeline(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        languages: Collection[str] = (),
        open_set: bool = False,
        cores: int = 1,
    ) -> list[Stretch]:
        """The stretches of one language in a recording in which the language changes."""
        priors = self.identifier.priors(languages, open_set)
        with self._blas.limit(limits=1):
            heard = self.identifier.hear(self._speech(audio, rate), cores, WINDOW_SECONDS)
            return list(stretches(self.identifier, heard, priors))

    def transcribe(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        system: str = "",
        language: str = "",
        cores: int = 1,
    ) -> "Transcript":
        """Phones with their times. `language` is for the systems that are told the language."""
        with self._blas.limit(limits=1):
            return self.transcriber.transcribe(self._speech(audio, rate), system, language, cores)

    def identify_all(
        self,
        utterances: Sequence[Utterance],
        *,
        languages: Collection[str] = (),
        open_set: bool = False,
        cores: int = 1,
    ) -> Iterator[Identification | AudioError]:
        """In the order of the utterances, which `phoneloop.find_audio` lists."""
        priors = self.identifier.priors(languages, open_set)
        if self.identifier.decoding.adaptation.per == "speaker":
            return self._by_speaker(utterances, priors, cores)
        one = functools.partial(self.identify, languages=languages, open_set=open_set)
        return each(lambda u, threads: one(u.source, cores=threads), utterances, cores)

    def _by_speaker(
        self, utterances: Sequence[Utterance], priors: np.ndarray, cores: int
    ) -> Iterator[Identification | AudioError]:
        spoken = defaultdict(set)
        for utterance in utterances:
            spoken[utterance.named_speaker()].add(utterance.source)

        def identify(sources: list[Source], _: int) -> dict[Source, Identification | AudioError]:
            with self._blas.limit(limits=1):
                heard = self.identifier.hear_speaker([self._speech(source) for source in sources])
                return {
                    source: h if isinstance(h, AudioError) else self.identifier.decide(h, priors)
                    for source, h in zip(sources, heard, strict=True)
                }

        groups = [sorted(sources, key=repr) for sources in spoken.values()]
        results: dict[str, Any] = dict(zip(spoken, each(identify, groups, cores), strict=True))
        return (results[utterance.speaker][utterance.source] for utterance in utterances)

    @functools.cached_property
    def identifier(self) -> Identifier:
        if "languages" not in self.description:
            raise PhoneloopError(
                f"{self.folder} holds only phone recognizers, so it can transcribe but not "
                "identify. `phoneloop train` makes a model that can."
            )
        return Identifier(self.folder, self.description)

    @functools.cached_property
    def transcriber(self) -> "Transcriber":
        from phoneloop.model.transcriber import Transcriber

        observer = self.identifier if "languages" in self.description else None
        return Transcriber(self.folder, self.description, observer)

    def _speech(self, given: Audio, rate: int | None = None) -> Speech:
        return Speech(given, rate, self._weights, self.speech_detection)


def each(
    function: Callable[[Any, int], Result], tasks: Sequence[Any], cores: int
) -> Iterator[Result | AudioError]:
    """`function(task, threads)` for each task: a few tasks get threads, and many get processes."""

    def attempt(task: Any, threads: int = 1) -> Result | AudioError:
        try:
            return function(task, threads)
        except AudioError as error:
            return error

    if cores == 1 or len(tasks) < 2 * cores:
        return (attempt(task, cores) for task in tasks)
    return in_processes(attempt, tasks, cores)
