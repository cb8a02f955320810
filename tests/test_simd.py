"""The explicit vectors and their product against NumPy."""

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phoneloop import simd, tiles


@numba.njit
def log_and_back(x):
    out = np.full((2, len(x) + 1), np.nan, np.float32)
    for low in range(0, len(x), simd.WIDTH):
        logarithms = simd.log2(simd.load_or(1, x, low))
        simd.store_within(logarithms, out[0][:-1], low)
        simd.store_within(simd.exp2(logarithms), out[1][:-1], low)
    return out


@given(st.integers(1, 100), st.integers(0, 99))
def test_logarithms_and_powers_fill_a_row_and_no_more(size, seed):
    x = np.random.default_rng(seed).uniform(1e-3, 1, size).astype("f")
    found = log_and_back(x)
    np.testing.assert_allclose(found[0, :-1], np.log2(x), atol=1e-6)
    np.testing.assert_allclose(found[1, :-1], x, rtol=4e-6)
    assert np.isnan(found[:, -1]).all()


@given(st.integers(1, 9), st.integers(0, 9), st.integers(1, 2), st.booleans(), st.integers(0, 99))
def test_the_product_of_any_shape(rows, terms, vectors, add, seed):
    random, columns = np.random.default_rng(seed), vectors * simd.WIDTH
    shapes = (rows, terms), (terms, columns), (rows + 1, columns)
    left, right, out = (random.normal(size=shape).astype("f") for shape in shapes)
    expected = np.vstack([left @ right + add * out[:-1], out[-1]])
    tiles.multiply(left, right, out, add)
    np.testing.assert_allclose(out, expected, atol=1e-5)


def test_the_product_of_pairs_is_exact():
    random = np.random.default_rng(0)
    left = random.integers(-999, 999, (5, 7, 2), np.int16)
    right = random.integers(-999, 999, (7, simd.WIDTH, 2), np.int16)
    out = np.zeros((5, simd.WIDTH), np.float32)
    tiles.multiply(*(pairs.view(np.int32)[..., 0].copy() for pairs in (left, right)), out, False)
    assert np.array_equal(out, np.einsum("ikp,kjp->ij", left.astype(int), right))
