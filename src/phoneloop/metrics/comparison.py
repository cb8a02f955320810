"""Several runs in one table: the settings in which they differ, and paired intervals."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from phoneloop.corpus.key import read_key
from phoneloop.errors import PhoneloopError
from phoneloop.files import StrPath, read_json
from phoneloop.metrics.evaluation import Evaluation
from phoneloop.metrics.folder import ResultsFolder
from phoneloop.metrics.key import Key
from phoneloop.metrics.rows import Row
from phoneloop.metrics.scores import read_scores

SWEEP = "results/sweep.json"  # lists the folders of a sweep's runs
DEFAULT = "default"
NO_EFFECT = ("title", "notes", "cache", "shard_hours", "data_digest", "allow_commands", "sweep")
RENAMED = {"test": "test_data"}  # `test` is a column of the results too
MEASURES = ("trials", "eer", "cavg", "accuracy", "cllr", "unscored")


class Comparison(NamedTuple):
    labels: list[str]  # the columns that hold text
    rows: list[Row]
    notes: list[str]


def compare(runs: Sequence[StrPath], systems: Sequence[str] = ()) -> Comparison:
    """A row for each test, run and system, paired with the first row that has the same trials."""
    paths = [path for run in runs for path in _members(Path(run))]
    if not paths:
        raise PhoneloopError("There is nothing to compare. Give the folders of finished runs.")
    return compare_named(dict(zip(map(str, paths), paths, strict=True)), systems)


def compare_named(runs: Mapping[str, Path], systems: Sequence[str] = ()) -> Comparison:
    """Scores are measured again, so that an older run's EER is of today's kind."""
    folders = {name: _results(path) for name, path in runs.items()}
    settings = _differences({name: _settings(folder) for name, folder in folders.items()})
    scored = {name: _scored(folder) for name, folder in folders.items()}
    known = list(dict.fromkeys(system for own in scored.values() for _, system in own))
    wanted = list(dict.fromkeys(systems or [DEFAULT]))
    if unknown := [system for system in wanted if system not in known]:
        raise PhoneloopError(f"No run has a system {unknown[0]!r}. Choose from {', '.join(known)}.")
    rows, notes = [], []
    for test in dict.fromkeys(test for own in scored.values() for test, _ in own):
        baselines: list[tuple[str, Evaluation]] = []
        for run, system in ((run, system) for run in runs for system in wanted):
            if (test, system) not in scored[run]:
                notes.append(f"{run} has no scores of {system} on {test}.")
                continue
            result = _evaluate(folders[run], test, system)
            row = {"run": run, "test": test, "system": system, **settings[run], **_measures(result)}
            same = (one for one in baselines if _same_trials(one[1].key, result.key))
            if baseline := next(same, None):
                paired = result.against(baseline[1]).items()
                row["baseline"] = baseline[0]
                row |= {name: value for name, value in paired if name.startswith("difference")}
            else:
                if baselines:
                    notes.append(f"{run} has other trials or labels in {test}, so is not paired.")
                baselines.append((run if len(wanted) == 1 else f"{run} {system}", result))
            rows.append(row)
    return Comparison(["run", "test", "system", *next(iter(settings.values()))], rows, notes)


def _members(run: Path) -> list[Path]:
    return [run / name for name in read_json(run / SWEEP)] if (run / SWEEP).is_file() else [run]


def _results(run: Path) -> ResultsFolder:
    return ResultsFolder(run if (run / "record.json").is_file() else run / "results")


def _scored(folder: ResultsFolder) -> list[tuple[str, str]]:
    """Each test and system."""
    if "metrics" not in folder.names:
        raise PhoneloopError(f"{folder.path} has no scores of languages. Leave that run out.")
    header, rows = folder.cells("metrics")
    return [(row[header.index("test")], row[header.index("system")]) for row in rows]


def _evaluate(folder: ResultsFolder, test: str, system: str) -> Evaluation:
    open_set = folder.record.get("config", {}).get("open_set", False)
    key = Key(read_key(folder.path / "keys" / f"{test}.tsv"), open_set)
    return Evaluation(key, read_scores(folder.path / "scores" / test / f"{system}.tsv"))


def _measures(result: Evaluation) -> Row:
    overall = result.overall()
    names = (name + end for name in MEASURES for end in ("", "_low", "_high"))
    return {name: overall[name] for name in names if name in overall}


def _same_trials(key: Key, other: Key) -> bool:
    """And so the same draws of speakers."""
    return (
        key.ids.equals(other.ids)
        and key.languages[key.language].tolist() == other.languages[other.language].tolist()
        and key.speaker.tolist() == other.speaker.tolist()
    )


def _settings(folder: ResultsFolder) -> dict[str, str]:
    config = {"speech_detection": "energy"} | folder.record.get("config", {})  # once all there was
    shown = {RENAMED.get(name, name): config[name] for name in config if name not in NO_EFFECT}
    shown["data_digest"] = folder.record.get("data_digest", "")[:8]
    shown["version"] = folder.record.get("versions", {}).get("phoneloop", "")
    return dict(_flattened(shown))


def _flattened(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            if value or not prefix:
                yield prefix + name, ", ".join(map(str, value)) or "[]"
        elif value is not None:
            yield prefix + name, str(value).lower() if isinstance(value, bool) else str(value)


def _differences(settings: Mapping[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    names = dict.fromkeys(name for own in settings.values() for name in own)
    differing = [n for n in names if len({own.get(n, "") for own in settings.values()}) > 1]
    return {run: {n: own.get(n, "") for n in differing} for run, own in settings.items()}
