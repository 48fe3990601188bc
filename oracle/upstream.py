"""Drive upstream LIBERO-plus by its usual protocol. Runs in the oracle's own environment."""

import contextlib
import functools
import io
import re
from pathlib import Path

import numpy as np
import torch
from liberoplus.liberoplus import benchmark, get_libero_path
from liberoplus.liberoplus.envs.env_wrapper import ControlEnv

SETTLE_ACTION = [0, 0, 0, 0, 0, 0, -1]
SETTLE_STEPS = 10
SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
_SUFFIX = r"(_language_\d+)?_view_.*|_(table|tb|add|light)_\d+$|(_moved)?_level\d_sample\d$"


@functools.cache
def task_names(suite: str) -> list[str]:
    with contextlib.redirect_stdout(io.StringIO()):
        return benchmark.get_benchmark_dict()[suite]().get_task_names()


def base_name(name: str) -> str:
    return re.sub(_SUFFIX, "", name)


def make(suite: str, name: str, image_size: int | None = None) -> ControlEnv:
    """Upstream's env for a task, with both cameras if `image_size` is given."""
    return ControlEnv(
        str(Path(get_libero_path("bddl_files"), suite, f"{name}.bddl")),
        use_camera_obs=image_size is not None,
        has_offscreen_renderer=image_size is not None,
        camera_heights=image_size or 128,
        camera_widths=image_size or 128,
    )


def start_state(suite: str, name: str, row: int) -> np.ndarray:
    root = Path(get_libero_path("init_states"))
    path = root / suite / f"{base_name(name)}.pruned_init"
    if re.search(r"_level\d_sample\d$", name):
        path = root / "libero_newobj" / suite / f"{name}.pruned_init"
    return np.atleast_2d(torch.load(path, weights_only=False))[row]


def settle(env: ControlEnv, state: np.ndarray) -> dict:
    env.set_init_state(state)
    for _ in range(SETTLE_STEPS):
        observation, *_ = env.step(SETTLE_ACTION)
    return observation


def begin(env: ControlEnv, suite: str, name: str, seed: int, row: int = 0) -> dict:
    """Seed, reset, load a start state and settle."""
    env.seed(seed)
    env.reset()
    return settle(env, start_state(suite, name, row))
