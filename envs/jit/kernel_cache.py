"""Keeping kernels' machine code between runs.

numba's own cache runs damaged code, cannot be read where it cannot be written, and shares an index
between writers. This one has a sealed file for each signature, and nothing else.
"""

import contextlib
import functools
import importlib.util
import inspect
import pickle
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
import xxhash
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from manipgym.assets.cache import read_sealed, write_sealed
from manipgym.assets.settings import cache_folder

_IMPORT = re.compile(rb"from manipgym\.([\w.]+) import (\([^)]*|.*)")
_VERSIONS = (sys.implementation.cache_tag, numba.__version__, np.__version__)


class KernelCache(NullCache):  # type: ignore[misc]
    """Takes the place of a dispatcher's cache. Whatever goes wrong with it only costs time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        digest = _sources_digest(Path(inspect.getfile(function)))
        # The second is for what a shared cache lacks and will not take, such as another CPU's code.
        spare = platformdirs.user_cache_path("manipgym") / "spare-kernels"
        self._folders = (cache_folder() / "kernels" / digest, spare / digest)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for path in self._paths(signature, context.codegen()):
            with contextlib.suppress(Exception):  # unpickling can fail in any way
                if content := read_sealed(path):
                    return CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses, which are this process's alone
            return
        content = dumps(compiled._reduce())
        for path in self._paths(signature, compiled.codegen):
            with contextlib.suppress(OSError):
                return write_sealed(path, content)

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        function, processor = self._function, codegen.magic_tuple()
        captured = dumps([cell.cell_contents for cell in function.__closure__ or ()])
        place = (function.__module__, function.__code__.co_firstlineno)
        key = repr((*place, captured, str(signature), processor, _VERSIONS))
        name = f"{function.__name__.strip('<>')}-{xxhash.xxh3_128_hexdigest(key.encode())}.kernel"
        return [folder / name for folder in self._folders]


@functools.cache
def _sources_digest(source: Path) -> str:
    """Of a kernel's file and all that it imports, since their constants are compiled in."""
    sources = {source}
    while more := set().union(*map(_imported_by, sources)) - sources:
        sources |= more
    return xxhash.xxh3_64_hexdigest(b"".join(map(Path.read_bytes, sorted(sources))))


@functools.cache
def _imported_by(source: Path) -> set[Path]:
    """Our own modules only. A name that is imported from a package may be a module too."""
    found: set[Path] = set()
    for module, names in _IMPORT.findall(source.read_bytes()):
        layer, *inner = module.decode().split(".")
        parent = _place_of(layer).joinpath(*inner)
        found |= {parent / f"{name}.py" for name in re.findall(r"\w+", names.decode())}
        found |= {parent.with_suffix(".py"), parent / "__init__.py"}
    return set(filter(Path.is_file, found))


def _place_of(layer: str) -> Path:
    """In an editable install without symbolic links, some lie outside the package's folder."""
    spec = importlib.util.find_spec(f"manipgym.{layer}")
    assert spec and spec.origin
    return Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
