"""Start states are pickles, which we read without running them."""

import io
import itertools
import pickle

import numpy as np
import pytest

from manipgym import DataError
from manipgym.assets.start_states import decode_start_states
from support.server import zipped

FORMS = [2, 3, 4, 5, np.save, np.savez_compressed]


def as_file(value, form=2):
    """By a protocol of pickle, or by one of NumPy's functions."""
    if callable(form):
        form(file := io.BytesIO(), value)
        return file.getvalue()
    pickled = pickle.dumps(value, protocol=form)
    as_under_numpy_1 = pickled.replace(b"numpy._core", b"numpy.core")
    return zipped({"archive/data.pkl": as_under_numpy_1 if form == 2 else pickled})


@pytest.mark.parametrize("form", FORMS)
def test_arrays_come_back_exactly(form):
    for shape, order in itertools.product([(50, 92), (300,), (1, 45)], "CF"):
        states = np.asarray(np.random.default_rng(0).normal(size=shape), order=order)
        found = decode_start_states(as_file(states, form))
        np.testing.assert_array_equal(found, np.atleast_2d(states), strict=True)
    assert decode_start_states(as_file(np.array([]), form)).shape == (0, 0)


@pytest.mark.parametrize("form", FORMS)
def test_a_pickle_that_calls_a_function_is_refused(form, tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(DataError, match="not one float64" if callable(form) else "refers to"):
        decode_start_states(as_file(Touch(), form))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("form", FORMS)
def test_anything_else_is_refused(form):
    values = [np.ones(9, "f4"), np.full(9, np.nan), np.ones((2, 3, 4)), {"states": np.ones(9)}]
    values += [] if callable(form) else [[1.0, 2.0], [np.ones(9), np.zeros(9)]]
    cut_short = as_file(np.ones((5, 9)), form)[:-30]
    for content in (b"", cut_short, *(as_file(value, form) for value in values)):
        with pytest.raises(DataError, match="not a file of start states"):
            decode_start_states(content)
