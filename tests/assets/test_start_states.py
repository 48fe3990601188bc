"""Start states are pickles, which we read without running them."""

import pickle

import numpy as np
import pytest

from manipgym import DataError
from manipgym.assets.start_states import decode_start_states
from support.server import zipped


def as_file(value):
    """As torch saved them, under NumPy 1."""
    pickled = pickle.dumps(value, protocol=2).replace(b"numpy._core", b"numpy.core")
    return zipped({"archive/data.pkl": pickled})


@pytest.mark.parametrize("shape", [(50, 92), (300,), (1, 45)])
def test_arrays_come_back_exactly(shape):
    states = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_array_equal(decode_start_states(as_file(states)), np.atleast_2d(states))


def test_a_pickle_that_calls_a_function_is_refused(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(DataError, match="refers to"):
        decode_start_states(as_file(Touch()))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "content",
    [b"", as_file([1.0, 2.0]), as_file(np.ones(9, "f4")), as_file(np.full(9, np.nan))],
    ids=["empty", "list", "float32", "nan"],
)
def test_anything_else_is_refused(content):
    with pytest.raises(DataError, match="not a file of start states"):
        decode_start_states(content)
