"""Small policies, which worker processes can import too."""

import functools
import json
import multiprocessing
import os
import signal
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import gymnasium as gym
import numpy as np

import manipgym
from manipgym.envs.perturb.perturbations import Perturbations

SMALL = {"image_size": 16, "max_steps": 6, "renderer": "cpu", "videos": 0}
SMALL_FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]


class Looking:
    """Its actions depend on its seed, on every pixel and on the state, two steps at a time."""

    def __init__(self):
        self.generators = {}
        if log := os.environ.get("POLICY_LOADS"):
            with Path(log).open("a") as file:
                print(os.environ.get("CUDA_VISIBLE_DEVICES"), file=file)

    def reset(self, info):
        self.generators[info["slot"]] = np.random.default_rng(info["seed"])

    def act_batch(self, batch):
        print("A policy may print.")
        time.sleep(float(os.environ.get("POLICY_DELAY_S", 0)))
        seen = sum(
            values.reshape(len(values), -1).sum(axis=1, dtype=float)
            for key, values in batch.items()
            if key.startswith("image_") or key == "agent_pos"
        )
        size = 7 if batch["agent_pos"].shape[1] == 8 else 17
        noise = [self.generators[slot].normal(size=(2, size)) for slot in batch["slot"]]
        return np.sin(seen[:, None, None] + noise)


class DiesOnce(Looking):
    def act_batch(self, batch):
        marker = Path(os.environ["POLICY_MARKER"])
        if batch["step"].max() > 0 and not marker.exists():
            marker.touch()
            os._exit(3)
        return super().act_batch(batch)


class HangsOnTask2(Looking):
    def reset(self, info):
        time.sleep(1000 * (info["task_id"] == 2))
        super().reset(info)


def records_in(folder):
    path = Path(folder, "episodes.jsonl")
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines]


def heed_ctrl_c():
    """For `preexec_fn`, since the children of a background job ignore it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class WithChildren:
    """One is forked, one is started anew, and one has left the process group."""

    def __init__(self):
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        pids = [self.pool.submit(os.getpid).result(), subprocess.Popen(["sleep", "200"]).pid]
        if not os.fork():
            os.setsid()
            time.sleep(30)
            os._exit(0)
        with Path(os.environ["POLICY_CHILDREN"]).open("a") as file:
            print(*pids, file=file)

    def __call__(self, observation):
        if (fate := os.environ["POLICY_FATE"]) == "dies":
            os._exit(9)
        time.sleep(1000 * (fate == "hangs"))
        return [0.0] * 7


class Brittle:
    """It plays the expert's actions, but stands still from 12 degrees on, or at 60 % light."""

    def reset(self, info):
        perturbations = Perturbations.from_info(info)
        is_moved = perturbations.camera and perturbations.camera.azimuth_deg >= 12
        self.actions = np.zeros((80, 7))
        if not (is_moved or perturbations.active.get("brightness", 1) <= 0.6):
            self.actions = _expert_actions(info["task_id"], info["episode_seed"])

    def __call__(self, observation):
        return self.actions


@functools.cache
def _expert_actions(task_id, seed):
    env = gym.make("Libero-Goal-v0", task_ids=task_id, obs_type="state")
    env.reset(seed=seed, options={"init_state": seed})
    expert, actions = manipgym.expert(env), []
    while not (actions and any(env.step(actions[-1])[2:4])):
        actions.append(expert())
    return np.array(actions)
