"""Matrices whose rows are whole lanes, and their product in tiles that stay in registers."""

from typing import Any

import numpy as np
from llvmlite import binding

from phoneloop import simd
from phoneloop.kernels import kernel
from phoneloop.simd import WIDTH

TILE = 4 if binding.get_host_cpu_features().get("avx512f") else 2  # rows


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
            if add:
                simd.store(a + simd.load(out, i, low), out, i, low)
                if j > i:
                    simd.store(b + simd.load(out, j, low), out, j, low)
                if TILE > 2 and k > j:
                    simd.store(c + simd.load(out, k, low), out, k, low)
                if TILE > 2 and m > k:
                    simd.store(d + simd.load(out, m, low), out, m, low)
            else:
                simd.store(a, out, i, low)
                simd.store(b, out, j, low)
                if TILE > 2:
                    simd.store(c, out, k, low)
                    simd.store(d, out, m, low)


@kernel
def extended(vectors: np.ndarray) -> np.ndarray:
    """Each float32 vector, followed by 1 and then zeros."""
    count, dimensions = vectors.shape
    rows = zeros(count, WIDTH, np.float32)
    for n in range(count):
        simd.store(simd.load_or(0, vectors, n, 0), rows, n, 0)
        rows[n, dimensions] = 1
    return rows
