"""Reading files of start states without torch, and without running their pickles."""

import io
import math
import pickletools
import zipfile

import numpy as np

from manipgym.assets.origins import UNREADABLE_ARCHIVE, read_member
from manipgym.assets.settings import DataError

_MAX_ARRAY_BYTES = 4 << 20
_ARRAY_GLOBALS = ("_reconstruct", "_frombuffer", "ndarray", "dtype", "encode", "bytes")
_NO_ARRAY = "it is not one float64 array"

Literal = tuple[list[int], bytes, bool]
"""An array's shape, its bytes, and whether those are in Fortran's order."""


def decode_start_states(content: bytes) -> np.ndarray:
    """The (rows, 1 + nq + nv) float64 array in a `.pruned_init`, `.npz` or `.npy` file.

    The first is a zip around a pickle of one array. Its shape and bytes are literals in the
    pickle, so they are picked from the opcodes, and no opcode is ever executed.
    """
    try:
        is_npy = content.startswith(np.lib.format.MAGIC_PREFIX)
        shape, raw, is_fortran = _npy_literal(content) if is_npy else _zipped_literal(content)
        values = np.frombuffer(raw, "<f8")
        if values.size != math.prod(shape) or not np.isfinite(values).all():
            raise ValueError("its values are incomplete or not finite")
        if len(shape) > 2:
            raise ValueError(f"its shape {tuple(shape)} is not that of rows")
        states = np.ascontiguousarray(values.reshape(shape, order="F" if is_fortran else "C"))
    except UNREADABLE_ARCHIVE as error:
        raise DataError(f"not a file of start states: {error}") from error
    return np.atleast_2d(states) if states.size else np.zeros((0, 0))


def _zipped_literal(content: bytes) -> Literal:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        infos = [i for i in archive.infolist() if i.filename.endswith(("/data.pkl", ".npy"))]
        if len(infos) != 1:
            raise ValueError(_NO_ARRAY)
        member = read_member(archive, infos[0], _MAX_ARRAY_BYTES)
    return _npy_literal(member) if infos[0].filename.endswith(".npy") else _pickled_literal(member)


def _npy_literal(content: bytes) -> Literal:
    """Not `np.load`, which sets aside as much memory as the header asks for."""
    np.lib.format.read_magic(file := io.BytesIO(content))
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype != "<f8":
        raise ValueError(_NO_ARRAY)
    return list(shape), file.read(), is_fortran


def _pickled_literal(pickled: bytes) -> Literal:
    """torch writes protocol 2, which holds bytes as text. LIBERO-PRO's generator writes 4."""
    texts: list[str] = [""]
    buffers: list[bytes] = []
    integers: list[int] = []
    tuples: list[list[int]] = []
    last_flag = False
    for opcode, argument, _ in pickletools.genops(pickled):
        if opcode.name.endswith("GLOBAL"):
            if str(name := argument or texts[-1]).rpartition(" ")[2] not in _ARRAY_GLOBALS:
                raise ValueError(f"it refers to {name!r}")
        elif opcode.name in ("EMPTY_LIST", "EMPTY_DICT"):
            raise ValueError(_NO_ARRAY)
        elif opcode.name in ("NEWTRUE", "NEWFALSE"):
            last_flag = opcode.name == "NEWTRUE"
        elif isinstance(argument, str):
            texts.append(argument)
        elif isinstance(argument, bytes | bytearray):
            buffers.append(bytes(argument))
        elif opcode.name.startswith("BININT"):
            integers.append(int(str(argument)))
        elif opcode.name in ("TUPLE1", "TUPLE2") and integers:
            tuples.append(integers[-int(opcode.name[-1]) :])
            integers.clear()
    is_buffer = "_frombuffer" in texts  # protocol 5. The others first give a placeholder's shape.
    if not (shapes := tuples[not is_buffer :]) or not {"f8", "<"} <= set(texts):
        raise ValueError(_NO_ARRAY)
    raw = buffers[-1] if buffers else max(texts, key=len).encode("latin-1")
    is_empty = 0 in shapes[0]
    return shapes[0], b"" if is_empty else raw, "F" in texts if is_buffer else last_flag
