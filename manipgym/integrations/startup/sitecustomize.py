"""Python runs this as it starts, if this folder is on PYTHONPATH.

That may be any Python 3, with or without manipgym, so this file stays plain and quick.
"""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from typing import Any

PACKAGES = ("libero", "liberoplus", "liberopro")


class LiberoFinder:
    """It comes before sys.path, on which scripts often put a checkout of LIBERO first."""

    def find_spec(self, name: str, *_: object) -> Any:
        if name.partition(".")[0] not in PACKAGES:
            return None
        if not importlib.util.find_spec("manipgym"):
            raise ImportError(
                f"`manipgym run` cannot give {name} to {sys.executable}, which lacks manipgym. "
                "Install it there."
            )
        return importlib.import_module("manipgym.integrations.libero.modules").spec_of(name)


def _run_the_one_that_this_hides() -> None:
    others = [p for p in sys.path if Path(p).resolve() != Path(__file__).parent.resolve()]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    _run_the_one_that_this_hides()
    sys.meta_path.insert(0, LiberoFinder())
