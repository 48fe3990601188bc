"""Another release of MuJoCo beside this Python's: settled starts, the expert, and a step's time.

It takes the other Python, with manipgym installed. This file also runs there, as its worker.
"""

import argparse
import collections
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

import manipgym
from manipgym.envs import mujoco
from manipgym.envs.perturb.physics import is_loose

IDS = [f"Libero-{suite}-v0" for suite in ("Spatial", "Object", "Goal", "Long")]
START_STATES, EXPERT_STARTS = 50, 3


def measure(out: Path) -> None:
    found, settled = collections.defaultdict(list), {}
    for env_id, task_id in ((env_id, task_id) for env_id in IDS for task_id in range(10)):
        env, places = gym.make(env_id, task_ids=task_id, obs_type="state"), []
        for start in range(START_STATES):
            env.reset(seed=start, options={"init_state": start})
            sim = env.unwrapped.episode.sim
            places.append(sim.data.xpos[is_loose(sim.model)])
            expert = manipgym.expert(env) if start < EXPERT_STARTS else None
            while expert:
                action, began = expert(), time.thread_time()
                *_, terminated, truncated, info = env.step(action)
                found["step_s"].append(time.thread_time() - began)
                if terminated or truncated:
                    found["successes"].append(info["is_success"])
                    break
        settled[f"{env_id} {task_id}"] = places
    np.savez(out, version=mujoco.__version__, **found, **settled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other_python")
    parser.add_argument("--worker", type=Path, help=argparse.SUPPRESS)
    arguments, sides = parser.parse_args(), []
    if arguments.worker:
        return measure(arguments.worker)
    with tempfile.TemporaryDirectory() as folder:
        for python in (sys.executable, arguments.other_python):
            out = Path(folder, "side.npz")
            subprocess.run([python, __file__, python, "--worker", out], check=True)
            sides.append(side := dict(np.load(out)))
            solved = f"{side['successes'].sum()} of {len(side['successes'])}"
            step_ms = 1000 * side["step_s"].mean()
            print(
                f"MuJoCo {side['version']}: the expert solves {solved}, at {step_ms:.2f} ms a step."
            )
    gaps_mm = {
        task: 1000 * np.linalg.norm(sides[0][task] - sides[1][task], axis=-1).max(axis=1)
        for task in sides[0]
        if task.startswith("Libero")
    }
    everything = np.concatenate(list(gaps_mm.values()))
    median, most, worst = np.percentile(everything, (50, 99, 100))
    print(f"The furthest object of each of {len(everything):,} starts settles {median:.2g} mm away")
    print(f"at the median, {most:.2g} at the 99th percentile, and {worst:.2g} at worst.")
    for task, gaps in gaps_mm.items():
        if gaps.max() > 1:
            print(f"{task}: over 1 mm in {(gaps > 1).sum()} starts, and {gaps.max():.1f} at worst.")
    return None


if __name__ == "__main__":
    main()
