"""Time our steps and upstream's in turn on one pinned core, and print the ratios."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import gymnasium as gym

import manipgym

sys.path.insert(0, str(Path(__file__).parents[1] / "oracle"))
import motions

BOWL_TO_PLATE = ("akita_black_bowl_1", (0, 0.045, 0.03), "plate_1")
SOUP_TO_BASKET = ("alphabet_soup_1", (0, 0, 0.01), "basket_1")
TASKS = {
    "Spatial": (984, BOWL_TO_PLATE),
    "Object": (1042, SOUP_TO_BASKET),
    "Goal": (1098, BOWL_TO_PLATE),
    "Long": (1101, SOUP_TO_BASKET),
}
# The image size, and the ratio that the geometric mean has to reach.
WORK = {"Step without cameras": (None, 2.5), "Step with two 256 px cameras": (256, 3.0)}


def job_for(suite: str) -> dict:
    """A task, and 100 actions that reach for an object, grasp it and carry it."""
    env_id, (task_id, motion) = f"LiberoPlus-{suite}-v0", TASKS[suite]
    (task,) = manipgym.tasks(env_id, task_ids=task_id)
    env = gym.make(env_id, obs_type="state").unwrapped
    env.reset(seed=0, options={"task_id": task_id, "init_state": 0})
    height_m = env.data.body(f"{motion[0]}_main").xpos[2:]
    start_m, actions = float(height_m[0]), []
    for action in motions.pick_and_carry(env.data, *motion):
        env.step(action)
        actions.append(action.tolist())
    if height_m[0] < start_m + 0.1:
        sys.exit(f"The {suite} motion no longer lifts its object, so it would time no grasp.")
    return {
        "env_id": env_id,
        "task_id": task_id,
        "suite": task.suite,
        "name": task.name,
        "actions": actions,
    }


def step_ms(python: str, side: str, job: dict) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.json")
        path.write_text(json.dumps(job))
        command = [python, str(Path(__file__).with_name("worker.py")), side, str(path)]
        result = subprocess.run(
            command, env=os.environ | {"MUJOCO_GL": "osmesa"}, capture_output=True, text=True
        )
    if result.returncode:
        sys.exit(f"{side} failed:\n{result.stderr}")
    return json.loads(result.stdout.splitlines()[-1])["step_ms"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "oracle_python", help="the Python that has upstream; see docs/development.md"
    )
    oracle_python = parser.parse_args().oracle_python
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # the workers inherit it
    jobs = {suite: job_for(suite) for suite in TASKS}
    missed = False
    print("| Work | Suite | Upstream, ms | manipgym, ms | Ratio |\n|---|---|--:|--:|--:|")
    for work, (image_size, target) in WORK.items():
        ratios = []
        for suite, job in jobs.items():
            sides = ((oracle_python, "upstream"), (sys.executable, "ours"))
            theirs, ours = (step_ms(*side, job | {"image_size": image_size}) for side in sides)
            ratios.append(theirs / ours)
            print(
                f"| {work} | {suite} | {theirs:.1f} | {ours:.1f} | {ratios[-1]:.1f} |", flush=True
            )
        mean = statistics.geometric_mean(ratios)
        print(f"| {work} | geometric mean (target {target}) | | | **{mean:.1f}** |")
        missed |= mean < target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
