"""Writing configurations: the commented example, and the one that `train` makes."""

import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from phoneloop.experiment.config import Config
from phoneloop.steps.publishing import publish

CONFIG = "config.yaml"
PREAMBLE = """\
# A phoneloop experiment. Run it with: phoneloop run config.yaml --out run
# Paths are relative to this file. Settings that are commented out show their defaults.
"""


def example() -> str:
    schema = Config.model_json_schema()
    lines = list(_commented(schema, schema["$defs"], ""))
    return PREAMBLE + "\n".join(lines).replace("# train: []", "train: manifest.tsv") + "\n"


def save_config(out: Path, fields: Mapping[str, Any]) -> None:
    text = yaml.safe_dump(dict(fields), allow_unicode=True, sort_keys=False, width=10_000)
    with publish(out, "config") as stage:
        header = "# `phoneloop train` writes this anew. To change it, use `phoneloop run`.\n"
        (stage / CONFIG).write_text(header + text, encoding="utf-8")


def _commented(schema: Any, definitions: Mapping[str, Any], indent: str) -> Iterator[str]:
    for name, field in schema["properties"].items():
        if not indent:
            yield ""
        for line in textwrap.wrap(field.get("description", ""), 90):
            yield f"# {indent}# {line}" if indent else f"## {line}"
        named = [*field.get("patternProperties", {}).values()]
        inner = next(
            (f["$ref"] for f in [field, *field.get("anyOf", ()), *named] if "$ref" in f), None
        )
        if inner is None:
            value = yaml.safe_dump([field.get("default")], default_flow_style=True).strip()[1:-1]
            yield f"# {indent}{name}: {value}"
            continue
        yield f"# {indent}{name}:"
        if named:
            yield f"# {indent}  NAME:"
        section = definitions[inner.rpartition("/")[2]]
        yield from _commented(section, definitions, indent + ("    " if named else "  "))
