"""What `show` and `rollout` present of each benchmark's tasks."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from manipgym.envs.base import ManipulationEnv
from manipgym.policies.loading import Policy
from manipgym.registry.ebench.task import EBenchTask
from manipgym.registry.ids import OWNERS, find_id
from manipgym.registry.libero.ids import BASE_IDS
from manipgym.registry.libero.problem import Problem
from manipgym.registry.libero.tasks import LiberoTask
from manipgym.registry.selection import tasks
from manipgym.reports.sheets import captioned

Shown = tuple[np.ndarray, dict[str, str]]
"""A picture, and a description."""
Keywords = dict[str, Any]


class Preview:
    def describe(self, env_id: str, task: Any, seed: int, keywords: Keywords) -> Shown:
        images, info = self._first_images(env_id, task, seed, keywords)
        picture = np.hstack([captioned(image, camera) for camera, image in images.items()])
        return picture, {"instruction": info["instruction"]}

    def plain_tasks(self, selected: Sequence[Any]) -> Sequence[Any]:
        """Those that make a good first impression."""
        return selected

    def start(self, task: Any) -> dict[str, Any]:
        """Options for `reset`."""
        return {}

    def policy(self, env: ManipulationEnv, generator: np.random.Generator) -> str | Policy:
        return "expert" if env.benchmark.expert else "random"

    def _first_images(
        self, env_id: str, task: Any, seed: int, keywords: Keywords
    ) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        with find_id(env_id).make(obs_type="pixels", **keywords) as env:
            seen, info = env.reset(seed=seed, options={"task_id": task.task_id, **self.start(task)})
        upright, keys = env.get_wrapper_attr("upright"), [k for k in seen if k.startswith("image_")]
        return {key.removeprefix("image_"): upright(seen[key]) for key in keys}, info


class EBenchPreview(Preview):
    def describe(self, env_id: str, task: EBenchTask, seed: int, keywords: Keywords) -> Shown:
        picture, description = super().describe(env_id, task, seed, keywords)
        return picture, description | {
            "track": task.track,
            "budget": f"{task.max_steps} steps at {task.control_hz} Hz",
            "objects": ", ".join(item.name for item in task.items if item.name),
        }


class LiberoPreview(Preview):
    def describe(self, env_id: str, task: LiberoTask, seed: int, keywords: Keywords) -> Shown:
        if env_id not in OWNERS:  # a user's id, whose pictures may be of any size
            return super().describe(env_id, task, seed, keywords)
        base_id = BASE_IDS[task.base_suite]
        (base,) = (candidate for candidate in tasks(base_id) if candidate.name == task.base_name)
        images, info = self._first_images(env_id, task, seed, keywords)
        panels, exact = {"base task": images}, info["exact_assets"]
        if task != base:
            panels["base task"] = self._first_images(base_id, base, seed, keywords)[0]
            panels[task.category + ("" if exact else " (stand-in)")] = images
        columns = [captioned(np.vstack([*each.values()]), title) for title, each in panels.items()]
        return np.hstack(columns), {
            "base task": f"{base.task_id} of {base_id}: {base.name}",
            "instruction": task.instruction,
            "category": task.category,
            "difficulty": str(task.difficulty or "unknown"),
            "changes": self.changes(task, base),
            "assets": "the benchmark's own" if exact else "stand-ins, since the pack is not in use",
        }

    def changes(self, task: LiberoTask, base: LiberoTask) -> str:
        if task.language:
            return f"the instruction, which was {base.instruction!r}"
        changes = [f"{name} = {value}" for name, value in task.parameters.items()]
        if task.robot:
            distance_rad = task.robot.joint_distance_rad
            changes.append(f"the arm's home is {distance_rad:.1f} rad from the usual")
        return "; ".join([*changes, *moved_regions(task.problem(), base.problem())]) or "nothing"

    def plain_tasks(self, selected: Sequence[LiberoTask]) -> Sequence[LiberoTask]:
        return [task for task in selected if not (task.needs_pack or task.noise)] or selected

    def start(self, task: LiberoTask) -> dict[str, Any]:
        return {"init_state": 0} if len(task.start_states()) else {}

    def policy(self, env: ManipulationEnv, generator: np.random.Generator) -> Policy:
        """Random actions that change slowly and drift back, so that the hand stays in view."""
        if env.control_mode != "relative":
            raise ValueError("The random wander needs control_mode='relative'. Pass a policy.")
        action, travelled, spread = np.zeros(7), np.zeros(7), [0.1] * 3 + [0.03] * 4

        def wander(_: Any) -> np.ndarray:
            action[:] = 0.9 * action - 0.01 * travelled + generator.normal(size=7) * spread
            travelled[:] += action
            return action.clip(-1, 1).astype(np.float32)

        return wander


def moved_regions(problem: Problem, base: Problem) -> Iterator[str]:
    for name in sorted(problem.regions.keys() & base.regions.keys()):
        rectangles = problem.regions[name].rectangles, base.regions[name].rectangles
        for ours, theirs in zip(*rectangles, strict=False):
            if (shift_m := math.dist(ours.centre, theirs.centre)) > 5e-4:
                yield f"{name} moves {100 * shift_m:.1f} cm"
