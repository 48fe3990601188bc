"""Start states are pickles, which we read without running them."""

import contextlib
import io
import itertools
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manipgym import DataError
from manipgym.assets.start_states import decode_start_states
from support.envs import DATA
from support.server import zipped

FORMS = [0, 1, 2, 3, 4, 5, np.save, np.savez_compressed]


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

    with pytest.raises(DataError, match="not one array" if callable(form) else "refers to"):
        decode_start_states(as_file(Touch(), form))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("form", FORMS)
def test_anything_else_is_refused(form):
    values = [np.ones(9, "i8"), np.full(9, np.nan), np.ones((2, 3, 4)), {"states": np.ones(9)}]
    values += [] if callable(form) else [[1.0, 2.0], [np.ones(9), np.zeros(8)], "text"]
    cut_short = as_file(np.ones((5, 9)), form)[:-30]
    for content in (b"", cut_short, *(as_file(value, form) for value in values)):
        with pytest.raises(DataError, match="not a file of start states"):
            decode_start_states(content)


@pytest.mark.parametrize("protocol", range(6))
def test_rows_as_scripts_collect_them(protocol):
    states = np.arange(12.0).reshape(3, 4) / 8
    for value in (list(states), tuple(states), states.tolist(), states.astype("f4")):
        for content in (as_file(value, protocol), pickle.dumps(value, protocol)):
            np.testing.assert_array_equal(decode_start_states(content), states, strict=True)


def test_what_torch_itself_has_saved():
    """As oracle/record_start_files.py wrote them."""
    states = np.arange(12.0).reshape(3, 4) / 8
    with zipfile.ZipFile(DATA / "start_files.zip") as files:
        assert len(files.namelist()) == 10
        for name in files.namelist():
            np.testing.assert_array_equal(decode_start_states(files.read(name)), states, name)


def test_of_several_arrays_the_one_named_states_counts():
    np.savez(named := io.BytesIO(), seeds=np.arange(2), states=np.ones((2, 3)))
    assert decode_start_states(named.getvalue()).shape == (2, 3)
    np.savez(unnamed := io.BytesIO(), np.ones(3), np.ones(3))
    with pytest.raises(DataError, match="one named states"):
        decode_start_states(unnamed.getvalue())


def test_a_small_file_cannot_ask_for_much_memory():
    with pytest.raises(DataError, match="over 64 MiB"):
        decode_start_states(pickle.dumps([np.ones(10_000)] * 100_000))


@settings(max_examples=300)
@given(st.integers(0, 5), st.integers(0, 400), st.integers(0, 3), st.binary(max_size=3))
def test_a_damaged_pickle_is_read_or_refused(protocol, place, count, inserted):
    whole = pickle.dumps([np.ones(2), np.zeros(2)], protocol)
    with contextlib.suppress(DataError):
        assert decode_start_states(whole[:place] + inserted + whole[place + count :]).ndim == 2
