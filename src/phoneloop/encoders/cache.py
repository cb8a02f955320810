"""The user's cache, for what is derived from an encoder's weights and serves every run."""

import contextlib
import os
import tempfile
from pathlib import Path

from phoneloop.errors import PhoneloopError
from phoneloop.files import digest, file_digest, write_text

VARIABLE = "PHONELOOP_CACHE"


def find_cached(name: str) -> Path | None:
    """A cache that cannot be written, as on many cluster nodes, is still read."""
    for root in (_home(), _temporary()):
        if os.access(root / name, os.R_OK) and (root == _home() or _is_private(root)):
            return root / name
    return None


def writable_cache() -> Path:
    with contextlib.suppress(OSError):
        _home().mkdir(parents=True, exist_ok=True)
        if os.access(_home(), os.W_OK):
            return _home()
    with contextlib.suppress(OSError):
        _temporary().mkdir(mode=0o700, exist_ok=True)
        if _is_private(_temporary()):
            return _temporary()
    raise PhoneloopError(f"{_home()} cannot be written. Set {VARIABLE} to a folder that can.")


def remembered_digest(path: Path) -> str:
    """The file's SHA-256. It is read again only if it may have changed."""
    stat = path.stat()
    key = digest(str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    note = find_cached(f"digests/{key}")
    if note and len(remembered := note.read_text()) == 64:
        return remembered
    found = file_digest(path)
    with contextlib.suppress(OSError, PhoneloopError):
        write_text(writable_cache() / "digests" / key, found)
    return found


def _home() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get(VARIABLE) or caches / "phoneloop")


def _temporary() -> Path:
    return Path(tempfile.gettempdir(), f"phoneloop-{os.getuid()}")


def _is_private(folder: Path) -> bool:
    """Anyone can make a folder of that name, and put a graph of their own in it."""
    stat = folder.lstat()
    return stat.st_uid == os.getuid() and not stat.st_mode & 0o077
