"""The two papers' systems, and the settings that all systems of a run share."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge

from phoneloop.decoding.settings import Decoder, Engine, Lattices

Step = Literal["cmllr", "mean", "variance", "mean+variance"]


@dataclass(frozen=True)
class System:
    """Each step is estimated on the best path of the pass before, and followed by a new pass."""

    model: Literal["si", "sat"] = "si"
    steps: tuple[Step, ...] = ()

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "System":
        return cls(fields["model"], tuple(fields["steps"]))

    @property
    def before(self) -> "System | None":
        return System(self.model, self.steps[:-1]) if self.steps else None

    @property
    def counts(self) -> bool:
        """Whether its counts can serve: the SAT model's first pass only prepares the second."""
        return self.model == "si" or bool(self.steps)

    def __str__(self) -> str:
        return " > ".join([self.model, *self.steps])


# Leung et al., Table 1.
TABLE_1 = {
    "A1": System("si"),
    "A2": System("si", ("cmllr",)),
    "A3": System("si", ("mean",)),
    "A4": System("si", ("variance",)),
    "A5": System("si", ("mean+variance",)),
    "B1": System("sat", ("cmllr",)),
    "B2": System("sat", ("cmllr", "mean")),
    "B3": System("sat", ("cmllr", "variance")),
}

# Systems with no decoding: an encoder's activity over a segment, and Whisper's scores for it.
POOLED, DETECTOR = ENCODER_SYSTEMS = "pooled", "detector"
ENCODER_MEMBERS = {f"encoder/{name}": name for name in ENCODER_SYSTEMS}  # beside RECOGNIZER/SYSTEM

# Sam et al., Table 3. Only the supervised systems are told the language.
UNSUPERVISED = ("MultPR", "MLLR", "INTER", "INTER+MLLR")
SUPERVISED = ("oracle-INTER", "oracle-INTER+MLLR", "MonoPR")
PENALTIES = tuple(step / 4 for step in range(-8, 13))  # the insertion penalties that are tried


@dataclass(frozen=True)
class Adaptation:
    prior_frames: Annotated[float, Ge(0)] = 2000.0
    """The weight, in frames, of the identity in each transform. 0 is the paper's estimate."""
    per: Literal["utterance", "speaker"] = "utterance"
    """What shares a transform. Each segment of a long recording counts as an utterance."""


@dataclass(frozen=True)
class Decoding:
    engine: Engine = "exact"
    decoder: Decoder = Decoder()
    lattices: Lattices = Lattices()
    adaptation: Adaptation = Adaptation()

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Decoding":
        return cls(
            fields["engine"],
            Decoder(**fields["decoder"]),
            Lattices(**fields["lattices"]),
            Adaptation(**fields["adaptation"]),
        )
