"""What TrackEvents adds to a step without cameras, over whole expert episodes, in CPU time."""

import statistics
import sys
import time

import gymnasium as gym
import numpy as np

import manipgym
from manipgym.wrappers import TrackEvents

TASKS = (
    *(("Libero-Goal-v0", 8), ("Libero-Long-v0", 2)),
    *(("EBench-Generalist-v0", task_id) for task_id in (16, 7, 23)),
)
TURNS, TARGET = 9, 0.1


def added_share(env_id: str, task_id: int) -> float:
    """The two envs take each step in turn, so that the machine's moods hit both alike."""
    bare, inner = (gym.make(env_id, task_ids=task_id, obs_type="state") for _ in range(2))
    envs, shares = (bare, TrackEvents(inner)), []
    bare.reset(seed=0)
    expert, actions = manipgym.expert(bare), []
    while not (actions and any(bare.step(actions[-1])[2:4])):
        actions.append(expert())
    for turn in range(TURNS):
        seconds = np.zeros(2)
        for env in envs:
            env.reset(seed=0)
        for action in actions:
            for which in (turn % 2, 1 - turn % 2):
                began = time.thread_time()
                envs[which].step(action)
                seconds[which] += time.thread_time() - began
        shares.append(seconds[1] / seconds[0] - 1)
    return statistics.median(shares)


if __name__ == "__main__":
    found = {task: added_share(*task) for task in TASKS}
    for (env_id, task_id), share in found.items():
        print(f"{env_id} {task_id}: {share:+.1%}")
    sys.exit(int(max(found.values()) > TARGET))
