"""Any system's file of scores against a key: the work of `phoneloop score`."""

from collections.abc import Sequence
from pathlib import Path

from phoneloop.corpus.read import read_corpus
from phoneloop.corpus.utterance import Utterance
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath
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
) -> tuple[list[Row], list[str]]:
    """The rows of metrics, and notes on where the files did not match.

    The overall row comes first, then one for each nominal duration and each language. With
    `compare`, each has the paired difference from those other scores.
    """
    paths = [scores_path] if compare is None else [scores_path, compare]
    if lre07 is not None and Path(lre07).exists() and not is_lre07(lre07):
        raise PhoneloopError(f"{lre07} would be replaced. Give --lre07 the name of a new file.")
    systems = [read_scores(path) for path in paths]
    utterances, notes = _tested(read_corpus(key_path, need_audio=False), systems)
    key = Key(utterances, open_set)
    for path, scores in zip(paths, systems, strict=True):
        notes += _mismatches(path, scores, key)

    result, *others = (Evaluation(key.trials(scores)) for scores in systems)
    rows = [{**ALL, **_overall(result, *others)}]
    for duration, part in key.by_duration().items():
        results = (Evaluation(part.trials(scores)) for scores in systems)
        rows.append({**ALL, "duration": duration, **_overall(*results)})
    rows += [ALL | row for row in result.languages(*others)]

    if untested := sorted(set(result.trials.languages) - set(key.languages)):
        notes.append(f"{key_path}: no trials, so only a possible wrong answer: {_some(untested)}")
    if unknown := sorted(set(key.languages) - set(result.trials.languages)):
        notes.append(f"{key_path}: no scores, so out of set: {_some(unknown)}")
    if lre07 is not None:
        write_lre07(lre07, key, result.trials)
    return rows, notes


def _overall(result: Evaluation, other: Evaluation | None = None) -> Row:
    return result.overall() | (result.against(other) if other else {})


def _tested(key: list[Utterance], systems: Sequence[Scores]) -> tuple[list[Utterance], list[str]]:
    """A whole corpus may be the key: its train and dev splits count only if they were scored."""
    unused = {utterance.split for utterance in key} & {"train", "dev"}
    if unused:
        scored = {name for scores in systems for name in scores.utterances}
        unused -= {utterance.split for utterance in key if utterance.id in scored}
    notes = [f"The key's {split} split has no scores, and is left out" for split in sorted(unused)]
    return [utterance for utterance in key if utterance.split not in unused] or key, notes


def _mismatches(path: StrPath, scores: Scores, key: Key) -> list[str]:
    extra = [name for name in scores.utterances if name not in key.rows]
    found = len(scores.utterances) - len(extra)
    if not found:
        raise PhoneloopError(
            f"{path}: no utterance is in the key, which has {key.utterances[0].id!r} where the "
            f"scores have {extra[0]!r}; use the same ids in both"
        )
    notes = [f"{path}: not in the key, so ignored: {_some(extra)}"] if extra else []
    if found < len(key.rows):
        missing = sorted(key.rows.keys() - scores.utterances)
        notes.append(f"{path}: missing, so rejected for every language: {_some(missing)}")
    return notes


def _some(names: Sequence[str], shown: int = 5) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if names[shown:] else "")
