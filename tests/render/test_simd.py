"""Simd against NumPy."""

import numba
import numpy as np

from manipgym.envs.jit import simd
from manipgym.envs.jit import simd_memory as memory
from manipgym.envs.jit.simd_memory import load, save


def test_arithmetic_has_numpys_bits_and_nan_picks_the_second():
    @numba.njit
    def work(x, y, out):
        a, b = load(x, 0), load(y, 0)
        save(out, 0, simd.sqrt(abs(a * b + 0.1)) / (3 - b))
        save(out, 1, simd.where((a < b) | ~(a > 0), simd.floor(a), -simd.ceil(b)))
        save(out, 2, simd.lesser(a, b))
        return simd.bits_of(a >= b)

    a, b = np.random.default_rng(0).normal(0, 5, (2, 16)).astype(np.float32)
    a[3], out = np.nan, np.zeros((3, 16), np.float32)
    assert work(a, b, out) == sum(1 << int(i) for i in np.flatnonzero(a >= b))
    np.testing.assert_array_equal(out[0], np.sqrt(abs(a * b + np.float32(0.1))) / (3 - b))
    np.testing.assert_array_equal(out[1], np.where((a < b) | ~(a > 0), np.floor(a), -np.ceil(b)))
    np.testing.assert_array_equal(out[2], np.fmin(a, b))


def test_gathering_and_saving_side_by_side():
    @numba.njit
    def work(table, indices, singles, pairs, quads):
        chosen = load(indices, 0)
        save(singles, 0, memory.gather(table.ctypes.data, chosen, np.float32))
        for row, values in enumerate(memory.gather_pairs(table, chosen)):
            save(pairs, row, values)
        memory.save_quads(quads, 1, memory.gather_quads(table, chosen))

    table = np.arange(1000, dtype=np.float32) / 2
    indices = np.random.default_rng(0).integers(0, 996, 16, np.int32)
    singles, pairs, quads = (np.zeros(shape, np.float32) for shape in (16, (2, 16), (2, 16, 4)))
    work(table, indices, singles, pairs, quads)
    np.testing.assert_array_equal(singles, table[indices])
    np.testing.assert_array_equal(pairs, [table[indices], table[indices + 1]])
    np.testing.assert_array_equal(quads[1], table[indices[:, None] + np.arange(4)])
    assert not quads[0].any()


def test_appending_keeps_the_order_for_every_set_of_lanes():
    @numba.njit
    def work(out, counts):
        for bits in range(len(counts)):
            counts[bits] = memory.append(out[bits], 2, simd.lane_numbers() + 1, bits)

    out, counts = np.zeros((1 << 16, 18), np.int32), np.zeros(1 << 16, int)
    work(out, counts)
    is_chosen = (np.arange(1 << 16)[:, None] >> np.arange(16) & 1).astype(bool)
    np.testing.assert_array_equal(counts, 2 + is_chosen.sum(axis=1))
    appended = out[:, 2:][np.arange(16) < counts[:, None] - 2]
    np.testing.assert_array_equal(appended, np.nonzero(is_chosen)[1] + 1)
    assert not out[:, :2].any()


def test_the_maximum_of_packed_lanes_is_that_of_their_integers():
    @numba.njit
    def work(address, high, low):
        lanes = simd.packing_order(load(high, 0))
        wide, narrow = simd.pack(lanes, low), simd.pack(simd.first_lanes(load(high, 0), 4), low)
        memory.save_at(address, simd.maximum(wide, memory.load_at(address, wide)))
        memory.save_at(address + 128, simd.maximum(narrow, memory.load_at(address + 128, narrow)))

    generator = np.random.default_rng(0)
    high = generator.choice(np.float32([-1, 0.5, 2]), 16).view(np.int32)
    before = generator.choice(np.float32([0, 0.5, np.inf]), 21).view(np.int32).astype(int) << 32
    before |= generator.integers(0, 1 << 32, 21)
    after, packed = before.copy(), high.astype(int) << 32 | 1 << 31
    work(after.ctypes.data, high, 1 << 31)
    np.testing.assert_array_equal(after, np.maximum(before, [*packed, *packed[:4], 0]))
