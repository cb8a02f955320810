"""What each round of training does."""

from typing import Literal, NamedTuple


class Round(NamedTuple):
    """One step of EM: align and accumulate in parallel parts, then update the model."""

    alignment: Literal["equal", "viterbi", "kept"]
    gaussians: int = 0  # a state, after the update; 0 adds none
    model: Literal["si", "sat", "alignment"] = "si"
    fmllr: bool = False  # estimate the speakers' transforms again first


def monophone(rounds: int, gaussians: int) -> list[Round]:
    """From a flat start. The mixtures grow over the first three quarters of the rounds."""
    steps = [Round("equal")]
    for i in range(1, rounds):
        realign = i <= rounds // 4 or i % 3 == 0
        size = round(gaussians ** min(1, i / (0.75 * rounds)))
        steps.append(Round("viterbi" if realign else "kept", size))
    return steps


SAT = [Round("kept" if i % 4 else "viterbi", model="sat", fmllr=i % 2 == 0) for i in range(8)]
ALIGNMENT = [Round("kept", model="alignment")]
