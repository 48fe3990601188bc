"""What a second core gives `make_vec` and `evaluate`, and what more envs cost."""

import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import psutil

import manipgym

MOVES, LEAST_SHARE_OF_ASYNC, MOST_SLOWING, MOST_MB = 8, 0.9, 1.25, 30
Row = tuple[str, str, bool]


class Case(NamedTuple):
    env_id: str
    obs_type: str
    count: int
    rounds: int

    @property
    def keywords(self) -> dict[str, Any]:
        task = {"task_ids": 0} if self.env_id.startswith("Libero") else {}
        return task | {"obs_type": self.obs_type, "renderer": "cpu"}


LIBERO = Case("Libero-Spatial-v0", "pixels_agent_pos", 4, 25)
LIFT2 = Case("EBench-SoapToDish-v0", "pixels_agent_pos", 4, 11)
CASES = (
    LIBERO,
    LIBERO._replace(count=3),
    LIFT2,
    *(Case(f"Libero-{name}-v0", "state", 4, 61) for name in ("Spatial", "Object", "Goal", "Long")),
    Case(LIFT2.env_id, "state", 4, 301),
    Case(LIFT2.env_id, "state", 16, 61),
)


def step_times_ms(envs: gym.vector.VectorEnv) -> list[float]:
    """For each env. Every round starts alike and makes the same moves."""
    size, taken_ms = envs.action_space.sample().shape[1], []
    envs.reset(seed=0)
    for move in np.random.default_rng(0).uniform(-1, 1, (MOVES, size)):
        actions, began = np.tile(move, (envs.num_envs, 1)), time.perf_counter()
        envs.step(actions)
        taken_ms.append(1000 * (time.perf_counter() - began) / envs.num_envs)
    return taken_ms


def beside_gymnasium(case: Case) -> bool:
    """The three take turns, and the target goes by the median of the rounds' ratios."""
    kinds = [gym.make_vec(case.env_id, case.count, m, **case.keywords) for m in ("async", "sync")]
    kinds.append(manipgym.make_vec(case.env_id, case.count, **case.keywords))
    rounds = [[step_times_ms(envs) for envs in kinds] for _ in range(case.rounds)]
    for envs in kinds:
        envs.close()
    rounds_ms = np.mean(rounds, axis=2)
    over_async, over_sync = np.median(rounds_ms[:, :2] / rounds_ms[:, 2:], axis=0)
    is_met = over_async >= LEAST_SHARE_OF_ASYNC
    print(
        f"| `{case.env_id}` | {case.count} | {'no' if case.obs_type == 'state' else 'yes'} "
        f"| {np.median(rounds_ms[:, 2]):.3g} | {over_sync:.2f} "
        f"| **{over_async:.2f}**{'' if is_met else ', missed'} |",
        flush=True,
    )
    return bool(is_met)


def with_more_envs(case: Case) -> list[Row]:
    kinds, sizes_mb = [], []
    for count in (2, 64):
        kinds.append(manipgym.make_vec(case.env_id, count, **case.keywords))
        step_times_ms(kinds[-1])
        sizes_mb.append(psutil.Process().memory_info().rss / 2**20)
    rounds = [[step_times_ms(envs) for envs in kinds] for _ in range(3)]
    few, many = np.median(np.mean(rounds, axis=2), axis=0)
    each_mb, name = (sizes_mb[1] - sizes_mb[0]) / 64, f"`{case.env_id}` with cameras"
    is_level = many / few <= MOST_SLOWING
    return [
        (f"{name}: a step with 64 envs / with 2, ms", ratio_text(many, few), is_level),
        (f"{name}: memory for each extra env, MB", f"**{each_mb:.1f}**", each_mb < MOST_MB),
    ]


def with_more_workers() -> list[Row]:
    """The whole call, with its start-up, for a policy that looks every 8 steps."""
    rates = []
    for workers in (2, 1):
        with tempfile.TemporaryDirectory() as out:
            began = time.perf_counter()
            summary = manipgym.evaluate(
                *("libero_object", lambda observation: np.full((8, 7), 0.1), out),
                **{
                    "sample": 80,
                    "workers": workers,
                    "pack": "stand-in",
                    "renderer": "cpu",
                    "videos": 0,
                },
            )
            rates.append(60 * summary["finished"] / (time.perf_counter() - began))
    title = "`evaluate` with two workers / with one, episodes a minute"
    return [(title, ratio_text(*rates), True)]


def ratio_text(first: float, second: float) -> str:
    return f"{first:.3g} / {second:.3g} = **{first / second:.2f}**"


def main() -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print("| Id | Envs | Cameras | ms | Sync | Async |")
    print("|---|--:|---|--:|--:|--:|")
    verdicts, rows = [beside_gymnasium(case) for case in CASES], []
    for case in (LIBERO, LIFT2):  # each in a new process, which has no freed memory to reuse
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rows += process.submit(with_more_envs, case).result()
    print("\n| Work | Result |\n|---|--:|")
    for title, result, is_met in rows + with_more_workers():
        print(f"| {title} | {result}{'' if is_met else ', missed'} |")
        verdicts.append(is_met)
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
