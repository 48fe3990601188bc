"""Writing a file without risking what is already there, and checking a stored one's format."""

import contextlib
import errno
import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextlib.contextmanager
def replacing(path: Path, *suffixes: str, durably: bool = False) -> Iterator[Path]:
    """A place for a file or folder, which takes the place of `path` only if all goes well.

    `suffixes` are those that a user's `path` may have. `durably` is for what could not be made
    again after a power cut.
    """
    if suffixes and (path.suffix.lower() not in suffixes or path.is_dir()):
        raise ValueError(f"Cannot write {path}. Name a file that ends in {' or '.join(suffixes)}.")
    make_folder(path.parent, durably=durably)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        if durably:
            _sync(partial)
        partial.replace(path)
        if durably:
            _sync(path.parent)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        cure = "What was there is unchanged. Make room, or write somewhere else."
        raise OSError(
            error.errno, f"Cannot write {path}: {os.strerror(error.errno)}. {cure}"
        ) from error
    finally:
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)


def write_atomically(path: Path, *parts: bytes | memoryview, durably: bool = False) -> None:
    with replacing(path, durably=durably) as partial, partial.open("wb") as file:
        file.writelines(parts)


def make_folder(path: Path, *, durably: bool) -> None:
    new = [folder for folder in (path, *path.parents) if durably and not folder.exists()]
    path.mkdir(parents=True, exist_ok=True)
    for folder in new:
        _sync(folder.parent)


def _sync(path: Path) -> None:
    if path.is_file():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return
    # Windows and some network file systems cannot sync a folder.
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
        os.fsync(descriptor)


def check_format(what: object, version: int, newest: int) -> None:
    if version > newest:
        known = f"this manipgym reads formats up to {newest}"
        raise ValueError(f"{what} has format {version}, but {known}. Upgrade manipgym.")


def files_under(folder: Path, suffix: str) -> list[Path]:
    """In any letter case, without the hidden ones that editors and macOS leave."""
    pattern = "".join(f"[{letter.lower()}{letter.upper()}]" for letter in suffix)
    found = glob.iglob(f"**/*{pattern}", root_dir=folder, recursive=True)  # noqa: PTH207 - this follows links
    return sorted(path for name in found if (path := folder / name).is_file())
