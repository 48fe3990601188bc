"""Reading files of start states without torch, and without running their pickles."""

import contextlib
import io
import math
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from manipgym.assets.origins import UNREADABLE_ARCHIVE, read_member
from manipgym.assets.pickle_text import Call, described_in
from manipgym.assets.settings import DataError

MAX_STATES_BYTES = 64 << 20
_STORAGES = {"DoubleStorage": "<f8", "FloatStorage": "<f4"}
_NAMES = (
    *("_reconstruct", "_frombuffer", "ndarray", "dtype", "encode", "bytes", "bytearray"),
    *("_rebuild_tensor_v2", "OrderedDict", *_STORAGES),
)
_NO_ARRAY = "it is not one array of floats, or a list of rows"


def decode_start_states(content: bytes) -> np.ndarray:
    """The (rows, 1 + nq + nv) float64 array in a file that torch, pickle or NumPy has saved."""
    try:
        states = _array_in(content)
        if states.ndim > 2 or not np.isfinite(states).all():
            raise ValueError(f"its values of shape {states.shape} are not rows of finite numbers")
    except UNREADABLE_ARCHIVE as error:
        raise DataError(f"not a file of start states: {error}") from error
    except (AttributeError, LookupError, OverflowError, TypeError) as error:
        raise DataError(f"not a file of start states: {_NO_ARRAY}") from error
    return np.atleast_2d(np.array(states, float, order="C")) if states.size else np.zeros((0, 0))


def _array_in(content: bytes) -> np.ndarray:
    if content.startswith(np.lib.format.MAGIC_PREFIX):
        return _npy_array(content)
    if not content.startswith(b"PK"):
        return _rows(described_in(content, _NAMES), dict[str, bytes]().__getitem__)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(info.file_size for info in archive.infolist()) > MAX_STATES_BYTES:
            raise ValueError(f"unpacked, it is over the limit of {MAX_STATES_BYTES >> 20} MiB")
        files = {info.filename: read_member(archive, info) for info in archive.infolist()}
    names = [name for name in files if name.endswith(("/data.pkl", ".npy"))]
    if len(names) != 1 and "states.npy" not in names:
        raise ValueError("it has to hold one array, or one named states")
    if (name := "states.npy" if names[1:] else names[0]).endswith(".npy"):
        return _npy_array(files[name])
    folder = name.removesuffix(".pkl")
    return _rows(described_in(files[name], _NAMES), lambda key: files[f"{folder}/{key}"])


def _npy_array(content: bytes) -> np.ndarray:
    """Not `np.load`, which sets aside as much memory as the header asks for."""
    np.lib.format.read_magic(file := io.BytesIO(content))
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    return _shaped(file.read(), dtype.str, shape, is_fortran)


def _rows(described: Any, storage: Callable[[str], bytes]) -> np.ndarray:
    if isinstance(described, Call):
        return _array(described, storage)
    rows, size_bytes = [], 0
    for row in described:
        is_plain = isinstance(row, list) and all(isinstance(x, int | float) for x in row)
        rows.append(np.array(row, float) if is_plain else _array(row, storage))
        if (size_bytes := size_bytes + rows[-1].nbytes) > MAX_STATES_BYTES:
            raise ValueError(f"its rows take over {MAX_STATES_BYTES >> 20} MiB")
    with contextlib.suppress(ValueError):
        return np.array(rows)
    raise ValueError("its rows differ in length")


def _array(call: Call, storage: Callable[[str], bytes]) -> np.ndarray:
    if call.name == "_rebuild_tensor_v2":
        (_, kind, key, *_), offset, shape, strides, *_ = call.arguments
        size, raw = np.dtype(_STORAGES[kind]).itemsize, storage(key)
        if math.prod(map(abs, shape)) * size > len(raw):
            raise ValueError("its values are incomplete")
        return np.ndarray(shape, _STORAGES[kind], raw, offset * size, [s * size for s in strides])
    if call.name == "_frombuffer":  # protocol 5
        raw, dtype, shape, order = call.arguments
        is_fortran = order == "F"
    else:
        _, shape, dtype, is_fortran, raw = call.state
    if isinstance(raw, Call):  # protocols up to 2 hold bytes as text
        raw = "".join(raw.arguments[:1]).encode("latin-1")
    return _shaped(raw, dtype.state[1] + dtype.arguments[0], shape, is_fortran)


def _shaped(raw: bytes, dtype: str, shape: Any, is_fortran: bool) -> np.ndarray:
    if dtype not in ("<f8", "<f4", ">f8", ">f4"):
        raise ValueError(_NO_ARRAY)
    if len(raw) != math.prod(map(abs, shape)) * int(dtype[-1]):
        raise ValueError("its values are incomplete")
    return np.frombuffer(raw, dtype).reshape(shape, order="F" if is_fortran else "C")
