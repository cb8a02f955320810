"""Phone recognition with a trained model."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from phoneloop.acoustic.correspondence import Pair
from phoneloop.acoustic.recognizer import Recognizer
from phoneloop.errors import PhoneloopError
from phoneloop.features.front_end import Segment
from phoneloop.features.settings import front_end_of
from phoneloop.model.folder import recognizer_folder
from phoneloop.model.identifier import Identifier, Segments, heard_at
from phoneloop.model.parallel import in_threads
from phoneloop.speech import FRAMES_A_SECOND
from phoneloop.systems.definitions import SUPERVISED
from phoneloop.systems.non_native import Multilingual

BEST = "INTER+MLLR"
PLAIN_PENALTY = -0.5  # for a recognizer with no tuned one


class Phone(NamedTuple):
    start: float  # seconds
    end: float
    symbol: str
    language: str


@dataclass(frozen=True)
class Transcript:
    phones: list[Phone]  # without silence
    posteriors: dict[str, float]  # empty if the model has no observer


class Transcriber:
    """A model with no `non_native` part transcribes with its first recognizer, unadapted."""

    def __init__(
        self, folder: Path, description: dict[str, Any], observer: Identifier | None
    ) -> None:
        first = next(iter(description["recognizers"]))
        plain = {"languages": {first: first}, "penalties": {"MultPR": PLAIN_PENALTY}}
        about = description.get("transcriber", plain)
        parts = {
            k: Recognizer.load(recognizer_folder(folder, r)) for k, r in about["languages"].items()
        }
        pairs = [Pair(*pair) for pair in about.get("correspondence", ())]
        self.penalties: dict[str, float] = about["penalties"]
        self.models = Multilingual(parts, pairs, about.get("prior_frames", 0))
        self.observer = observer
        name = next(iter(about["languages"].values()))
        self.front_end = front_end_of(description["recognizers"][name]["front_end"])

    def choose(self, system: str) -> str:
        known = {name.lower(): name for name in self.penalties}
        if system and system.lower() not in known:
            raise PhoneloopError(
                f"This model has no system {system}. It has {', '.join(self.penalties)}."
            )
        return known.get((system or BEST).lower(), "MultPR")

    def transcribe(
        self, speech: Segments, system: str, language: str, threads: int = 1
    ) -> Transcript:
        """Each segment of a long recording is observed, and adapted to, by itself."""
        system = self.choose(system)
        if system in SUPERVISED and language not in self.models.parts:
            raise PhoneloopError(
                f"{system} must be told the language, as one of {', '.join(self.models.parts)}."
            )
        segments = functools.cache(lambda front_end: list(speech(front_end)))
        heard = self.observer.hear(segments, threads) if self.observer else {}

        def posteriors(part: Any) -> dict[str, float]:
            if not self.observer:
                return {}
            found = self.observer.decide(part, self.observer.priors()).probabilities
            return {name: found[name] for name in self.observer.languages}

        def phones(segment: Segment) -> list[Phone]:
            features, frames = (
                segment.projected(self.models.joined.axes, self.front_end),
                segment.frames,
            )
            times = frames / FRAMES_A_SECOND
            observed = posteriors(heard_at(heard, times[0], times[-1]))
            scores = self.models.model.log_likelihoods(features)
            search = self.models.search(system, features, scores, observed, language)
            (found,) = search.decode([self.penalties[system]])
            starts, ends = times[found.first], (frames[found.last] + 1) / FRAMES_A_SECOND
            spans = zip(starts.tolist(), ends.tolist(), found.phones, strict=True)
            return [Phone(start, end, *phone) for start, end, phone in spans]

        found = in_threads(phones, zip(segments(self.front_end)), threads)
        return Transcript([phone for segment in found for phone in segment], posteriors(heard))
