"""Whatever pickle writes of plain and NumPy data is read, and nothing else is."""

import collections
import contextlib
import os
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from manipgym.serving.plain_pickles import read_plain

KINDS = st.sampled_from(["<f4", ">f8", "<i8", "u1", "?", "<f2"])
ARRAYS = arrays.arrays(KINDS, arrays.array_shapes(min_dims=0, max_dims=3, max_side=3))
LEAVES = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary(min_size=1)),
    *(ARRAYS, ARRAYS.map(np.transpose), ARRAYS.map(lambda array: array.flat[0])),
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)
ACTION = {"0": {"action": np.zeros(16, np.float32), "base_motion": [np.float64(1), 0, 0.5]}}


@given(VALUES, st.integers(2, pickle.HIGHEST_PROTOCOL))
def test_it_agrees_with_pickle(value, protocol):
    np.testing.assert_equal(read_plain(pickle.dumps([value, value], protocol)), [value, value])


def test_what_policies_commonly_send_besides():
    sent = collections.OrderedDict(
        {0: np.str_("ee_pose"), "empty": np.zeros(0), "cut": np.arange(9)[::2]}
    )
    expected = {"0": "ee_pose", "empty": [], "cut": [0, 2, 4, 6, 8]}
    np.testing.assert_equal(read_plain(pickle.dumps(sent, 5)), expected)
    as_numpy_1_wrote = pickle.dumps(ACTION, 2).replace(b"numpy._core", b"numpy.core")
    np.testing.assert_equal(read_plain(as_numpy_1_wrote), ACTION)


class Calls:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def test_nothing_is_called(tmp_path):
    with pytest.raises(ValueError, match=r"it refers to \w+\.mkdir"):
        read_plain(pickle.dumps({"0": Calls(os.mkdir, (str(tmp_path / "made"),))}))
    assert not list(tmp_path.iterdir())


HOSTILE = {
    "objects": pickle.dumps(np.array([{}], object)),
    "forged pointers": pickle.dumps(Calls(np.ndarray, ((1,), "O", b"A" * 8))),
    "huge array": pickle.dumps(Calls(np.ndarray, ((10**12,),))),
    "other numpy function": pickle.dumps(Calls(np.load, ("x",))),
    "huge length": b"\x80\x04\x8e" + (2**60).to_bytes(8, "little"),
    "deep": b"\x80\x04N" + b"\x85" * 100_000 + b".",
    "doubling": b"\x80\x04N\x94" + b"".join(b"h%c\x86\x94" % i for i in range(30)) + b".",
    "doubling key": b"\x80\x04}N\x94" + b"".join(b"h%c\x86\x94" % i for i in range(99)) + b"Ns.",
    "cycle": b"\x80\x04]\x94h\x00a.",
    "persistent id": b"Pname\n.",
    "empty": b"",
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_pickle_is_refused(name):
    with pytest.raises(ValueError, match="not a pickle of plain and NumPy data"):
        read_plain(HOSTILE[name])


@settings(max_examples=500)
@given(st.data(), st.sampled_from([2, 4, 5]))
def test_damage_gives_a_value_or_a_clear_error(data, protocol):
    content = bytearray(pickle.dumps(ACTION, protocol))
    for place in data.draw(st.lists(st.integers(0, len(content) - 1), min_size=1, max_size=3)):
        content[place] = data.draw(st.integers(0, 255))
    with contextlib.suppress(ValueError):
        assert "_Call" not in repr(read_plain(bytes(content)))
