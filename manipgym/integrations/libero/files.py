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
from manipgym.assets.task_data import TaskData, problem_path, start_states_path, task_data
from manipgym.registry.libero.ids import BASE_IDS, CATEGORIES, VARIANT_IDS
from manipgym.registry.libero.pro_ids import ENTRIES, SUITE_IDS
from manipgym.registry.libero.pro_tasks import pro_data_of, pro_tasks_of
from manipgym.registry.libero.tasks import LiberoTask, difficulty_is_known, tasks_of

_LAYOUT_VERSION = 1
_FOLDERS = {"libero-plus": "plus", "libero": "original", "libero-pro": "pro"}


def suite_ids(flavour: str) -> dict[str, str]:
    """By the name of each suite that has files, our id with its tasks."""
    return BASE_IDS | {"libero-plus": VARIANT_IDS, "libero-pro": SUITE_IDS}.get(flavour, {})


def suite_tasks(env_id: str) -> tuple[LiberoTask, ...]:
    return pro_tasks_of(env_id) if env_id in ENTRIES else tasks_of(env_id)


def data_of(suite: str) -> TaskData:
    return pro_data_of(suite) if suite in SUITE_IDS else task_data()


def benchmark_root(flavour: str) -> Path:
    """It appears whole or not at all. In a read-only cache that lacks it, paths only name tasks."""
    name = _FOLDERS[flavour]
    name += "-graded" if flavour == "libero-plus" and difficulty_is_known() else ""
    home = cache_folder() / "libero" / f"{name}-{_LAYOUT_VERSION}"
    if not home.is_dir():
        with contextlib.suppress(OSError), cache.exclusive_staging("libero-files") as staging:
            if not home.is_dir():  # another process may have held the lock to write it
                for relative, content in _files(flavour):
                    path = staging / "home/libero/libero" / relative
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
                home.parent.mkdir(exist_ok=True)
                (staging / "home").rename(home)
    return home / "libero/libero"


def _files(flavour: str) -> Iterator[tuple[str, bytes]]:
    ids = dict.fromkeys([*BASE_IDS.values(), *suite_ids(flavour).values()])
    keys = [(task.suite, task.name) for env_id in ids for task in suite_tasks(env_id)]
    for path, key in {problem_path(*key): key for key in keys}.items():
        yield path, data_of(key[0]).problem_text(*key).encode()
    for path, key in {start_states_path(*key): key for key in keys}.items():
        rows, plain = data_of(key[0]).start_states(*key), io.BytesIO()
        np.save(plain, rows)
        yield from ((path, _as_torch_saves(rows)), (f"{path}.npy", plain.getvalue()))
    if flavour == "libero-plus":
        table = {s: list(map(_classified, tasks_of(env_id))) for s, env_id in VARIANT_IDS.items()}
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
