"""Whisper's own opinion of the run's languages, as a system that needs no training."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from phoneloop.pipeline.encoder import Encoder
from phoneloop.pipeline.stage import Batch, Embedder

if TYPE_CHECKING:
    from phoneloop.pipeline.front_ends import FrontEnds

# In the order of its tokens.
CODES = """
    en zh de es ru ko fr ja pt tr pl ca nl ar sv it id hi fi vi he uk el ms cs ro da hu ta no th
    ur hr bg lt la mi ml cy sk te fa lv bn sr az sl kn et mk br eu is hy ne mn bs kk sq sw gl mr
    pa si km sn yo so af oc ka be tg sd gu am yi lo uz fo ht ps tk nn mt sa lb my bo tl mg as tt
    haw ln ha ba jw su yue
""".split()  # noqa: SIM905
OWN_SPELLINGS = {"jv": "jw", "nb": "no", "fil": "tl"}
UNKNOWN_TO_IT = -3.0  # the log probability of a language that it has no token for


@dataclass(frozen=True)
class WhisperScores(Embedder):
    """The log probability of each language whose label is one of its codes."""

    encoder: Encoder
    languages: tuple[str, ...]
    unknown_to_it: float = UNKNOWN_TO_IT

    rule, family, gives_margins = "", "encoder", True

    @classmethod
    def configure(cls, front_ends: "FrontEnds") -> Self:
        return cls(front_ends.encoder, front_ends.languages)

    @functools.cached_property
    def _tokens(self) -> np.ndarray:
        known = CODES[: self.encoder.weights.languages]
        codes = (OWN_SPELLINGS.get(label, label) for label in self.languages)
        return np.array([known.index(code) if code in known else -1 for code in codes])

    def apply(self, batch: Batch) -> Iterator[np.ndarray]:
        for encoded in batch[self.encoder]:
            log_probabilities = encoded.detector - np.logaddexp.reduce(encoded.detector)
            yield np.append(log_probabilities, self.unknown_to_it)[self._tokens]
