"""Time each EBench task on one pinned core, as a multiple of real time."""

import os
import sys
import time

import gymnasium as gym
import numpy as np

import manipgym

ENV_ID = "EBench-Generalist-v0"
TARGET = 10
# Drawing is timed on a few short runs of steps, spread over the episode.
DRAWN_RUNS, DRAWN_STEPS = 4, 3


def expert_actions(env: gym.Env, task_id: int) -> list[np.ndarray]:
    env.reset(options={"task_id": task_id, "episode": 0})
    expert, actions, has_ended = manipgym.expert(env), [], False
    while not has_ended:
        actions.append(expert())
        has_ended = any(env.step(actions[-1])[2:4])
    return actions


def seconds_per_step(env: gym.Env, actions: list[np.ndarray]) -> float:
    began = time.perf_counter()
    for action in actions:
        env.step(action)
    return (time.perf_counter() - began) / len(actions)


def main() -> int:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    blind = gym.make(ENV_ID, split="val_train", obs_type="state")
    seeing = gym.make(ENV_ID, split="val_train", renderer="cpu")
    slowest = np.inf
    print("| Task | No cameras, ms | Times real time | Four cameras, steps per second |")
    print("|---|--:|--:|--:|")
    for task in manipgym.tasks(ENV_ID):
        actions = expert_actions(blind, task.task_id)
        blind.reset(options={"task_id": task.task_id, "episode": 0})
        blind_s, seeing_s = [], []
        for part in np.array_split(np.array(actions), DRAWN_RUNS):
            seeing.reset(options={"snapshot": blind.unwrapped.snapshot()})
            seeing_s.append(seconds_per_step(seeing, part[:DRAWN_STEPS]))
            blind_s.append(seconds_per_step(blind, part))
        speed = 1 / task.control_hz / np.mean(blind_s)
        slowest = min(slowest, speed)
        cells = f"{1000 * np.mean(blind_s):.2f} | {speed:.0f} | {1 / np.mean(seeing_s):.1f}"
        print(f"| `{task.name}` | {cells} |", flush=True)
    print(f"\nThe slowest runs at {slowest:.1f} times real time. The target is {TARGET}.")
    return int(slowest < TARGET)


if __name__ == "__main__":
    sys.exit(main())
