"""Reading a client's pickle as plain and NumPy data, without ever handing it to `pickle`.

A restricted Unpickler is not enough: NumPy's own constructors can be made to forge pointers, and
a few opcodes to take gigabytes or hours.
"""

import pickletools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_DEPTH, MAX_VALUES = 32, 1_000_000

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERAL = re.compile(r"(SHORT_)?(BIN)?(INT|LONG|FLOAT|UNICODE|BYTES|BYTEARRAY)\d?")
_WITHOUT_EFFECT = ("PROTO", "FRAME", "READONLY_BUFFER")
_NUMPY_NAME = re.compile(r"numpy(\._?core\.\w+)? (_reconstruct|_frombuffer|scalar|dtype|ndarray)")
_OTHER_NAMES = ("_codecs encode", "collections OrderedDict")
_NUMBER_TYPE = re.compile(r"[biuf][1248]|U\d{1,3}")


@dataclass
class _Call:
    """What the pickle wanted to be called. It is only ever looked at."""

    name: str
    arguments: tuple[Any, ...] = ()
    state: Any = None


def read_plain(content: bytes) -> Any:
    try:
        return _Resolver(len(content)).value_of(_structure_of(content), depth=0)
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(
            f"The body is not a pickle of plain and NumPy data ({str(error)[:200]}). Send only "
            "dictionaries, lists, tuples, text, numbers and arrays of numbers."
        ) from error


def _structure_of(content: bytes) -> Any:
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def taken_from(start: int) -> list[Any]:
        items, stack[start:] = stack[start:], []
        return items

    for count, (opcode, argument, _) in enumerate(pickletools.genops(content)):
        if count > 4 * MAX_VALUES:
            raise ValueError(f"it has over {MAX_VALUES:,} values")
        match name := opcode.name:
            case "MARK":
                marks.append(len(stack))
            case "MEMOIZE" | "PUT" | "BINPUT" | "LONG_BINPUT":
                memo[len(memo) if argument is None else argument] = stack[-1]
            case "GET" | "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "EMPTY_LIST" | "EMPTY_DICT":
                stack.append([] if name == "EMPTY_LIST" else {})
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(taken_from(marks.pop() if name == "TUPLE" else -int(name[-1]))))
            case "APPEND" | "APPENDS":
                items = taken_from(marks.pop() if name == "APPENDS" else -1)
                stack[-1].extend(items)
            case "SETITEM" | "SETITEMS":
                items = taken_from(marks.pop() if name == "SETITEMS" else -2)
                stack[-1].update(zip(map(_key, items[::2]), items[1::2], strict=True))
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(_named(str(argument) if argument else " ".join(taken_from(-2))))
            case "REDUCE":
                called, arguments = taken_from(-2)
                stack.append({} if called.name == "OrderedDict" else _Call(called.name, arguments))
            case "BUILD":
                state = stack.pop()
                stack[-1].state = state
            case _ if name in _CONSTANTS or _LITERAL.fullmatch(name):
                stack.append(_CONSTANTS.get(name, argument))
            case _ if name not in (*_WITHOUT_EFFECT, "STOP"):
                raise ValueError(f"it has the instruction {name}")
    return stack.pop()


def _key(key: object) -> str:
    if not isinstance(key, str) and not (isinstance(key, int) and abs(key) < 2**31):
        raise ValueError("a key is neither text nor a small whole number")
    return str(key)


def _named(name: str) -> _Call:
    if name not in _OTHER_NAMES and not _NUMPY_NAME.fullmatch(name):
        raise ValueError(f"it refers to {name.replace(' ', '.')}")
    return _Call(name.rpartition(" ")[2])


class _Resolver:
    """Counts what it makes, since a pickle can mention one value any number of times."""

    def __init__(self, pickle_bytes: int) -> None:
        self._values_left, self._bytes_left = MAX_VALUES, pickle_bytes + 64 * MAX_VALUES

    def value_of(self, item: Any, depth: int) -> Any:
        self._values_left -= 1
        self._bytes_left -= len(item) if isinstance(item, str | bytes | bytearray) else 0
        if depth > MAX_DEPTH or min(self._values_left, self._bytes_left) < 0:
            raise ValueError(f"it nests over {MAX_DEPTH} deep, or has over {MAX_VALUES:,} values")
        if isinstance(item, list | tuple):
            return type(item)(self.value_of(each, depth + 1) for each in item)
        if isinstance(item, dict):
            return {key: self.value_of(each, depth + 1) for key, each in item.items()}
        if not isinstance(item, _Call):
            return item
        return _made(item.name, *self.value_of((item.arguments, item.state), depth + 1))


def _made(name: str, arguments: Any, state: Any) -> Any:
    match name, arguments, state:
        case "dtype", [str(code), *_], [_, "<" | ">" | "|" as order, *_] if _NUMBER_TYPE.fullmatch(
            code
        ):
            return np.dtype(order + code)
        case "scalar", [np.dtype() as dtype, bytes(content)], _:
            return np.frombuffer(content, dtype).item()
        case "_frombuffer", [content, np.dtype() as dtype, shape, order, *_], _:
            return np.frombuffer(content, dtype).reshape(shape, order=order)
        case "_reconstruct", _, [_, shape, np.dtype() as dtype, is_fortran, bytes(content)]:
            return np.frombuffer(content, dtype).reshape(shape, order="F" if is_fortran else "C")
        case "encode", [str(text), "latin1"], _:  # how protocol 2 writes bytes
            return text.encode("latin-1")
        case "ndarray", (), None:
            return None
    raise ValueError(f"it has a {name} that is not of plain numbers")
