"""`gl` on EGL beside `cpu`: steps of one env and of many, scene changes, and the frames' distance.

Write the bundle with --write on a machine that has the data. The run then needs no network.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import manipgym
from manipgym._util.cores import core_count
from manipgym.assets.file_set import LIBERO_ASSETS, ROBOT_MODELS
from manipgym.assets.settings import cache_folder
from manipgym.envs.render.gl_context import working_backend

TASKS = (("Libero-Goal-v0", 8), ("Libero-Long-v0", 2), ("EBench-Generalist-v1", 16))
LIFT2_TASKS, BACKGROUNDS = (16, 22, 23), (1, 2, 3)
RENDERERS = ("gl", "cpu")
MOMENTS, STEPS_APART, MOST_ENVS, MOST_BUNDLE_BYTES = 8, 8, 16, 50_000_000
CHANGES = {
    "another start": (*TASKS[0], [{"init_state": number} for number in (1, 2, 3)]),
    "another background": (*TASKS[0], [{"perturb": f"background={n}"} for n in BACKGROUNDS]),
    "other objects": (TASKS[2][0], LIFT2_TASKS, [{"task_id": number} for number in LIFT2_TASKS]),
}


def write_bundle(path: Path) -> None:
    """The part of the cache that these scenes need."""
    digests = set()
    for env_id, task_ids, resets in (*((*task, [{}]) for task in TASKS), *CHANGES.values()):
        env = gym.make(env_id, task_ids=task_ids, obs_type="state").unwrapped
        for options in resets:
            env.reset(seed=0, options=options)
            digests |= {blob.digest for blob in env.episode.scene._files.values()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as bundle:
        for tasks in cache_folder().glob("libero-plus-tasks-*.zip"):
            bundle.write(tasks, tasks.name)
        for files in (LIBERO_ASSETS, ROBOT_MODELS):
            for name, digest in files.digests.items():
                if digest in digests or name.endswith(".xml"):
                    bundle.writestr(f"{files.name}/{name}", files.read(name))
    print(f"{path} has {path.stat().st_size / 1e6:.1f} MB.")
    sys.exit(int(path.stat().st_size > MOST_BUNDLE_BYTES))


def median_ms(work: Callable[[Any], object], arguments: Iterable[Any]) -> float:
    times_s = []
    for argument in arguments:
        began = time.perf_counter()
        work(argument)
        times_s.append(time.perf_counter() - began)
    return 1000 * statistics.median(times_s)


def one_env(env_id: str, task_id: int, renderer: str) -> tuple[float, list[np.ndarray]]:
    """A step's time and its images, at moments of the expert's episode."""
    env, times_ms, images = gym.make(env_id, task_ids=task_id, renderer=renderer).unwrapped, [], []
    env.reset(seed=0)
    expert = manipgym.expert(env)
    for _ in range(MOMENTS):
        with env.unobserved():
            for _ in range(STEPS_APART):
                env.step(expert())
        images += [image for key, image in env.observe().items() if key.startswith("image_")]
        times_ms.append(median_ms(env.step, [expert()]))
    return statistics.fmean(times_ms), images


def many_envs_ms(count: int, in_processes: bool, renderer: str) -> float:
    """For one env's step."""
    keywords = {"task_ids": TASKS[0][1], "renderer": renderer}
    if in_processes:
        spawned = {"context": "spawn"}
        envs = gym.make_vec(f"manipgym:{TASKS[0][0]}", count, "async", spawned, **keywords)
    else:
        envs = manipgym.make_vec(TASKS[0][0], count, **keywords)
    envs.reset(seed=0)
    step_ms = median_ms(envs.step, np.random.default_rng(0).uniform(-1, 1, (MOMENTS, count, 7)))
    envs.close()
    return step_ms / count


def change_ms(env_id: str, task_ids: Any, resets: list[dict], renderer: str) -> float:
    """In the second round, since the first decodes the files."""
    env = gym.make(env_id, task_ids=task_ids, renderer=renderer)
    return [median_ms(lambda each: env.reset(seed=0, options=each), resets) for _ in range(2)][1]


def print_row(title: str, gl_ms: float, cpu_ms: float, frames: str = "") -> None:
    print(f"| {title} | {gl_ms:.1f} | {cpu_ms:.1f} | {cpu_ms / gl_ms:.2f} | {frames} |", flush=True)


def measure() -> None:
    print(f"{working_backend()}, with {core_count()} cores\n")
    print(
        "| | `gl`, ms | `cpu`, ms | `cpu` / `gl` | PSNR in dB, median and worst |\n|---|"
        + "--:|" * 4
    )
    for task in TASKS:
        (gl_ms, theirs), (cpu_ms, ours) = (one_env(*task, renderer) for renderer in RENDERERS)
        errors = [np.mean((a.astype(float) - b) ** 2) for a, b in zip(theirs, ours, strict=True)]
        psnrs_db = 10 * np.log10(255**2 / np.maximum(errors, 1e-10))
        frames = f"{np.median(psnrs_db):.1f}, {psnrs_db.min():.1f}"
        print_row("A step of `{}` {}".format(*task), gl_ms, cpu_ms, frames)
    count = min(core_count(), MOST_ENVS)
    for where, in_processes in (("threads", False), ("processes", True)):
        times_ms = (many_envs_ms(count, in_processes, renderer) for renderer in RENDERERS)
        print_row(f"An env's step, among {count} in {where}", *times_ms)
    for title, change in CHANGES.items():
        print_row(f"A reset to {title}", *(change_ms(*change, renderer) for renderer in RENDERERS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path, help="a zip file")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    arguments, began = parser.parse_args(), time.monotonic()
    if arguments.write:
        write_bundle(arguments.bundle)
    if arguments.measure:  # in a new process, since MuJoCo reads its back end when imported
        return measure()
    with tempfile.TemporaryDirectory() as cache, zipfile.ZipFile(arguments.bundle) as bundle:
        bundle.extractall(cache)
        os.environ.update(MANIPGYM_CACHE=cache, MANIPGYM_SOURCES="none", MUJOCO_GL="egl")
        subprocess.run([sys.executable, __file__, arguments.bundle, "--measure"], check=True)
    print(f"\nThat took {time.monotonic() - began:.0f} s, with compiling.")
    return None


if __name__ == "__main__":
    main()
