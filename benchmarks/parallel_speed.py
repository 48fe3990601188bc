"""What a second core gives `make_vec` and `evaluate`, and what more envs cost."""

import os
import statistics
import sys
import tempfile
import time

import gymnasium as gym
import numpy as np
import psutil

import manipgym

ENV_ID, TASK_ID = "Libero-Spatial-v0", 0
ROUNDS, ENV_STEPS = 5, 128
LEAST_GAIN, MOST_SLOWING, MOST_MB = 1.7, 1.25, 30


def ms_per_env_step(vector_envs: list[gym.vector.VectorEnv], env_steps: int) -> list[float]:
    """For each, the median of rounds that are taken in turn. Every env makes the same 8 moves."""
    moves, rounds = np.random.default_rng(0).uniform(-1, 1, (8, 7)), []
    for _ in range(ROUNDS):
        rounds.append([])
        for envs in vector_envs:
            count, taken_s = envs.num_envs, []
            for _ in range(max(env_steps // (count * len(moves)), 1)):
                envs.reset(seed=0)
                for move in moves:
                    began = time.perf_counter()
                    envs.step(np.tile(move, (count, 1)))
                    taken_s.append((time.perf_counter() - began) / count)
            rounds[-1].append(1000 * statistics.fmean(taken_s))
    return np.median(rounds, axis=0).tolist()


def beside_gymnasium(**keywords: object) -> list[tuple[str, str, bool]]:
    keywords |= {"task_ids": TASK_ID, "renderer": "cpu"}
    kinds = [gym.make_vec(ENV_ID, 4, mode, **keywords) for mode in ("async", "sync")]
    kinds.append(manipgym.make_vec(ENV_ID, 4, **keywords))
    in_processes, in_turn, ours = ms_per_env_step(
        kinds, ENV_STEPS * (1 + 3 * ("obs_type" in keywords))
    )
    for envs in kinds:
        envs.close()
    title = f"4 envs, {keywords.get('obs_type', 'two cameras')}"
    return [
        (f"{title}: `{name}` / `make_vec`, ms", ratio_text(theirs, ours), theirs / ours >= least)
        for name, theirs, least in (
            ("SyncVectorEnv", in_turn, LEAST_GAIN),
            ("AsyncVectorEnv", in_processes, 1),
        )
    ]


def with_more_envs() -> list[tuple[str, str, bool]]:
    kinds, sizes_mb = [], []
    for count in (2, 64):
        kinds.append(manipgym.make_vec(ENV_ID, count, task_ids=TASK_ID, renderer="cpu"))
        kinds[-1].reset(seed=0)
        kinds[-1].step(np.ones((count, 7)))
        sizes_mb.append(psutil.Process().memory_info().rss / 2**20)
    few, many = ms_per_env_step(kinds, ENV_STEPS)
    each_mb = (sizes_mb[1] - sizes_mb[0]) / 64
    return [
        (
            "Each env's step with 64 envs / with 2, ms",
            ratio_text(many, few),
            many / few <= MOST_SLOWING,
        ),
        ("Memory for each extra env, MB", f"{each_mb:.1f}", each_mb < MOST_MB),
    ]


def with_more_workers() -> list[tuple[str, str, bool]]:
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
    return [(title, ratio_text(*rates), rates[0] / rates[1] >= LEAST_GAIN)]


def ratio_text(first: float, second: float) -> str:
    return f"{first:.3g} / {second:.3g} = **{first / second:.2f}**"


def main() -> int:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    rows = with_more_envs() + beside_gymnasium() + beside_gymnasium(obs_type="state")
    rows += with_more_workers()
    print("| Work | Result |\n|---|--:|")
    for title, result, is_met in rows:
        print(f"| {title} | {result}{'' if is_met else ' (short of its target)'} |")
    return int(not all(is_met for _, _, is_met in rows))


if __name__ == "__main__":
    sys.exit(main())
