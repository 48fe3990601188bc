"""What a step without cameras costs in version 1 of the EBench proxy, as a multiple of version 0's.

Each version's expert plays an episode, and its actions are then timed alone, in CPU time. So are
the same random actions in both.
"""

import sys
import time

import gymnasium as gym
import numpy as np
from ebench_speed import expert_actions

import manipgym

IDS = ("EBench-Generalist-v0", "EBench-Generalist-v1")
TARGET = 1.3
REPEATS, RANDOM_STEPS = 3, 200


def ms_per_step(env: gym.Env, task_id: int, actions: np.ndarray) -> float:
    env.reset(options={"task_id": task_id, "episode": 0})
    began = time.process_time()
    for action in actions:
        env.step(action)
    return 1000 * (time.process_time() - began) / len(actions)


def main() -> int:
    envs = [gym.make(env_id, split="val_train", obs_type="state") for env_id in IDS]
    random = np.random.default_rng(0).uniform(-1, 1, (RANDOM_STEPS, 17))
    rows = []
    print("| Task | Expert: -v0, ms | -v1, ms | Ratio | Random: -v0, ms | -v1, ms | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for task in manipgym.tasks(IDS[0]):
        runs = [(env, np.array(expert_actions(env, task.task_id))) for env in envs]
        runs += [(env, random) for env in envs]
        times = [[ms_per_step(env, task.task_id, a) for env, a in runs] for _ in range(REPEATS)]
        rows.append(np.min(times, axis=0).reshape(2, 2))
        print_row(f"`{task.name}`", rows[-1])
    print_row("Mean", mean := np.mean(rows, axis=0))
    print(f"\nThe target for the means is {TARGET}.")
    return int((mean[:, 1] > TARGET * mean[:, 0]).any())


def print_row(name: str, times_ms: np.ndarray) -> None:
    cells = (f"{old:.2f} | {new:.2f} | {new / old:.2f}" for old, new in times_ms)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
