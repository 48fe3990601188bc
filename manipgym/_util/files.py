"""Writing a file without risking what is already there, and checking a stored one's format."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: Path, *suffixes: str, durably: bool = False) -> Iterator[Path]:
    """A place for a file or folder, which takes the place of `path` only if all goes well.

    `suffixes` are those that a user's `path` may have. `durably` is for what could not be made
    again after a power cut.
    """
    if suffixes and (path.suffix.lower() not in suffixes or path.is_dir()):
        raise ValueError(f"Cannot write {path}. Name a file that ends in {' or '.join(suffixes)}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        if durably:
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)


def write_atomically(path: Path, *parts: bytes | memoryview, durably: bool = False) -> None:
    with replacing(path, durably=durably) as partial, partial.open("wb") as file:
        file.writelines(parts)


def check_format(what: object, version: int, newest: int) -> None:
    if version > newest:
        known = f"this manipgym reads formats up to {newest}"
        raise ValueError(f"{what} has format {version}, but {known}. Upgrade manipgym.")
