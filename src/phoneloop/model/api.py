"""What `phoneloop.load` returns."""

import functools
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from threadpoolctl import ThreadpoolController

from phoneloop.corpus.read import find_audio, find_transcribed
from phoneloop.corpus.recording import Audio, Recording
from phoneloop.corpus.speakers import speaker_of
from phoneloop.corpus.utterance import Source, Utterance
from phoneloop.errors import AudioError, PhoneloopError
from phoneloop.files import StrPath
from phoneloop.model.loading import load_pipeline
from phoneloop.model.timeline import SHORTEST_TURN, Chunks, Stretch, Timeline
from phoneloop.parallel import in_processes
from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.graph import Node
from phoneloop.pipeline.identify import Identification, Identifier
from phoneloop.pipeline.speech import Speech
from phoneloop.pipeline.whole import OnBatch, apply_to_speaker, apply_to_utterance

if TYPE_CHECKING:
    from phoneloop.model.aligner import Alignment
    from phoneloop.model.transcriber import Transcript

Result = TypeVar("Result")
Many = StrPath | Iterable[Utterance | Source | StrPath]


class Task(NamedTuple):
    """What to make of an utterance."""

    stage: Node  # the last that it needs
    on_batch: OnBatch[Any]
    join: Callable[[list[Any]], Any]  # takes the segments' values
    per_speaker: bool = False
    transcribed: bool = False  # and so used whole, if no speech is found in it


class Model:
    """`audio` is a path, a `Source` (a stretch or a channel of a file), or samples with their rate.

    Unusable audio raises `AudioError`, and `NoSpeechError` if nobody speaks in it. The methods for
    many utterances yield the error instead.
    """

    def __init__(self, path: StrPath, encoder: StrPath | None = None, device: str = "cpu") -> None:
        """`encoder` says where the model's encoder is now, if not where it was in training."""
        self._encoder, self._device = os.fspath(encoder or ""), device
        self.folder, self.pipeline = load_pipeline(Path(path), self._encoder, device)
        self._blas = ThreadpoolController()

    def __repr__(self) -> str:
        languages = self.pipeline.identifier.languages if self.pipeline.identifier else []
        shown = ", ".join(languages if len(languages) <= 8 else [*languages[:8], "..."])
        knows = f"{len(languages)} languages ({shown})" if languages else "phones only"
        return f"<phoneloop model {str(self.folder)!r}: {knows}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the folder, once."""
        return _reopen, (self.folder, self._encoder, self._device, repr(self.pipeline))

    @property
    def languages(self) -> list[str]:
        return self.identifier.languages

    @property
    def names(self) -> dict[str, str]:
        """Of the languages, by their labels. Empty unless the model was given them."""
        return dict(self.pipeline.names)

    @property
    def identifier(self) -> Identifier:
        if outside := ", ".join(self.pipeline.outside):
            raise PhoneloopError(
                f"{self.folder} cannot identify new audio: its run took {outside} from "
                "outside files. To score more audio, add it to those files and to the run's test. "
                "For a model that can, run again with only other systems in default_systems."
            )
        if not self.pipeline.identifier:
            raise PhoneloopError(
                f"{self.folder} holds only phone recognizers, so it can transcribe but not "
                "identify. `phoneloop train` makes a model that can."
            )
        return self.pipeline.identifier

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
        return self._one(self._identification(languages, open_set), Recording(audio, rate), cores)

    def identify_all(
        self,
        utterances: Many,
        *,
        languages: Collection[str] = (),
        open_set: bool = False,
        cores: int = 1,
    ) -> Iterator[Identification | AudioError]:
        """A result for each path or utterance, in order. One path is as for `find_audio`."""
        task = self._identification(languages, open_set)
        return self._many(lambda _: task, utterances, cores)

    def timeline(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        languages: Collection[str] = (),
        open_set: bool = False,
        shortest_turn: float = SHORTEST_TURN,
        cores: int = 1,
    ) -> list[Stretch]:
        """The stretches of one language in a recording in which the language changes."""
        task = self._timeline(languages, open_set, shortest_turn)
        return self._one(task, Recording(audio, rate), cores)

    def timeline_all(
        self,
        utterances: Many,
        *,
        languages: Collection[str] = (),
        open_set: bool = False,
        shortest_turn: float = SHORTEST_TURN,
        cores: int = 1,
    ) -> Iterator[list[Stretch] | AudioError]:
        """In one folder or annotation, each recording is taken whole, whatever its tiers mark."""
        task = self._timeline(languages, open_set, shortest_turn)
        if isinstance(utterances, str | os.PathLike):
            utterances = find_audio([os.fspath(utterances)], units="recording")
        return self._many(lambda _: task, utterances, cores)

    def transcribe(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        system: str = "",
        language: str = "",
        inventory: Sequence[str] = (),
        cores: int = 1,
    ) -> "Transcript":
        """Phones with their times. `language` is for the systems that are told the language."""
        task = self._transcription(system, inventory)(language)
        return self._one(task, Recording(audio, rate), cores)

    def transcribe_all(
        self,
        utterances: Many,
        *,
        system: str = "",
        language: str = "",
        inventory: Sequence[str] = (),
        cores: int = 1,
    ) -> Iterator["Transcript | AudioError"]:
        """An utterance's own language stands in for `language`."""
        task_in = self._transcription(system, inventory)
        return self._many(lambda u: task_in(language or u.language), utterances, cores, False)

    def align(
        self,
        audio: Audio,
        rate: int | None = None,
        *,
        text: str = "",
        phones: str | Sequence[str] = "",
        language: str = "",
        lexicon: StrPath = "",
        ipa: bool = False,
        cores: int = 1,
    ) -> "Alignment":
        """The times of a transcript's words and phones. `ipa` says that `text` is written in it."""
        recording = Recording(audio, rate)
        spelt = phones if isinstance(phones, str) else " ".join(phones)
        said = Utterance(recording.name, Source(""), text=text, phones=spelt, origin=recording.name)
        return self._one(self._alignment([said], language, lexicon, ipa)(said), recording, cores)

    def align_all(
        self,
        utterances: Many,
        *,
        language: str = "",
        lexicon: StrPath = "",
        ipa: bool = False,
        cores: int = 1,
    ) -> Iterator["Alignment | AudioError"]:
        """For utterances that have `text` or `phones`."""
        if isinstance(utterances, str | os.PathLike):
            utterances = find_transcribed([os.fspath(utterances)])
        listed = _utterances(utterances)
        return self._many(self._alignment(listed, language, lexicon, ipa), listed, cores)

    def _alignment(
        self, utterances: Sequence[Utterance], language: str, lexicon: StrPath, ipa: bool
    ) -> Callable[[Utterance], Task]:
        from phoneloop.model.aligner import aligners

        found = aligners(self.pipeline, utterances, language, os.fspath(lexicon), ipa)
        return lambda u: Task(found[u].scorer, found[u].scores, found[u].join, transcribed=True)

    def _identification(self, languages: Collection[str], open_set: bool) -> Task:
        identifier = self.identifier
        decide = functools.partial(identifier.decide, priors=identifier.priors(languages, open_set))
        return Task(identifier, identifier.apply, decide, identifier.per_speaker)

    def _timeline(self, languages: Collection[str], open_set: bool, shortest_turn: float) -> Task:
        identifier = self._in_chunks
        timeline = Timeline(identifier, identifier.priors(languages, open_set), shortest_turn)
        return Task(identifier, identifier.apply, timeline.stretches)

    @functools.cached_property
    def _in_chunks(self) -> Identifier:
        return self.identifier.substitute(Speech, Chunks.of)

    def _transcription(self, system: str, inventory: Sequence[str]) -> Callable[[str], Task]:
        from phoneloop.model.transcriber import Transcription

        chosen = Transcription(self.pipeline, system, inventory)
        per_speaker = self.pipeline.per_speaker
        return lambda language: Task(
            chosen.pipeline, lambda b: chosen.segment_phones(b, language), chosen.join, per_speaker
        )

    def _one(self, task: Task, recording: Recording, threads: int) -> Any:
        (result,) = self._together(task, [recording], threads)
        if isinstance(result, AudioError):
            raise result
        return result

    def _together(self, task: Task, recordings: Sequence[Recording], threads: int) -> list[Any]:
        """One recording, or all of a speaker's."""
        with self._blas.limit(limits=1):
            if task.per_speaker:
                found = apply_to_speaker(task.stage, task.on_batch, recordings)
            else:
                given = recordings[0], threads, task.transcribed
                found = [apply_to_utterance(task.stage, task.on_batch, *given)]
            return [own if isinstance(own, AudioError) else task.join(own) for own in found]

    def _many(
        self, task_of: Callable[[Utterance], Task], given: Many, cores: int, strict: bool = True
    ) -> Iterator[Any]:
        """A few utterances get threads, and many get processes. `strict` wants speakers named."""
        utterances = _utterances(given)
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for i, u in enumerate(utterances):
            is_shared = task_of(u).per_speaker and (u.speaker or strict)
            groups[speaker_of(u) if is_shared else i].append(i)

        def work(group: list[int], threads: int = 1) -> dict[int, Any]:
            recordings = [Recording(utterances[i].source) for i in group]
            results = self._together(task_of(utterances[group[0]]), recordings, threads)
            return dict(zip(group, results, strict=True))

        if cores == 1 or len(groups) < 2 * cores or self._device != "cpu":  # a fork loses the GPU
            return _in_order(work(group, cores) for group in groups.values())
        for stage in task_of(utterances[0]).stage.find(Encoder):
            stage.load()  # before the fork, so that the workers share it
        return _in_order(in_processes(work, list(groups.values()), cores))


def _utterances(given: Many) -> list[Utterance]:
    if isinstance(given, str | os.PathLike):
        return find_audio([os.fspath(given)])

    def utterance(one: Utterance | Source | StrPath) -> Utterance:
        if isinstance(one, Utterance):
            return one
        source = one if isinstance(one, Source) else Source(str(Path(one).absolute()))
        return Utterance(source.path, source, origin=source.path)

    return list(map(utterance, given))


def _in_order(groups: Iterable[dict[int, Result]]) -> Iterator[Result]:
    waiting: dict[int, Result] = {}
    due = 0
    for group in groups:
        waiting |= group
        while due in waiting:
            yield waiting.pop(due)
            due += 1


@functools.lru_cache(maxsize=2)
def _reopen(folder: Path, encoder: str, device: str, pipeline: str) -> Model:
    """`pipeline` tells a model from the one that was in its folder before."""
    return Model(folder, encoder, device)
