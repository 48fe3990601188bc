"""Folders to write in until an episode is whole."""

import contextlib
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from manipgym._util.files import make_folder, write_atomically

_STAGING = ".staging"


@contextlib.contextmanager
def locked(root: Path) -> Iterator[None]:
    """Against other threads and processes that write to `root`."""
    make_folder(root, durably=True)
    (root / _STAGING).mkdir(exist_ok=True)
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


def reserve_seeds(folder: Path, choose: Callable[[list[range]], range]) -> range:
    """For a `staging_folder`'s writer. `choose` is told which seeds other writers have taken."""
    with locked(folder.parent.parent):
        notes = (path.read_text().split() for path in folder.parent.glob("*/seeds"))
        seeds = choose([range(*map(int, note)) for note in notes])
        write_atomically(folder / "seeds", f"{seeds.start} {seeds.stop}".encode())
    return seeds
