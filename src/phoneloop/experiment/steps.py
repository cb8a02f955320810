"""The steps of a run. A step's key is a digest of all that its results depend on.

Snakemake sees neither library code, nor Kaldi, nor a file replaced by an older one. With the key
in a file's name, the file is up to date if it exists, in whichever experiment it was made.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phoneloop.experiment.project import PACKAGE
from phoneloop.experiment.rules import JOBS
from phoneloop.files import digest, file_digest
from phoneloop.kaldi import programs

LISTS = "work/cache/lists"
RULES_OF = {"training": ["lang", "part", "accumulate"]}  # a step that spans rules
PREFIXES = {"project": "p"}  # its files stand in for those of the features
IMPORT = re.compile(r"^\s*from (phoneloop[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@dataclass
class Steps:
    by_rule: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    documents: dict[str, Any] = field(default_factory=dict)  # by path: too long to be parameters

    def add(
        self,
        rule: str,
        name: str,
        *,
        settings: Mapping[str, Any] = {},
        data: Any = None,
        after: dict[str, Any] | None = None,
        kaldi: bool = False,
        **details: Any,
    ) -> str:
        """Add a step that takes the results of the steps `after`. `details` change no result."""
        causes = {
            "settings": settings,
            "data": None if data is None else self.document(data),
            "code": [code_digest(JOBS[name]) for name in RULES_OF.get(rule, [rule])],
            "Kaldi": programs.version() if kaldi else None,
            "after": after or {},
        }
        key = PREFIXES.get(rule, "") + digest(rule, causes)
        self.by_rule[rule].setdefault(key, {"name": name, **causes, **details})
        return key

    def document(self, content: Any) -> str:
        path = f"{LISTS}/{digest(content)}.json"
        self.documents[path] = content
        return path


@functools.cache
def code_digest(module: str) -> str:
    """Of the module, of all that it imports from this package, and their templates and weights."""
    seen: set[Path] = set()
    pending = [_source(module)]
    while pending:
        path = pending.pop()
        if path not in seen and path.exists():
            seen |= {path, *path.parent.glob("templates/*.*"), *path.parent.glob("*.npz")}
            pending += map(_source, _imports(path))
    return digest([file_digest(path) for path in sorted(seen)])


def _source(module: str) -> Path:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@functools.cache
def _imports(path: Path) -> list[str]:
    found = IMPORT.findall(path.read_text(encoding="utf-8"))
    members = [f"{module}.{name}" for module, names in found for name in re.findall(r"\w+", names)]
    return [module for module, _ in found if module != "phoneloop"] + members
