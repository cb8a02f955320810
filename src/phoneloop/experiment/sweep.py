"""A sweep's runs: every combination of the values under `sweep`."""

import copy
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

from phoneloop.files import digest

MOST_RUNS = 1000
LONGEST_NAME = 80
UNSET = ("", "~", "null")
SHARED = ("sweep", "cache", "shard_hours", "label")  # by all the runs, so not to be swept
Place = tuple[str, ...]


def swept(section: Any, under: Place = ()) -> Iterator[tuple[Place, Place, list[Any]]]:
    """Each setting's keys under `sweep`, its place in a configuration, and its values."""
    if isinstance(section, dict) and section:
        for key, inner in section.items():
            yield from swept(inner, (*under, key))
        return
    if not (under and isinstance(section, list) and section):
        name = ".".join(("sweep", *under))
        raise ValueError(f"{name} lists no values. Write, say, sweep: {{backend.power: [0.5, 1]}}")
    place = (*under[0].split("."), *under[1:])
    if place[0] in SHARED:
        raise ValueError(f"{place[0]} is the same for all of a sweep's runs. Move it out of sweep")
    yield under, place, list({repr(value): value for value in section}.values())


def combinations(fields: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each run's settings, by the name of its folder."""
    axes = {place: values for _, place, values in swept(fields["sweep"])}
    if (count := math.prod(map(len, axes.values()))) > MOST_RUNS:
        raise ValueError(f"sweep makes {count:,} runs. Take values out, to leave {MOST_RUNS:,}")
    chosen = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    names = list(map(_name, chosen))
    taken = Counter(map(str.lower, names))
    runs = {}
    for name, values in zip(names, chosen, strict=True):
        own = copy.deepcopy({key: fields[key] for key in fields if key != "sweep"})
        for place in sorted(values, key=len):
            _put(own, place, copy.deepcopy(values[place]))
        is_clear = len(name) <= LONGEST_NAME and taken[name.lower()] == 1
        runs[name if is_clear else f"{name[:LONGEST_NAME]}_{digest(repr(values))[:8]}"] = own
    return runs


def _put(fields: dict[str, Any], place: Place, value: Any) -> None:
    for key in place[:-1]:
        fields = fields.setdefault(key, {})
        if not isinstance(fields, dict):
            raise ValueError(f"sweep has {'.'.join(place)}, but {key} has no settings under it")
    if value in UNSET:
        fields.pop(place[-1], None)
    else:
        fields[place[-1]] = value


def _name(values: Mapping[Place, Any]) -> str:
    """Such as classifier-svm_power-0.5."""
    parts = ([place[-1], *re.findall(r"[\w.+-]+", str(v), re.ASCII)] for place, v in values.items())
    return re.sub(r"^\W|[^\w.+-]", "_", "_".join(map("-".join, parts)), flags=re.ASCII)
