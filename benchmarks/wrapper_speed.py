"""Time SoftReset and RecordEpisodes beside the bare env, in turns. It needs two free cores."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

import manipgym
from manipgym.wrappers import RecordEpisodes, SoftReset

Env = gym.Env
TASKS = (("Libero-Spatial-v0", 0), ("Libero-Long-v0", 2), ("EBench-Generalist-v0", 16))
MAX_STEPS = 150


def seconds_of(work: Callable[..., object], *arguments: object, **keywords: object) -> float:
    began = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - began


def reset_gain(make: Callable[..., Env]) -> float:
    """An ordinary reset over a repeated soft one, without cameras."""
    envs = make(obs_type="state"), SoftReset(make(obs_type="state"))
    times = [[seconds_of(env.reset, seed=turn % 4) for env in envs] for turn in range(44)]
    ordinary, soft = np.median(times[4:], axis=0)
    return ordinary / soft


def reset_in_observations(make: Callable[..., Env], actions: list[np.ndarray]) -> float:
    """A repeated soft reset with cameras, over drawing the observation of a step."""
    env, resets, drawings = SoftReset(make()), [], []
    for _ in range(6):
        resets.append(seconds_of(env.reset, seed=0))
        for action in actions[:8]:
            with env.unwrapped.unobserved():
                env.step(action)
            drawings.append(seconds_of(env.unwrapped.observe))
    return statistics.median(resets[1:]) / statistics.median(drawings)


def recording_cost(make: Callable[..., Env], actions: list[np.ndarray], lossless: bool) -> float:
    """What recording adds to a whole episode, from its reset until it is stored."""

    def episode(env: Env) -> None:
        env.reset(seed=0)
        for action in actions:
            env.step(action)

    with tempfile.TemporaryDirectory() as root:
        bare, inner = (make(max_episode_steps=len(actions)) for _ in range(2))
        envs = bare, RecordEpisodes(inner, root, lossless=lossless)
        for env in (bare, inner):
            env.reset(seed=0)
        times = [[seconds_of(episode, env) for env in envs] for _ in range(3)]
    return statistics.median(recorded / plain for plain, recorded in times) - 1


def expert_actions(env: Env) -> list[np.ndarray]:
    env.reset(seed=0)
    expert, actions = manipgym.expert(env), []
    while len(actions) < MAX_STEPS:
        actions.append(expert())
        if env.step(actions[-1])[2]:
            break
    return actions


def main() -> int:
    missed = False
    print("| Task | Soft reset, no cameras | With cameras | Recording | Lossless |")
    print("|---|--:|--:|--:|--:|")
    for env_id, task_id in TASKS:

        def make(env_id: str = env_id, task_id: int = task_id, **keywords: Any) -> Env:
            return gym.make(env_id, task_ids=task_id, renderer="cpu", **keywords)

        actions = expert_actions(make(obs_type="state"))
        gain, observations = reset_gain(make), reset_in_observations(make, actions)
        costs = [recording_cost(make, actions, lossless) for lossless in (False, True)]
        missed |= gain < 5 or observations > 1.2 or max(costs) > 0.25
        cells = [f"{gain:.1f} times faster", f"{observations:.2f} observations"]
        cells += [f"{cost:+.0%}" for cost in costs]
        print(f"| `{env_id}` {task_id} |", " | ".join(cells), "|", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
