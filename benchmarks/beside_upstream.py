"""Time whole expert episodes of a fixed sample of variants, upstream and here, on one core."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym

import manipgym
from manipgym.registry.libero.ids import CATEGORIES
from manipgym.registry.libero.tasks import LiberoTask

# Each suite's kind of noise. Glass blur takes upstream over a second, and would flatter us.
SUITES = {"Spatial": "fog", "Object": "motion_blur", "Goal": "zoom_blur", "Long": "gaussian_blur"}
LIGHT_FIELDS = ("light_diffuse", "light_specular", "light_dir", "light_castshadow")
MEAN_RATIO, LEAST_RATIO, MOST_FOR_SHADOWS = 20, 12, 1.3


def sample() -> Iterator[dict]:
    """A variant of each suite and dimension, going through the base tasks in strides of three.

    Upstream has no pack here. So it is given our stand-in lights, with shadows in every other
    suite, and only Object has a background.
    """
    for number, (suite, noise) in enumerate(SUITES.items()):
        env_id = f"LiberoPlus-{suite}-v0"
        tasks = manipgym.tasks(env_id)
        bases = sorted({task.base_name for task in tasks})
        for turn, dimension in enumerate(CATEGORIES):
            first = (number + 3 * turn) % len(bases)
            order = bases[first:] + bases[:first]
            fitting = [task for task in tasks if _fits(task, dimension, noise)]
            fitting.sort(key=lambda task: order.index(task.base_name))
            if job := next(filter(None, (_solved(env_id, task) for task in fitting)), None):
                if "lights" in job:
                    job["lights"]["light_castshadow"] = number % 2 == 0
                yield job


def _fits(task: LiberoTask, dimension: str, noise: str) -> bool:
    if task.noise and (task.noise.family, task.noise.severity) != (noise, 5):
        return False
    return task.category == dimension and (bool(task.light) or not task.needs_pack)


def _solved(env_id: str, task: LiberoTask) -> dict | None:
    env = gym.make(env_id, obs_type="state", pack="stand-in")
    env.reset(seed=0, options={"task_id": task.task_id, "init_state": 0})
    expert, actions, has_ended = manipgym.expert(env), [], False
    while not has_ended:
        actions.append(expert())
        _, _, terminated, truncated, info = env.step(actions[-1])
        has_ended = terminated or truncated
    job = {
        "env_id": env_id,
        "suite": task.suite,
        "task": (task.task_id, task.base_name if task.light else task.name),
        "actions": [action.tolist() for action in actions],
        "title": f"{env_id.split('-')[1]} {task.task_id} | {task.arena} | {task.category}",
    }
    if task.light:
        job["lights"] = {name: getattr(env.unwrapped.model, name).tolist() for name in LIGHT_FIELDS}
    return job if info["is_success"] else None


def measured(python: str, side: str, work: str, job: dict) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.json")
        path.write_text(json.dumps(job | {"started": time.time()}))
        command = [python, str(Path(__file__).with_name("worker.py")), side, work, str(path)]
        result = subprocess.run(
            command, env=os.environ | {"MUJOCO_GL": "osmesa"}, capture_output=True, text=True
        )
    if result.returncode:
        sys.exit(f"{side} failed:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])


def _shadows_over_none(job: dict) -> float:
    jobs = (job | {"lights": job["lights"] | {"light_castshadow": on}} for on in (True, False))
    shadowed, plain = (measured(sys.executable, "ours", "episode", each) for each in jobs)
    return shadowed["step_ms"] / plain["step_ms"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("oracle_python", help="the Python with upstream; see docs/development.md")
    oracle_python = parser.parse_args().oracle_python
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # the workers inherit it
    print("| Variant | Arena | Dimension | Steps | Upstream, ms | manipgym, ms | Ratio |")
    print("|---|---|---|--:|--:|--:|--:|")
    ratios, for_shadows, unsolved = [], [], []
    for job in sample():
        before, theirs, after = (
            measured(python, side, "episode", job)
            for python, side in (
                (sys.executable, "ours"),
                (oracle_python, "upstream"),
                (sys.executable, "ours"),
            )
        )
        ours_ms = (before["step_ms"] + after["step_ms"]) / 2
        ratios.append(theirs["step_ms"] / ours_ms)
        if not (theirs["succeeds"] and after["succeeds"]):
            unsolved.append(job["title"].partition(" |")[0])
        if "lights" in job:
            for_shadows.append(_shadows_over_none(job))
            job["title"] += ", shadows" * job["lights"]["light_castshadow"]
        cells = (
            f"{len(job['actions'])} | {theirs['step_ms']:.0f} | {ours_ms:.1f} | {ratios[-1]:.1f}"
        )
        print(f"| {job['title']} | {cells} |", flush=True)
    mean, shadows = map(statistics.geometric_mean, (ratios, for_shadows))
    print(f"\nEpisodes that a side ends without success: {', '.join(unsolved) or 'none'}.")
    print(
        f"Geometric mean {mean:.1f} (target {MEAN_RATIO}), worst {min(ratios):.1f} ({LEAST_RATIO})."
    )
    print(f"Our step with shadows over the same without: {shadows:.2f} ({MOST_FOR_SHADOWS}).")
    return int(mean < MEAN_RATIO or min(ratios) < LEAST_RATIO or shadows > MOST_FOR_SHADOWS)


if __name__ == "__main__":
    sys.exit(main())
