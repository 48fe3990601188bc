"""Finding the object that a user has named."""

import os
import pkgutil
import sys
from typing import Any


def import_named(what: str, name: str) -> Any:
    """`module:attr`, from the working folder too."""
    if os.curdir not in sys.path:
        sys.path.append(os.curdir)
    try:
        return pkgutil.resolve_name(name.strip())
    except (AttributeError, ImportError, ValueError) as error:
        raise ValueError(
            f"Cannot load the {what} {name!r}: {error}. Write module:attr, for a module that is "
            "installed or lies in the working folder."
        ) from error
