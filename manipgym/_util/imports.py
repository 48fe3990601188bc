"""Finding the objects that `module:attr` strings name, and running users' code."""

import contextlib
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from typing import Any

Lazy = str | Callable[..., Any]
"""A class or function, or its `module:attr`, which is imported only when it is needed."""


def load(lazy: Lazy) -> Any:
    return pkgutil.resolve_name(lazy) if isinstance(lazy, str) else lazy


def path_of(lazy: Lazy) -> str:
    return lazy if isinstance(lazy, str) else f"{lazy.__module__}:{lazy.__qualname__}"


def import_named(what: str, name: str) -> Any:
    """A user's `module:attr`, from the working folder too."""
    if os.curdir not in sys.path:
        sys.path.append(os.curdir)
    try:
        return pkgutil.resolve_name(name.strip())
    except (AttributeError, ImportError, ValueError) as error:
        raise ValueError(
            f"Cannot load the {what} {name!r}: {error}. Write module:attr, for a module that is "
            "installed or lies in the working folder."
        ) from error


@contextlib.contextmanager
def refusing_quiet_exit(what: str) -> Iterator[None]:
    """If users' code calls `sys.exit(0)` halfway, the work must not seem to have been done."""
    try:
        yield
    except SystemExit as error:
        if error.code:
            raise
        raise ValueError(
            f"The {what} called sys.exit({error.code}) before the work was done. Take that call "
            "out; if it is in a module's top level, put it under `if __name__ == '__main__':`."
        ) from error
