"""Simd against NumPy."""

import numba
import numpy as np

from manipgym.envs.jit import simd


def test_arithmetic_has_numpys_bits_and_nan_picks_the_second():
    @numba.njit
    def work(x, y, out):
        a, b = simd.load(x), simd.load(y)
        simd.save(out[0], simd.sqrt(abs(a * b + 0.1)) / (3 - b))
        simd.save(out[1], simd.where((a < b) | ~(a > 0), simd.floor(a), -simd.ceil(b)))
        simd.save(out[2], simd.lesser(a, b))
        return simd.bits_of(a >= b)

    a, b = np.random.default_rng(0).normal(0, 5, (2, 16)).astype(np.float32)
    a[3], out = np.nan, np.zeros((3, 16), np.float32)
    assert work(a, b, out) == sum(1 << int(i) for i in np.flatnonzero(a >= b))
    np.testing.assert_array_equal(out[0], np.sqrt(abs(a * b + np.float32(0.1))) / (3 - b))
    np.testing.assert_array_equal(out[1], np.where((a < b) | ~(a > 0), np.floor(a), -np.ceil(b)))
    np.testing.assert_array_equal(out[2], np.fmin(a, b))


def test_gathering():
    @numba.njit
    def work(address, indices, out):
        simd.save(out[16], simd.gather(address, simd.load(indices), np.float32))
        for column, values in enumerate(simd.gather_rows(address, simd.load(indices))):
            simd.save(out[column], values)

    table, out = np.arange(1000, dtype=np.float32) / 2, np.zeros((17, 16), np.float32)
    indices = np.random.default_rng(0).integers(0, 984, 16, np.int32)
    work(table.ctypes.data, indices, out)
    np.testing.assert_array_equal(out, table[indices + np.arange(17)[:, None] % 16])
