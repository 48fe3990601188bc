"""Folders to write in until an episode is whole."""

import contextlib
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

import filelock

_STAGING = ".staging"


@contextlib.contextmanager
def locked(root: Path) -> Iterator[None]:
    """Against other threads and processes that write to `root`."""
    (root / _STAGING).mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(root / _STAGING / "lock"):
        yield


@contextlib.contextmanager
def staging_folder(root: Path) -> Iterator[Path]:
    """An empty one. Its lock tells it from those of killed writers, which are cleared away."""
    folder = root / _STAGING / uuid.uuid4().hex
    lock = filelock.FileLock(folder / "alive", thread_local=False)
    with locked(root):
        for other in filter(Path.is_dir, folder.parent.iterdir()):
            with contextlib.suppress(OSError), filelock.FileLock(other / "alive", timeout=0):
                shutil.rmtree(other, ignore_errors=True)
        folder.mkdir()
        lock.acquire()
    try:
        yield folder
    finally:
        with locked(root):
            lock.release()
            shutil.rmtree(folder, ignore_errors=True)
