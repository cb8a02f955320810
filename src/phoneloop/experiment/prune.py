"""Dropping from a cache what no current run uses."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from phoneloop.errors import PhoneloopError
from phoneloop.experiment import history
from phoneloop.pipeline.graph import CACHE

KEYED = re.compile(r"(?P<key>(.*-|p)?[0-9a-f]{16})(\.json|\.lost|\.pickle)?")
OF_SHARD = re.compile(r"\.?(?P<shard>[0-9a-f]{16})\.(store|json)(\.crc|\.lock)?")


def prune(out: Path, dry_run: bool = False) -> int:
    """In a run's work/ and in its shared cache. Returns the bytes. The caller holds its lock."""
    if not (own := history.read(out / history.PLANNED)):
        raise PhoneloopError(f"{out} has no plan to go by. Run it once more, or delete its work/.")
    unused = [*_unused([out / "work" / name for name in ("lists", "shards", "steps")], [own])]
    for cache in {(out / CACHE).resolve(), Path(own["cache"] or out / CACHE).resolve()}:
        noted = (history.read(path) for path in cache.glob("runs/*.json"))
        others = [history.read(Path(one["run"], history.PLANNED)) for one in noted if one]
        unused += _unused(list(cache.glob("*/")), [own, *filter(None, others)])
    size = sum(file.lstat().st_size for path in unused for file in (path, *path.glob("**/*")))
    for path in () if dry_run else unused:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return size


def _unused(folders: Sequence[Path], plans: Sequence[dict[str, Any]]) -> Iterator[Path]:
    """Only what is named as phoneloop names it."""
    used = {name for plan in plans for name in (*plan["steps"], *plan["shards"])}
    for path in (path for folder in folders if folder.name != "runs" for path in folder.glob("*")):
        if not (named := KEYED.fullmatch(path.name)):
            continue
        if named["key"] not in used:
            yield path
        elif path.is_dir():
            files = ((file, OF_SHARD.fullmatch(file.name)) for file in path.iterdir())
            yield from (file for file, of in files if of and of["shard"] not in used)
