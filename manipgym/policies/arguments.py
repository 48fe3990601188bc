"""The arguments that users give a policy's class or function."""

import ast
import contextlib
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

PolicyArgs = Mapping[str, Any] | Iterable[str]
"""Values by name, or `key=value` texts as on the command line."""

_WORDS = {"true": True, "false": False, "none": None, "null": None}


class _Text(str):
    """A value as it was typed. What it means depends on the parameter that takes it."""


def read_policy_args(given: PolicyArgs) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(sorted(given.items()))
    found: dict[str, Any] = {}
    for item in [given] if isinstance(given, str) else given:
        key, sign, text = (part.strip() for part in item.partition("="))
        key = key.replace("-", "_")
        is_several = re.search(r"[,;]\s*\w+=", text) and _meaning(text) == text
        if not sign or not key.isidentifier() or is_several:
            raise ValueError(
                f"Cannot read the policy's argument {item!r}. Write key=value, with spaces between "
                "several, and quotes within the value if it has a comma and an = of its own."
            )
        if found.setdefault(key, _Text(text)) != text:
            raise ValueError(f"The policy's argument {key} is given twice. Keep one.")
    return dict(sorted(found.items()))


def keywords_for(function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    signature = inspect.signature(function)
    try:
        signature.bind_partial(**arguments)
    except TypeError as error:
        raise ValueError(f"The policy {error}. It takes {signature}.") from error
    return {key: _value(value, signature.parameters.get(key)) for key, value in arguments.items()}


def _value(given: Any, parameter: inspect.Parameter | None) -> Any:
    if not isinstance(given, _Text):
        return given
    value = _meaning(given)
    wants_text = parameter and (
        parameter.annotation in (str, "str") or isinstance(parameter.default, str)
    )
    return str(given) if wants_text and not isinstance(value, str) else value


def _meaning(text: str) -> Any:
    with contextlib.suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        return ast.literal_eval(text)
    return _WORDS.get(text.lower(), str(text))
