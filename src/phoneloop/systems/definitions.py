"""The two papers' systems."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge

Step = Literal["cmllr", "mean", "variance", "mean+variance"]


@dataclass(frozen=True)
class System:
    """Each step is estimated on the best path of the pass before, and followed by a new pass."""

    model: Literal["si", "sat"] = "si"
    steps: tuple[Step, ...] = ()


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

# Sam et al., Table 3. Only the supervised systems are told the language.
MULTPR = "MultPR"  # also the recognizer that joins those of all languages
UNSUPERVISED = ("MultPR", "MLLR", "INTER", "INTER+MLLR")
SUPERVISED = ("oracle-INTER", "oracle-INTER+MLLR", "MonoPR")
PLAIN_PENALTY = -0.5  # in transcription, for a recognizer with no tuned one
NETWORK_PENALTY = -3.0  # the same for a network
PENALTIES = tuple(step / 4 for step in range(-8, 13))  # the insertion penalties that are tried


@dataclass(frozen=True)
class Adaptation:
    prior_frames: Annotated[float, Ge(0)] = 2000.0
    """The weight, in frames, of the identity in each transform. 0 is the paper's estimate."""
    per: Literal["utterance", "speaker"] = "utterance"
    """What shares a transform. Each segment of a long recording counts as an utterance."""
