"""Writing a user's output file without risking what is already there."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """A place to write to, which takes the place of `path` only if all goes well."""
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise ValueError(f"Cannot write {path}. Name a file that ends in {' or '.join(suffixes)}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".manipgym-") as folder:
        partial = Path(folder, f"partial{path.suffix.lower()}")
        yield partial
        partial.replace(path)
