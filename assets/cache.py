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
_HUGE_FROM_BYTES = 32 << 20
SPARED_DISK_BYTES = 4 << 30
"""Huge arrays are stored only while they leave this much of the disk free."""

_verified: set[tuple[object, ...]] = set()


def write_sealed(path: Path, *parts: bytes | memoryview) -> None:
    """Store the parts with a checksum after them, for files that have no shipped digest."""
    checksum = xxhash.xxh3_64()
    for part in parts:
        checksum.update(part)
    write_atomically(path, *parts, checksum.digest())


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
    if not _is_intact(path):
        if not store:
            return compute()
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):  # a read-only or full cache only costs time
                path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(path.with_suffix(".lock")))
            # Whoever held the lock may have computed them.
            if not _is_intact(path) and not _store(path, arrays := compute()):
                return arrays
    # Each map holds a file descriptor, so small files are read instead.
    large = path.stat().st_size > _MAPPED_FROM_BYTES
    record = np.asarray(np.load(path, mmap_mode="r" if large else None))
    return {name: record[name][0] for name in record.dtype.names or ()}


def _is_intact(path: Path) -> bool:
    """A process checks a huge file once, for as long as it is not written to."""
    try:
        stat = path.stat()
    except OSError:
        return False
    stamp = (path, stat.st_ino, stat.st_size, stat.st_ctime_ns)
    is_intact = stamp in _verified or is_sealed(path)
    if is_intact and stat.st_size >= _HUGE_FROM_BYTES:
        _verified.add(stamp)
    return is_intact


def _store(path: Path, arrays: Arrays) -> bool:
    size = sum(array.nbytes for array in arrays.values())
    with contextlib.suppress(OSError):
        if (
            size < _HUGE_FROM_BYTES
            or shutil.disk_usage(path.parent).free > size + SPARED_DISK_BYTES
        ):
            write_sealed(path, *_as_one_record(arrays))
            return True
    return False


def release_pages(arrays: Arrays) -> None:
    """Stop holding mapped arrays in memory. They stay valid, and are paged in again when read."""
    owner: object = next(iter(arrays.values()))
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and hasattr(owner, "madvise"):
        owner.madvise(mmap.MADV_DONTNEED)


def _as_one_record(arrays: Arrays) -> list[bytes | memoryview]:
    """The parts of an .npy file with a field per array, since .npz files cannot be mapped."""
    dtype = np.dtype([(name, a.dtype, a.shape) for name, a in arrays.items()], align=True)
    header = io.BytesIO()
    about = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False, "shape": (1,)}
    np.lib.format.write_array_header_1_0(header, about)
    record = np.zeros(1, dtype)
    for name, array in arrays.items():
        record[name][0] = array
    return [header.getvalue(), record.view(np.uint8).data]
