"""Users' problem files and folders, and the start states that belong to them."""

import dataclasses
import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from manipgym._util.files import files_under
from manipgym.assets.settings import DataError
from manipgym.assets.start_states import MAX_STATES_BYTES, decode_start_states
from manipgym.registry.libero.own_task import OwnTask, own_task, read_bddl

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
MAX_PROBLEMS = 50_000
_STATES_SUFFIXES = [
    first + second for first in (".pruned_init", ".init", "") for second in ("", ".npz", ".npy")
]


class OwnTasks(tuple[OwnTask, ...]):
    """Files that have been read. `bddl_file` takes them too, so that workers need no files."""

    def __str__(self) -> str:
        return f"{len(self):,} problem{'s' * (len(self) > 1)}"


def own_tasks(given: Paths | OwnTasks, *, with_states: bool = True) -> OwnTasks:
    """Numbered in the order of their paths, and named by those, less what all have in common."""
    if isinstance(given, OwnTasks):
        return given
    listed = [given] if isinstance(given, str | os.PathLike) else given
    found = {os.path.abspath(path): path for each in listed for path in _problem_files(each)}  # noqa: PTH100 - links keep their names
    if not 0 < len(found) <= MAX_PROBLEMS:
        raise ValueError(f"{len(found):,} problem files are named. Give 1 to {MAX_PROBLEMS:,}.")
    root, tasks = os.path.commonpath([Path(path).parent for path in found]), []
    for number, path in enumerate(sorted(map(Path, found))):
        task = own_task(read_bddl(path), str(found[str(path)]))
        task = dataclasses.replace(
            task,
            task_id=number,
            base_name=path.relative_to(root).with_suffix("").as_posix(),
            stored_states=_states_of(task, path) if with_states else b"",
        )
        tasks.append(task)
    return OwnTasks(tasks)


def _problem_files(given: str | os.PathLike[str]) -> list[Path]:
    if not (path := Path(given).expanduser()).is_dir():
        return [path]
    if not (files := files_under(path, ".bddl")):
        raise ValueError(f"{given} holds no .bddl file. Name a problem's file, or their folder.")
    return files


def _states_file(problem: Path) -> Path | None:
    """Beside the problem, or where LIBERO keeps it."""
    folders = [problem.parent]
    if tree := next((each for each in problem.parents if each.name == "bddl_files"), None):
        folders.append(tree.with_name("init_files") / problem.parent.relative_to(tree))
    names = [problem.stem + suffix for suffix in _STATES_SUFFIXES if suffix]
    return next((f / name for f in folders for name in names if (f / name).is_file()), None)


def _states_of(task: OwnTask, problem: Path) -> bytes:
    if not (path := _states_file(problem)):
        return b""
    cure = "Save it anew, or move it away to have the starts sampled."
    try:
        if path.stat().st_size > MAX_STATES_BYTES:
            raise DataError(f"over {MAX_STATES_BYTES >> 20} MiB")
        states = decode_start_states(path.read_bytes())
    except DataError as error:
        raise ValueError(f"{path} is {error}. {cure}") from error
    if not len(states):
        warnings.warn(f"{path} holds no state, so the starts are sampled.", stacklevel=1)
    elif states.shape[1] != task.state_size():
        raise ValueError(
            f"The start states in {path} have {states.shape[1]} numbers each, but those of "
            f"{task.source} have {task.state_size()}. {cure}"
        )
    return states.tobytes()
