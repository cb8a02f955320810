"""Matrices whose rows are whole lanes, and their product in tiles that stay in registers."""

from typing import Any

import numpy as np
from llvmlite import binding

from phoneloop import simd
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH

TILE = 4 if binding.get_host_cpu_features().get("avx512f") else 1  # rows whose sums fit


@kernel
def zeros(rows: int, columns: int, dtype: Any) -> np.ndarray:
    """With `columns` rounded up to whole lanes, and each row on a cache line."""
    columns = -(-columns // WIDTH) * WIDTH
    spare = np.zeros(rows * columns + 16, dtype)
    start = np.int64(-spare.ctypes.data % 64) // spare.itemsize
    return spare[start : start + rows * columns].reshape(rows, columns)


@kernel
def multiply(left: np.ndarray, right: np.ndarray, out: np.ndarray, add: bool) -> None:
    """out = left @ right, or out += that. `right` and `out` may have rows to spare."""
    rows, terms = left.shape
    for low in range(0, right.shape[1], WIDTH):
        for first in range(0, rows, TILE):
            # Unsigned indices need no test for wrapping around. The last row fills a tile up.
            i, j = np.uint64(first), np.uint64(min(first + 1, rows - 1))
            k, m = np.uint64(min(first + 2, rows - 1)), np.uint64(min(first + 3, rows - 1))
            a = b = c = d = simd.fill(0, right)
            for term in range(np.uint64(terms)):
                lanes = simd.load(right, term, low)
                a = simd.multiply_add(left[i, term], lanes, a)
                b = simd.multiply_add(left[j, term], lanes, b)
                c = simd.multiply_add(left[k, term], lanes, c)
                d = simd.multiply_add(left[m, term], lanes, d)
            _put(a, out, i, low, add)
            if TILE > 1 and j > i:
                _put(b, out, j, low, add)
            if TILE > 2 and k > j:
                _put(c, out, k, low, add)
            if TILE > 3 and m > k:
                _put(d, out, m, low, add)


@kernel
def _put(sums: Any, out: np.ndarray, row: int, low: int, add: bool) -> None:
    if add:
        simd.store(sums + simd.load(out, row, low), out, row, low)
    else:
        simd.store(sums, out, row, low)


@kernel
def extended(vectors: np.ndarray) -> np.ndarray:
    """Each float32 vector, followed by 1 and then zeros."""
    count, dimensions = vectors.shape
    rows = zeros(count, WIDTH, np.float32)
    for n in range(count):
        simd.store(simd.load_or(0, vectors, n, 0), rows, n, 0)
        rows[n, dimensions] = 1
    return rows
