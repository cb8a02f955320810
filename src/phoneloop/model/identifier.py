"""Language identification with a trained model, through the functions that trained it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.backend import fusion
from phoneloop.backend.classifier import load_classifier
from phoneloop.errors import AudioError, PhoneloopError
from phoneloop.features.front_end import Segment
from phoneloop.features.settings import FrontEnd, front_end_of
from phoneloop.model.folder import classifier_file, recognizer_folder
from phoneloop.model.parallel import in_threads
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.systems.definitions import ENCODER_MEMBERS, Decoding, System
from phoneloop.systems.passes import decode_systems

UNKNOWN = "unknown"
Segments = Callable[[FrontEnd], Iterable[Segment]]  # of one utterance, for any front end


@dataclass(frozen=True)
class Identification:
    language: str
    probability: float
    probabilities: dict[str, float]  # the most likely first
    scores: dict[str, float]  # log-likelihood ratios


class Heard(NamedTuple):
    """What one system made of one segment."""

    margins: np.ndarray  # [language]
    seconds: float  # of speech
    start: float
    end: float


class Identifier:
    def __init__(self, folder: Path, description: dict[str, Any]) -> None:
        self.languages: list[str] = description["languages"]
        self.members: list[str] = description["members"]
        self.terms = list(map(fusion.Term.of, description["terms"]))
        self.decoding = Decoding.of(description["decoding"])
        self._classifiers = {m: load_classifier(classifier_file(folder, m)) for m in self.members}
        self._systems: dict[str, dict[str, System]] = defaultdict(dict)
        self._recognizers: dict[FrontEnd, dict[str, Recognizer]] = defaultdict(dict)
        for member in self.members:
            if member in ENCODER_MEMBERS:
                self._recognizers[front_end_of(description["encoder"]["front_end"])] = {}
                continue
            name, system = member.split("/")
            self._systems[name][member] = System.of(description["systems"][system])
        for name in self._systems:
            about = description["recognizers"][name]
            folders = {part: recognizer_folder(folder, part) for part in about["parts"]}
            self._recognizers[front_end_of(about["front_end"])][name] = Recognizer.load_all(folders)

    def priors(self, candidates: Collection[str] = (), open_set: bool = False) -> np.ndarray:
        if strangers := sorted({*candidates} - {*self.languages}):
            raise PhoneloopError(
                f"The model does not know {strangers[0]!r}. It knows {', '.join(self.languages)}."
            )
        if open_set and UNKNOWN in self.languages:
            raise PhoneloopError(
                f"The model has a language called {UNKNOWN}, so it needs no open set."
            )
        chosen = np.array([not candidates or name in candidates for name in self.languages])
        if chosen.sum() + open_set < 2:
            raise PhoneloopError("Give at least two candidate languages, or allow an unknown one.")
        return fusion.class_priors(chosen, open_set)

    def classes(self, priors: np.ndarray) -> list[str]:
        """The answers that these priors allow."""
        return [name for name, p in zip([*self.languages, UNKNOWN], priors, strict=True) if p]

    def hear(
        self, speech: Segments, threads: int = 1, segment_seconds: float | None = None
    ) -> dict[str, list[Heard]]:
        """For each member, its segments. They stream, and each is adapted to by itself."""
        heard: dict[str, list[Heard]] = defaultdict(list)
        for trained in self._recognizers:
            front_end = replace(trained, segment_seconds=segment_seconds or trained.segment_seconds)
            groups = ((trained, [segment]) for segment in speech(front_end))
            for found in in_threads(self._hear_group, groups, threads):
                for member, segments in found.items():
                    heard[member] += segments
        return heard

    def hear_speaker(
        self, utterances: Sequence[Segments]
    ) -> list[dict[str, list[Heard]] | AudioError]:
        """The same for each of several utterances, which share their transforms."""
        heard: list[dict[str, list[Heard]]] = [defaultdict(list) for _ in utterances]
        errors = {}
        for front_end in self._recognizers:
            owned: list[tuple[int, Segment]] = []
            for i, speech in enumerate(utterances):
                try:
                    owned += [(i, segment) for segment in speech(front_end)]
                except AudioError as error:
                    errors[i] = error
            found = self._hear_group(front_end, [s for _, s in owned]) if owned else {}
            for member, segments in found.items():
                for (i, _), segment in zip(owned, segments, strict=True):
                    heard[i][member].append(segment)
        return [errors.get(i, own) for i, own in enumerate(heard)]

    def decide(self, heard: dict[str, list[Heard]], priors: np.ndarray) -> Identification:
        evidence = [
            fusion.pooled(
                np.array([segment.margins for segment in heard[member]]),
                np.array([segment.seconds for segment in heard[member]]),
                linear.half_worth,
            )
            for member, (_, linear) in self._classifiers.items()
        ]
        ratios = fusion.fuse(self.terms, np.array(evidence), priors)
        names = self.classes(priors)
        probabilities = fusion.posteriors(ratios, priors)
        ranked = {
            names[i]: float(probabilities[i]) for i in np.argsort(-probabilities, kind="stable")
        }
        scores = dict(zip(names[: np.count_nonzero(priors[:-1])], ratios.tolist(), strict=False))
        return Identification(*next(iter(ranked.items())), ranked, scores)

    def _hear_group(
        self, front_end: FrontEnd, segments: Sequence[Segment]
    ) -> dict[str, list[Heard]]:
        vectors = {
            member: [getattr(segment, system) for segment in segments]
            for member, system in ENCODER_MEMBERS.items()
            if member in self.members and segments[0].pooled is not None
        }
        for name, recognizer in self._recognizers[front_end].items():
            systems, group = (
                self._systems[name],
                [s.projected(recognizer.axes, front_end) for s in segments],
            )
            decoded = decode_systems(recognizer, systems.values(), self.decoding, [group])
            for member, system in systems.items():
                space = self._classifiers[member][0]
                vectors[member] = [
                    space.vector(one.counts) for one in decoded[system][0] if space and one.counts
                ]
        return {
            member: [
                Heard(self._classifiers[member][1].margins(vector), *_times(segment))
                for vector, segment in zip(own, segments, strict=True)
            ]
            for member, own in vectors.items()
        }


def heard_at(heard: dict[str, list[Heard]], start: float, end: float) -> dict[str, list[Heard]]:
    """Each member's segment at the middle of this stretch. Front ends differ a little in cuts."""
    middle = (start + end) / 2
    return {
        member: [segments[max(0, bisect(segments, middle, key=lambda s: s.start) - 1)]]
        for member, segments in heard.items()
    }


def _times(segment: Segment) -> Iterator[float]:
    frames = len(segment.frames), segment.frames[0], segment.frames[-1] + 1
    return (int(count) / FRAMES_A_SECOND for count in frames)
