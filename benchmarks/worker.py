"""Time one side on one job: `python worker.py SIDE WORK JOB.json`. Prints its figures as JSON.

It runs under either side's Python, so it imports only what that side has.
"""

import copy
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "oracle"))

EPISODE_STEPS, CHUNK_STEPS, NOISY_STEPS = 220, 8, 10


class Ours:
    def __init__(self, job: dict, **keywords: object) -> None:
        import gymnasium as gym

        keywords |= {"renderer": "cpu", "pack": "stand-in", "terminate_on_success": False}
        self.env = gym.make(f"manipgym:{job['env_id']}", **keywords)

    def begin(self, task: list) -> None:
        self.env.reset(seed=0, options={"task_id": task[0], "init_state": 0})

    def step(self, action: np.ndarray) -> None:
        self.succeeds = self.env.step(action)[-1]["is_success"]

    def model(self) -> object:
        return self.env.unwrapped.episode.sim.model


class Upstream:
    def __init__(self, job: dict) -> None:
        self.suite, self.env = job["suite"], None

    def begin(self, task: list) -> None:
        import upstream

        if self.env:
            self.env.close()
        self.env = upstream.make(self.suite, task[1], 256)
        upstream.begin(self.env, self.suite, task[1], seed=0)

    def step(self, action: np.ndarray) -> None:
        self.succeeds = self.env.step(action)[2]

    def model(self) -> object:
        return self.env.sim.model


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def mean_ms(work: Callable[..., object], arguments: object) -> float:
    return 1000 * statistics.fmean(seconds(work, each) for each in arguments)


def first_observation(kind: type, job: dict) -> dict:
    kind(job).begin(job["variants"][0])
    return {"start_s": time.time() - job["started"]}


def episode(kind: type, job: dict) -> dict:
    side, actions = kind(job), np.array(job["actions"], np.float32)
    for _ in range(2 if kind is Ours else 1):  # our first may have to compile, or load kernels
        side.begin(job["task"])
        for name, values in job.get("lights", {}).items():
            getattr(side.model(), name)[:] = values
        step_ms = mean_ms(side.step, actions)
    return {"step_ms": step_ms, "succeeds": bool(side.succeeds)}


def with_cameras(kind: type, job: dict) -> dict:
    side, grasp = kind(job), np.array(job["actions"], np.float32)
    side.begin(job["variants"][0])
    # After the grasp, the hand waves what it holds.
    waves = np.sin(np.arange(EPISODE_STEPS - len(grasp))[:, None] / 4 + np.arange(7)) / 4
    actions = np.vstack([grasp, np.where(np.arange(7) < 6, waves, 1)])
    moving_s = seconds(side.begin, job["task"])
    steps_s = [seconds(side.step, action) for action in actions]
    found = {}
    if kind is Upstream:  # it builds every task anew, and draws every frame
        found |= {"variant_ms": 1000 * moving_s, "episode_s": moving_s + sum(steps_s)}
    else:
        found["variant_ms"] = mean_ms(side.begin, job["variants"][::-1])
        found["episode_s"] = seconds(_chunked_episode, side, job["task"], actions)
    for name, task in job["noises"].items():
        side.begin(task)
        found[f"{name}_ms"] = mean_ms(side.step, grasp[:NOISY_STEPS])
    found["base_task_ms"] = mean_ms(
        side.begin, job["other_bases"][: 1 if kind is Upstream else None]
    )
    # Our memory is taken in `whole_suite`, which upstream would need hours for.
    return found | {"memory_mb": _peak_mb()} if kind is Upstream else found


def _chunked_episode(side: Ours, task: list, actions: np.ndarray) -> None:
    from manipgym.wrappers import ActionChunk

    side.begin(task)
    env = ActionChunk(side.env, CHUNK_STEPS)
    for first in range(0, len(actions), CHUNK_STEPS):
        env.step(actions[first : first + CHUNK_STEPS])


def without_cameras(kind: type, job: dict) -> dict:
    """The bare steps start from the same states, in turn with ours, and hold the last torques."""
    import mujoco

    side, ours_s, bare_s = kind(job, obs_type="state"), [], []
    for _ in range(5):
        side.begin(job["task"])
        model, data = side.env.unwrapped.model, side.env.unwrapped.data
        spare = copy.copy(data)
        for action in np.array(job["actions"], np.float32):
            for name in ("qpos", "qvel", "ctrl", "qacc_warmstart"):
                getattr(spare, name)[:] = getattr(data, name)
            bare_s.append(seconds(mujoco.mj_step, model, spare, 25))
            ours_s.append(seconds(side.step, action))
    return {"blind_ms": 1000 * statistics.fmean(ours_s), "bare_ms": 1000 * statistics.fmean(bare_s)}


def whole_suite(kind: type, job: dict) -> dict:
    """Each variant is reset and drawn once. Every fifth comes first, so that all kinds are met."""
    side, peaks_mb = kind(job), []
    for offset in range(5):
        for task in side.env.unwrapped.tasks[offset::5]:
            side.begin([task.task_id])
        peaks_mb.append(_peak_mb())
    return {"early_mb": peaks_mb[0], "late_mb": peaks_mb[-1], "memory_mb": peaks_mb[-1]}


def _peak_mb() -> float:
    """Not `getrusage`, whose peak starts at that of the parent process."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


if __name__ == "__main__":
    side_name, work_name, job_file = sys.argv[1:]
    every = episode, first_observation, with_cameras, without_cameras, whole_suite
    works = {work.__name__: work for work in every}
    kinds = {"ours": Ours, "upstream": Upstream}
    print(json.dumps(works[work_name](kinds[side_name], json.loads(Path(job_file).read_text()))))
