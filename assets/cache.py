"""Cache files that survive kills, damage and concurrent writers."""

import contextlib
import io
import mmap
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
import numpy as np
import xxhash

from manipgym._util.files import write_atomically
from manipgym.assets.settings import DataError, cache_folder

Arrays = dict[str, np.ndarray]

_SEAL_BYTES = 8
_CHUNK_BYTES = 1 << 18
_MAPPED_FROM_BYTES = 1 << 20


def write_sealed(path: Path, content: bytes | memoryview) -> None:
    """Store `content` with a checksum after it, for files that have no shipped digest."""
    write_atomically(path, content, xxhash.xxh3_64_digest(content))


def is_sealed(path: Path) -> bool:
    checksum = xxhash.xxh3_64()
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            for remaining in range(size - _SEAL_BYTES, 0, -_CHUNK_BYTES):
                checksum.update(file.read(min(remaining, _CHUNK_BYTES)))
            return file.read() == checksum.digest()
    except OSError:
        return False


def read_sealed(path: Path) -> bytes | None:
    return path.read_bytes()[:-_SEAL_BYTES] if is_sealed(path) else None


@contextlib.contextmanager
def exclusive_staging(name: str) -> Iterator[Path]:
    """Hold the lock for fetching `name`, and give an empty folder to download into."""
    root = cache_folder() / "staging" / name
    with contextlib.ExitStack() as stack:
        try:
            root.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(filelock.FileLock(root.with_suffix(".lock")))
            shutil.rmtree(root, ignore_errors=True)  # what a killed run left
            root.mkdir(exist_ok=True)
            yield Path(stack.enter_context(tempfile.TemporaryDirectory(dir=root)))
        except OSError as error:
            raise DataError(
                f"Cannot store {name} in {cache_folder()}: {error}. "
                "Set MANIPGYM_CACHE to a writable folder with room."
            ) from error


def mapped_arrays(key: str, compute: Callable[[], Arrays], *, store: bool) -> Arrays:
    """The arrays that `compute` gives, memory-mapped from the cache where it can hold them."""
    path = cache_folder() / "decoded" / f"{key}.npy"
    if not is_sealed(path):
        arrays = compute()
        if not store:
            return arrays
        try:
            write_sealed(path, _as_one_record(arrays))
        except OSError:  # a read-only or full cache only costs time
            return arrays
    # Each map holds a file descriptor, so small files are read instead.
    large = path.stat().st_size > _MAPPED_FROM_BYTES
    record = np.asarray(np.load(path, mmap_mode="r" if large else None))
    return {name: record[name][0] for name in record.dtype.names or ()}


def release_pages(arrays: Arrays) -> None:
    """Stop holding mapped arrays in memory. They stay valid, and are paged in again when read."""
    owner: object = next(iter(arrays.values()))
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and hasattr(owner, "madvise"):
        owner.madvise(mmap.MADV_DONTNEED)


def _as_one_record(arrays: Arrays) -> memoryview:
    """An .npy file with a field per array, since .npz files cannot be memory-mapped."""
    fields = [(name, array.dtype, array.shape) for name, array in arrays.items()]
    record = np.zeros(1, np.dtype(fields, align=True))
    for name, array in arrays.items():
        record[name][0] = array
    content = io.BytesIO()
    np.save(content, record)
    return content.getbuffer()
