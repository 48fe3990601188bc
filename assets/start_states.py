"""Reading upstream's start-state files without torch, and without running their pickles."""

import io
import math
import pickletools
import zipfile

import numpy as np

from manipgym.assets.origins import UNREADABLE_ARCHIVE, read_member
from manipgym.assets.settings import DataError

_MAX_PICKLE_BYTES = 4 << 20
_ARRAY_GLOBALS = {
    "numpy.core.multiarray _reconstruct",
    "numpy ndarray",
    "numpy dtype",
    "_codecs encode",
}


def decode_start_states(content: bytes) -> np.ndarray:
    """The (rows, 1 + nq + nv) float64 array in a `.pruned_init` file.

    The file is a zip around a pickle of one array. Its shape and bytes are literals in the
    pickle, so they are picked from the opcodes, and no opcode is ever executed.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            (info,) = (i for i in archive.infolist() if i.filename.endswith("/data.pkl"))
            states = _array_literal(read_member(archive, info, _MAX_PICKLE_BYTES))
    except UNREADABLE_ARCHIVE as error:
        raise DataError(f"not a file of start states: {error}") from error
    return np.atleast_2d(states)


def _array_literal(pickled: bytes) -> np.ndarray:
    texts: list[str] = []
    integers: list[int] = []
    tuples: list[list[int]] = []
    for opcode, argument, _ in pickletools.genops(pickled):
        if opcode.name == "GLOBAL":
            if argument not in _ARRAY_GLOBALS:
                raise ValueError(f"it refers to {argument!r}")
        elif opcode.name == "BINUNICODE":
            texts.append(str(argument))
        elif opcode.name.startswith("BININT"):
            integers.append(int(str(argument)))
        elif opcode.name in ("TUPLE1", "TUPLE2") and integers:
            tuples.append(integers[-int(opcode.name[-1]) :])
            integers.clear()
    if len(tuples) < 2 or not {"f8", "<"} <= set(texts):
        raise ValueError("it holds no float64 array")
    shape = tuples[1]  # the first tuple is the placeholder shape that NumPy always writes
    values = np.frombuffer(max(texts, key=len).encode("latin-1"), "<f8")
    if values.size != math.prod(shape) or not np.isfinite(values).all():
        raise ValueError("its values are incomplete or not finite")
    return values.reshape(shape)
