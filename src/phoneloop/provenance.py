"""What a module's results depend on, beyond its arguments: code, data files and libraries."""

import ast
import functools
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from phoneloop.files import digest, file_digest

PACKAGE = Path(__file__).parent
DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml"}
DATA_FILES = ("*.npz", "*.tsv", "templates/*.*")  # beside a module


@functools.cache
def provenance(*modules: str) -> dict[str, str]:
    """A digest of these modules and of all that they import, and each library's version."""
    sources: dict[Path, str] = {}
    libraries: set[str] = set()
    pending = [_source(name) or Path(str(sys.modules[name].__file__)) for name in modules]
    while pending:
        if (path := pending.pop()) not in sources:
            sources[path], imports = _parse(path)
            pending += filter(None, map(_source, imports))
            libraries |= {name.partition(".")[0] for name in imports}
    data = [_data_digest(folder) for folder in {path.parent for path in sources}]
    found = {"its code": digest(sorted([*sources.values(), *data]))}
    for name in sorted(libraries - sys.stdlib_module_names - {"phoneloop"}):
        if version := _version(name):
            found[f"{name}'s version"] = version
    return found


@functools.cache
def _parse(path: Path) -> tuple[str, list[str]]:
    """A digest that leaves out comments, docstrings and layout, and the names that are imported."""
    tree = ast.parse(path.read_bytes())
    imports: list[str] = []
    for statement in _statements(tree):
        if isinstance(statement, ast.Import):
            imports += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            module = str(statement.module)
            imports += [module, *(f"{module}.{alias.name}" for alias in statement.names)]
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            statement.value.value = ""
    return digest(ast.dump(tree)), imports


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """All but those under `if TYPE_CHECKING`, which never run."""
    for child in ast.iter_child_nodes(node):
        is_typing = isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"
        if not is_typing and not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)


@functools.cache
def _source(name: str) -> Path | None:
    package, *parts = name.split(".")
    if package != "phoneloop" or not parts:
        return None
    path = PACKAGE.joinpath(*parts)
    return next(filter(Path.is_file, [path / "__init__.py", path.with_suffix(".py")]), None)


@functools.cache
def _data_digest(folder: Path) -> str:
    return digest([file_digest(path) for kind in DATA_FILES for path in sorted(folder.glob(kind))])


@functools.cache
def _version(module: str) -> str:
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(DISTRIBUTIONS.get(module, module))
    return ""  # an extra that is not installed
