"""Frozen settings that refer to each other, and the cache keys that follow from them."""

import functools
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from phoneloop.files import digest, read_json

CACHE = "work/cache"  # in a run's folder
EARLIER = "an earlier step"
Kind = TypeVar("Kind", bound="Node")


@dataclass(frozen=True)
class Node:
    """A field is a setting, an input (another node), or a tuple of either.

    A field with `compare=False` changes no result, and is no part of the key.
    """

    rule: ClassVar[str] = ""  # the workflow's rule that stores its results, if any does
    runners: ClassVar[tuple[str, ...]] = ()  # the modules that apply it, and so shape those

    @property
    def name(self) -> str:
        """For people. It must follow from the settings."""
        return type(self).__name__.lower()

    @property
    def uses_kaldi(self) -> bool:
        return False

    @functools.cached_property
    def causes(self) -> dict[str, Any]:
        """All that its results depend on, by the names that a dry run shows."""
        from phoneloop.kaldi.programs import version
        from phoneloop.provenance import provenance

        causes = dict(_settings(self)) | provenance(type(self).__module__, *self.runners)
        causes[EARLIER] = [node.key for node in self.inputs(keyed=True)]
        if self.uses_kaldi:
            causes["Kaldi's version"] = version()
        return causes

    @functools.cached_property
    def key(self) -> str:
        return digest(type(self).__name__, self.causes)

    @property
    def id(self) -> str:
        return re.sub(r"[^\w+]+", ".", self.name, flags=re.ASCII)[:80] + f"-{self.key}"

    def path(self, file: str) -> str:
        """With the key in its name, a file that exists is up to date, whichever run made it."""
        return f"{CACHE}/{self.rule}/{self.id}/{file}"

    def inputs(self, keyed: bool = False) -> Iterator["Node"]:
        for own in fields(self):
            value = getattr(self, own.name)
            if own.compare or not keyed:
                yield from filter(_is_node, value if isinstance(value, tuple) else [value])

    def find(self, kind: type[Kind]) -> list[Kind]:
        """The nodes of a kind among this one and all before it, the earliest first."""
        seen: dict[int, Node] = {}

        def visit(node: Node) -> None:
            if id(node) not in seen:
                for before in node.inputs():
                    visit(before)
                seen[id(node)] = node

        visit(self)
        return [node for node in seen.values() if isinstance(node, kind)]

    def substitute(self, kind: type[Kind], change: Callable[[Kind], Kind]) -> Self:
        """The same graph, with each node of a kind changed."""
        changed: dict[int, Node] = {}

        def visit(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(visit, value))
            if not isinstance(value, Node):
                return value
            if id(value) not in changed:
                own = {f.name: visit(getattr(value, f.name)) for f in fields(value)}
                node = replace(value, **own)
                changed[id(value)] = change(node) if isinstance(node, kind) else node
            return changed[id(value)]

        return visit(self)


@dataclass(frozen=True)
class Learnt(Node):
    """A file or folder that a stage has learnt. A step of the run may still have to make it."""

    place: str  # in a model's folder
    content: str  # a digest of it, or the key of the step that makes it
    location: str = field(default="", compare=False)
    files: tuple[str, ...] = field(default=(), compare=False)  # of a folder
    value: Any = field(default=None, compare=False)  # in place of a JSON file

    @functools.cached_property
    def key(self) -> str:
        return digest(self.place, self.content)

    @property
    def name(self) -> str:
        return Path(self.place).name

    @property
    def paths(self) -> list[str]:
        return [os.path.normpath(f"{self.location}/{name}") for name in self.files or ["."]]

    def read_json(self) -> Any:
        return read_json(self.location) if self.value is None else self.value


def _is_node(value: Any) -> bool:
    return isinstance(value, Node)


def _settings(owner: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for own in fields(owner):
        value = getattr(owner, own.name)
        if not own.compare or any(map(_is_node, value if isinstance(value, tuple) else [value])):
            continue
        if is_dataclass(value):
            yield from _settings(value, f"{prefix}{own.name}.")
        else:
            yield prefix + own.name, value
