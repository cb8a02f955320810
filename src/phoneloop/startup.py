"""Imports: a quicker start for phoneloop's own processes, and the libraries of the extra."""

import gc
import importlib.util
import os
from collections.abc import Iterator
from contextlib import contextmanager

from phoneloop.errors import PhoneloopError


@contextmanager
def lean_imports() -> Iterator[None]:
    """For a process's first import of NumPy and Numba.

    BLAS's idle threads would spin, and the collector would keep walking Numba's many objects.
    """
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def require_extra(what: str, *modules: str) -> None:
    """For use before any work starts. It imports nothing."""
    if not all(map(importlib.util.find_spec, modules)):
        raise PhoneloopError(
            f"{what} needs the extra `encoder`. In phoneloop's folder, run: "
            "python -m pip install --editable '.[encoder]'"
        )
