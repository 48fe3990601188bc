"""Upstream's folder of problems and start states, written into the cache for scripts to open."""

import contextlib
import io
import json
import pickle
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from manipgym.assets import cache
from manipgym.assets.settings import cache_folder
from manipgym.assets.task_data import problem_path, start_states_path, task_data
from manipgym.registry.libero.ids import BASE_IDS, CATEGORIES, VARIANT_IDS
from manipgym.registry.libero.tasks import LiberoTask, difficulty_is_known, tasks_of

_LAYOUT_VERSION = 1


def benchmark_root(*, perturbed: bool) -> Path:
    """It appears whole or not at all. In a read-only cache that lacks it, paths only name tasks."""
    name = ("plus-graded" if difficulty_is_known() else "plus") if perturbed else "original"
    home = cache_folder() / "libero" / f"{name}-{_LAYOUT_VERSION}"
    if not home.is_dir():
        with contextlib.suppress(OSError), cache.exclusive_staging("libero-files") as staging:
            if not home.is_dir():  # another process may have held the lock to write it
                for relative, content in _files(perturbed):
                    path = staging / "home/libero/libero" / relative
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
                home.parent.mkdir(exist_ok=True)
                (staging / "home").rename(home)
    return home / "libero/libero"


def _files(perturbed: bool) -> Iterator[tuple[str, bytes]]:
    variants = {suite: tasks_of(env_id) for suite, env_id in VARIANT_IDS.items() if perturbed}
    groups = [*map(tasks_of, BASE_IDS.values()), *variants.values()]
    keys = [(task.suite, task.name) for tasks in groups for task in tasks]
    for path, key in {problem_path(*key): key for key in keys}.items():
        yield path, task_data().problem_text(*key).encode()
    for path, key in {start_states_path(*key): key for key in keys}.items():
        rows, plain = task_data().start_states(*key), io.BytesIO()
        np.save(plain, rows)
        yield from ((path, _as_torch_saves(rows)), (f"{path}.npy", plain.getvalue()))
    if perturbed:
        table = {suite: list(map(_classified, tasks)) for suite, tasks in variants.items()}
        yield "benchmark/task_classification.json", json.dumps(table).encode()


def _classified(task: LiberoTask) -> dict[str, object]:
    return {
        "id": task.task_id + 1,
        "name": task.name,
        "category": CATEGORIES[task.category],
        "difficulty_level": task.difficulty or None,
    }


def _as_torch_saves(rows: np.ndarray) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps(rows, protocol=2))
        archive.writestr("archive/version", "3\n")
    return content.getvalue()
