"""A model's folder: its pipeline in `model.json`, and the files that the stages have learnt."""

import os
import shutil
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from phoneloop.errors import PhoneloopError
from phoneloop.files import digest, file_digest, read_versioned, write_json
from phoneloop.pipeline.graph import Learnt
from phoneloop.pipeline.registry import KINDS, class_of, kind_of
from phoneloop.pipeline.whole import Pipeline

FORMAT = 2
DESCRIPTION = "model.json"


def write_model(folder: Path, pipeline: Pipeline) -> None:
    files = {}

    def copied(learnt: Learnt) -> Learnt:
        names = tuple(Path(name).name for name in learnt.files)
        copy = replace(learnt, location=learnt.place, files=names)
        for name, path in zip(copy.paths, learnt.paths, strict=True):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            files[name] = file_digest(shutil.copyfile(path, folder / name))
        return copy

    inside = pipeline.substitute(Learnt, copied)
    content = {"stages": to_json(inside), "files": files}
    write_json(folder / DESCRIPTION, {"format": FORMAT, **content, "digest": digest(content)})


def read_model(given: Path) -> tuple[Path, dict[str, Any]]:
    """The folder and its description, once every file is known to be whole."""
    folder = given / "model" if (given / "model" / DESCRIPTION).exists() else given
    if not (folder / DESCRIPTION).is_file():
        raise PhoneloopError(
            f"{given} is not a model, or is damaged: it has no {DESCRIPTION}. "
            "Give the model/ folder of a finished run."
        )
    description = read_versioned(folder / DESCRIPTION, FORMAT)
    content = {name: description[name] for name in description.keys() - {"format", "digest"}}
    if description.get("digest") != digest(content):
        raise _damaged(folder / DESCRIPTION)
    for name, expected in description["files"].items():
        if not (folder / name).is_file() or file_digest(folder / name) != expected:
            raise _damaged(folder / name)
    return folder.absolute(), description


def to_json(graph: object) -> list[dict[str, Any]]:
    """Each distinct stage once, after its inputs, which it names by their places in the list."""
    places: dict[object, int] = {}
    stages: list[dict[str, Any]] = []

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return list(map(plain, value))
        if not is_dataclass(value):
            return value
        if value not in places:
            own = {field.name: plain(getattr(value, field.name)) for field in fields(value)}
            places[value] = len(stages)
            stages.append({"kind": kind_of(value), **own})
        return {"stage": places[value]}

    plain(graph)
    return stages


def from_json(stages: list[dict[str, Any]], folder: Path) -> Any:
    """The last stage. Relative paths count from `folder`."""
    built: list[Any] = []

    def typed(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(typed, value))
        return built[value["stage"]] if isinstance(value, dict) else value

    for stage in stages:
        if stage["kind"] not in KINDS:
            raise PhoneloopError(f"{folder} needs the stage {stage['kind']!r}. Upgrade phoneloop.")
        own = {name: typed(value) for name, value in stage.items() if name != "kind"}
        if stage["kind"] == "learnt":
            own["location"] = os.fspath(folder / own["location"])
        built.append(class_of(stage["kind"])(**own))
    return built[-1]


def _damaged(path: Path) -> PhoneloopError:
    return PhoneloopError(
        f"The model is damaged: {path} is missing or has changed. Copy or train it again."
    )
