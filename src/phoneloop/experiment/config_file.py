"""Reading a configuration, with errors that name the line and the remedy."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from phoneloop.errors import PhoneloopError
from phoneloop.experiment.config import Config
from phoneloop.experiment.sweep import combinations, swept

Place = tuple[str | int, ...]
LARGEST = 1 << 20  # bytes, and values


def read_config(path: Path, overrides: Mapping[str, Any] = {}) -> Config:
    """A YAML file, or the record of an earlier run. `overrides` replace whole top-level keys."""
    if path.stat().st_size > LARGEST:
        raise PhoneloopError(f"{path} is over 1 MB, too large to be a configuration.")
    lines: dict[Place, int] = {}
    try:
        node = yaml.compose(path.read_bytes(), yaml.BaseLoader)
        fields = _plain(node, (), lines) if node else {}
    except (yaml.YAMLError, RecursionError) as error:
        raise PhoneloopError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(fields, dict):
        raise PhoneloopError(f"{path} holds no settings. `phoneloop init` writes an example.")
    if "versions" in fields:
        fields = fields.get("config", {}) | {"data_digest": fields.get("data_digest", "")}
        format_1 = {"speech_detection": "energy", "encoder_setup": "full", "likelihoods": "float32"}
        fields = format_1 | fields
    return validate(fields | dict(overrides), path.parent.resolve(), str(path), lines)


def validate(
    fields: dict[str, Any], folder: Path, name: str, lines: Mapping[Place, int] = {}
) -> Config:
    if fields.get("sweep"):
        return _validate_sweep(fields, folder, name, lines)
    try:
        return Config.model_validate(fields, context=folder)
    except ValidationError as error:
        messages = []
        for fault in error.errors():
            place = fault["loc"]
            line = next(
                (lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in lines), 0
            )
            where = f"{name}, line {line}" if line else name
            messages.append(f"{where}: {_explain(fault)}")
        raise PhoneloopError("\n".join(messages)) from error


def _validate_sweep(
    fields: dict[str, Any], folder: Path, name: str, lines: Mapping[Place, int]
) -> Config:
    where = f"{name}, line {lines['sweep',]}" if ("sweep",) in lines else name
    try:
        settings = combinations(fields)
    except ValueError as error:
        raise PhoneloopError(f"{where}: {error}.") from None
    lines = dict(lines)
    for keys, place, _ in swept(fields["sweep"]):
        line = lines.get(("sweep", *keys), 0)
        lines = {old: lines[old] for old in lines if old[: len(place)] != place}
        lines = {place[:n]: line for n in range(1, len(place) + 1)} | lines
    runs = {run: validate(own, folder, name, lines) for run, own in settings.items()}
    if not all(run.train for run in runs.values()):
        raise PhoneloopError(f"{where}: a sweep compares language recognizers, so it needs train.")
    return next(iter(runs.values())).sweeping(fields["sweep"], runs)


def _plain(node: yaml.Node, place: Place, lines: dict[Place, int]) -> Any:
    """Values stay text, so that labels such as `no` and `007` survive. The schema converts."""
    lines.setdefault(place, node.start_mark.line + 1)
    if len(lines) > LARGEST:
        raise yaml.YAMLError("its aliases make it too large")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*place, i), lines) for i, item in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return node.value
    fields: dict[str, Any] = {}
    for key, value in node.value:
        name, line = str(key.value), key.start_mark.line + 1
        if (*place, name) in lines:
            raise yaml.YAMLError(f"line {line} gives {name} a second time")
        lines[*place, name] = line
        if name == "<<":
            merged = _plain(value, (*place, name), lines)
            for defaults in merged if isinstance(merged, list) else [merged]:
                if not isinstance(defaults, dict):
                    raise yaml.YAMLError(f"line {line} merges something that has no keys")
                fields = defaults | fields
        elif value.value not in ("", "~", "null") or value.style:
            fields[name] = _plain(value, (*place, name), lines)
    return fields


def _explain(fault: Mapping[str, Any]) -> str:
    dotted = ".".join(map(str, fault["loc"]))
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{dotted} is no setting. {_suggest(fault['loc'])}"
    if fault["type"] == "value_error":
        return f"{fault['ctx']['error']}."
    given = f", not {fault['input']!r}" if isinstance(fault["input"], str) else ""
    return f"{dotted}: {fault['msg']}{given}."


def _suggest(place: Place) -> str:
    """The nearest setting in the same section, or else in any."""
    schema = Config.model_json_schema()
    places = list(_places(schema, schema["$defs"], ()))
    siblings = [p for p in places if p[0] == place[0] or len(p) == 1 if len(p) == len(place)]
    for candidates, cutoff in ((siblings, 0.75), (places, 0.75), (siblings, 0.5)):
        names = {candidate[-1]: candidate for candidate in candidates}
        if near := difflib.get_close_matches(str(place[-1]).lower(), names, 1, cutoff):
            return f"Did you mean {'.'.join(names[near[0]])}?"
    return f"Choose from {', '.join(sibling[-1] for sibling in siblings)}."


def _places(schema: Any, definitions: dict[str, Any], place: tuple[str, ...]) -> Any:
    if not isinstance(schema, dict):
        return
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for name, inner in schema.get("properties", {}).items():
        yield (*place, name)
        yield from _places(inner, definitions, (*place, name))
    for inner in schema.get("anyOf", ()):
        yield from _places(inner, definitions, place)
    for inner in schema.get("patternProperties", {}).values():
        yield from _places(inner, definitions, (*place, "NAME"))
