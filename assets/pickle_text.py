"""Reading what a pickle says, as plain data. Nothing that it names is imported or called."""

import pickletools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

_MAX_OPCODES = 2_000_000
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_FILLING = ("APPEND", "APPENDS", "SETITEM", "SETITEMS")


@dataclass
class Call:
    """One that the pickle asks for, by the function's bare name."""

    name: str
    arguments: Any
    state: Any = None


def described_in(pickled: bytes, names: Collection[str]) -> Any:
    """Literals, lists and `Call`s. A dictionary is a list of its keys and values in turn.

    A name that is not among `names` is a ValueError.
    """
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}
    for count, (opcode, argument, _) in enumerate(pickletools.genops(pickled)):
        if count > _MAX_OPCODES:
            raise ValueError(f"its pickle has over {_MAX_OPCODES:,} parts")
        if (code := opcode.name) == "MARK":
            marks.append(len(stack))
        elif code.endswith("PUT") or code == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif code.endswith("GET"):
            stack.append(memo[argument])
        elif code not in ("PROTO", "FRAME", "STOP"):
            is_marked = pickletools.markobject in opcode.stack_before
            wanted = len(opcode.stack_before) - (code in (*_FILLING, "BUILD"))
            start = marks.pop() if is_marked else len(stack) - wanted
            taken, stack[start:] = stack[start:], []
            if code in _FILLING:
                stack[-1].extend(taken)
            elif code == "BUILD":
                (stack[-1].state,) = taken
            else:
                stack.append(_made(opcode, argument, taken, names))
    return stack[-1]


def _made(
    opcode: pickletools.OpcodeInfo, argument: Any, taken: list[Any], names: Collection[str]
) -> Any:
    if (code := opcode.name).endswith("GLOBAL"):
        if (name := (argument or " ".join(taken))).rpartition(" ")[2] not in names:
            raise ValueError(f"it refers to {name[:80]!r}")
        return name.rpartition(" ")[2]
    if code == "REDUCE":
        return Call(*taken)
    if code == "BINPERSID":
        return taken[0]
    if code.removeprefix("EMPTY_").startswith(("TUPLE", "LIST", "DICT")):
        return taken
    if code in _CONSTANTS or (opcode.arg and not opcode.stack_before):
        return _CONSTANTS.get(code, argument)
    raise ValueError(f"its pickle has {code}, which no array needs")
