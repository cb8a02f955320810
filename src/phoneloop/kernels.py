"""How functions are compiled with Numba, and kept for the next process."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding

from phoneloop.files import digest, file_digest

OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "nsz", "arcp", "reassoc"},
}


def kernel(function: Callable[..., Any]) -> Any:
    """Numba caches beside the source, or else in the user's cache folder or NUMBA_CACHE_DIR.

    It names the cache after the function, and watches only the function's own file. So the name
    gets a digest of all else that goes into the machine code.
    """
    function.__qualname__ += f"_{_context(function.__module__)}"
    try:
        return numba.njit(cache=True, **OPTIONS)(function)
    except RuntimeError:  # nothing is writable, so each process compiles for itself
        return numba.njit(**OPTIONS)(function)


@functools.cache
def _context(module: str) -> str:
    """Of the processor, and of the constants, kernels and modules that a module has imported."""
    parts = [binding.get_host_cpu_features().flatten(), file_digest(__file__)]
    for value in vars(sys.modules[module]).values():
        if isinstance(value, int | float | tuple):
            parts.append(repr(value))
        elif (owner := inspect.getmodule(value)) and owner.__name__.startswith("phoneloop."):
            parts += [file_digest(str(owner.__file__)), getattr(value, "__qualname__", "")]
            if owner is value:  # a whole module, whose kernels may call others
                parts.append(_context(owner.__name__))
    return digest(parts)
