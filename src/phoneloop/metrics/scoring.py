"""Any system's file of scores against a key: the work of `phoneloop score`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from phoneloop.corpus.key import read_key
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath
from phoneloop.metrics.costs import P_TARGET
from phoneloop.metrics.evaluation import Evaluation
from phoneloop.metrics.key import Key
from phoneloop.metrics.lre07 import is_lre07, write_lre07
from phoneloop.metrics.rows import Row
from phoneloop.metrics.scores import Scores, read_scores

ALL: Row = {"language": "all", "duration": "all"}


def score(
    scores_path: StrPath,
    key_path: StrPath,
    compare: StrPath | None = None,
    open_set: bool = False,
    lre07: StrPath | None = None,
    p_target: float = P_TARGET,
) -> tuple[list[Row], list[str]]:
    """The rows of metrics, and notes on where the files did not match.

    The overall row comes first, then one for each nominal duration and each language. With
    `compare`, each has the paired difference from those other scores.
    """
    paths = [scores_path] if compare is None else [scores_path, compare]
    if not 0 < p_target < 1:
        raise PhoneloopError(f"--target-prior is {p_target:g}. Give a probability, such as 0.1.")
    if lre07 is not None and Path(lre07).exists() and not is_lre07(lre07):
        raise PhoneloopError(f"{lre07} would be replaced. Give --lre07 the name of a new file.")
    systems = [read_scores(path) for path in paths]
    labels, notes = _tested(read_key(key_path), systems)
    key = Key(labels, open_set)
    result, *others = (Evaluation(key, scores) for scores in systems)
    for path, scores, evaluation in zip(paths, systems, [result, *others], strict=True):
        notes += _mismatches(path, scores.utterances, key.ids, evaluation.missing)

    rows = [{**ALL, **_overall(p_target, result, *others)}]
    for duration, part in key.by_duration().items():
        results = (Evaluation(part, scores) for scores in systems)
        rows.append({**ALL, "duration": duration, **_overall(p_target, *results)})
    rows += [ALL | row for row in result.languages(*others)]

    if untested := sorted(set(result.scores) - set(key.languages)):
        notes.append(f"{key_path}: no trials, so only a possible wrong answer: {_some(untested)}")
    if unknown := sorted(set(key.languages) - set(result.scores)):
        notes.append(f"{key_path}: no scores, so out of set: {_some(unknown)}")
    if lre07 is not None:
        write_lre07(lre07, result.scores, open_set, p_target)
    return rows, notes


def _overall(p_target: float, result: Evaluation, other: Evaluation | None = None) -> Row:
    return result.overall(p_target) | (result.against(other) if other else {})


def _tested(labels: pd.DataFrame, systems: Sequence[Scores]) -> tuple[pd.DataFrame, list[str]]:
    """A whole corpus may be the key: its train and dev splits count only if they were scored."""
    unused = set(labels.split.unique()) & {"train", "dev"}
    for scores in systems if unused else ():
        unused -= set(labels.split[labels.utterance.isin(scores.utterances)].unique())
    notes = [f"The key's {split} split has no scores, and is left out" for split in sorted(unused)]
    tested = labels[~labels.split.isin(unused)]
    return labels if tested.empty else tested, notes


def _mismatches(path: StrPath, ids: list[str], trials: pd.Index, missing: np.ndarray) -> list[str]:
    if missing.all():
        raise PhoneloopError(
            f"{path}: no utterance is in the key, which has {trials[0]!r} where the "
            f"scores have {ids[0]!r}; use the same ids in both"
        )
    notes = []
    if len(ids) > (~missing).sum():
        extra = pd.Index(ids).difference(trials, sort=False)
        notes.append(f"{path}: not in the key, so ignored: {_some(extra)}")
    if missing.any():
        notes.append(f"{path}: missing, so rejected for every language: {_some(trials[missing])}")
    return notes


def _some(names: Sequence[str], shown: int = 5) -> str:
    return ", ".join(names[:shown]) + (
        f" and {len(names) - shown} more" if len(names) > shown else ""
    )
