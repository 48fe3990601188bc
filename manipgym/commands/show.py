"""What a variant changes, in words and beside its base task."""

import math
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from manipgym._util.files import replacing
from manipgym.registry.ids import LIBERO_IDS, canonical_id
from manipgym.registry.keywords import check_family_keywords
from manipgym.registry.libero.tasks import LiberoTask
from manipgym.registry.selection import tasks
from manipgym.reports.sheets import captioned

_Shown = tuple[np.ndarray, dict[str, str]]


def show(
    env_id: str,
    task_id: int,
    out: str | PathLike[str] | None = None,
    *,
    seed: int = 0,
    **keywords: Any,
) -> dict[str, str]:
    """Describe a task, and save a picture of its start; for a variant, beside its base task's.

    `keywords` go to `gym.make`.
    """
    env_id = canonical_id(env_id)
    (task,) = tasks(env_id, task_ids=[task_id])
    check_family_keywords(env_id, keywords)
    path = Path(out or f"{env_id}-task{task_id}.png").expanduser()
    describe = _variant if env_id in LIBERO_IDS else _ebench_task
    with replacing(path, ".png", ".jpg") as partial:
        picture, description = describe(env_id, task, seed, keywords)
        Image.fromarray(picture).save(partial, Image.registered_extensions()[path.suffix.lower()])
    return {"task": f"{task.task_id}: {task.name}", **description, "picture": str(path)}


def _ebench_task(env_id: str, task: Any, seed: int, keywords: dict[str, Any]) -> _Shown:
    with gym.make(env_id, obs_type="pixels", **keywords) as env:
        observation, info = env.reset(seed=seed, options={"task_id": task.task_id})
    images = {
        key.removeprefix("image_"): observation[key]
        for key in observation
        if key.startswith("image_")
    }
    return np.hstack([captioned(image, camera) for camera, image in images.items()]), {
        "instruction": info["instruction"],
        "track": task.track,
        "budget": f"{task.max_steps} steps at {task.control_hz} Hz",
        "objects": ", ".join(item.name for item in task.items if item.name),
    }


def _variant(env_id: str, task: LiberoTask, seed: int, keywords: dict[str, Any]) -> _Shown:
    base_id = next(
        i for i, entry in LIBERO_IDS.items() if entry.suite == task.suite and not entry.perturbed
    )
    (base,) = (candidate for candidate in tasks(base_id) if candidate.name == task.base_name)
    picture, exact = _first_picture(env_id, task, seed, keywords)
    panels = [captioned(_first_picture(base_id, base, seed, keywords)[0], "base task")]
    if task != base:
        panels.append(captioned(picture, task.category + ("" if exact else " (stand-in)")))
    return np.hstack(panels), {
        "base task": f"{base.task_id} of {base_id}: {base.name}",
        "instruction": task.instruction,
        "category": task.category,
        "difficulty": str(task.difficulty or "unknown"),
        "changes": _changes(task, base),
        "assets": "the benchmark's own" if exact else "stand-ins, since the pack is not in use",
    }


def _changes(task: LiberoTask, base: LiberoTask) -> str:
    if task.language:
        return f"the instruction, which was {base.instruction!r}"
    changes = [f"{name} = {value}" for name, value in task.parameters.items()]
    if task.robot:
        changes.append(f"the arm's home is {task.robot.joint_distance_rad:.1f} rad from the usual")
    regions, base_regions = task.problem().regions, base.problem().regions
    for name in sorted(regions.keys() & base_regions.keys()):
        for ours, theirs in zip(
            regions[name].rectangles, base_regions[name].rectangles, strict=False
        ):
            if (shift_m := math.dist(ours.centre, theirs.centre)) > 5e-4:
                changes.append(f"{name} moves {100 * shift_m:.1f} cm")
    return "; ".join(changes) or "nothing"


def _first_picture(
    env_id: str, task: LiberoTask, seed: int, keywords: dict[str, Any]
) -> tuple[np.ndarray, bool]:
    with gym.make(env_id, obs_type="pixels", image_orientation="upright", **keywords) as env:
        observation, info = env.reset(seed=seed, options={"task_id": task.task_id, "init_state": 0})
    images = [observation[key] for key in observation if key.startswith("image_")]
    return np.vstack(images), info["exact_assets"]
