"""Result lines for the general language recognition test of NIST's 2007 evaluation."""

from pathlib import Path

import pandas as pd

from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath, atomic
from phoneloop.metrics.costs import finite, threshold


def write_lre07(path: StrPath, llr: pd.DataFrame, open_set: bool, p_target: float) -> None:
    """A line for each segment and target: test, target, condition, segment, decision, score."""
    for name in (*llr.columns, *llr.index):
        if name.split() != [name]:
            raise PhoneloopError(
                f"{path}: LRE07 lines are split at spaces, so they cannot hold {name!r}; "
                "rename it in the scores and in the key"
            )
    accepted_above = threshold(p_target)
    condition = "open_set" if open_set else "closed_set"
    with (
        atomic(path) as partial,
        partial.open("w", encoding="utf-8", errors="surrogateescape") as file,
    ):
        for segment, scores in zip(llr.index, finite(llr.to_numpy()), strict=True):
            for target, score in zip(llr.columns, scores.tolist(), strict=True):
                decision = "T" if score > accepted_above else "F"
                file.write(f"General_LR {target} {condition} {segment} {decision} {score:.4f}\n")


def is_lre07(path: StrPath) -> bool:
    """Whether an earlier call wrote this file, so that nothing is lost by replacing it."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        fields = file.readline(1000).split()
    return len(fields) == 6 and fields[0] == b"General_LR" and fields[4] in (b"T", b"F")
