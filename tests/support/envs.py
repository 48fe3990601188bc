"""Making envs and comparing what they give."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import manipgym
from manipgym.envs.sim import releases
from manipgym.registry.libero.ids import BASE_IDS, LIBERO_IDS, VARIANT_IDS

DATA = Path(__file__).parents[1] / "data"
SUITE_IDS = BASE_IDS | VARIANT_IDS
"""The ids whose `task_id` is upstream's index, by upstream's suite name."""
FAMILY_IDS = {"libero": "Libero-Goal-v0", "ebench": "EBench-SoapToDish-v0"}
only_on_3_3 = pytest.mark.skipif(
    not releases.IS_COMPARABLE, reason="later releases of MuJoCo step and draw unlike upstream's"
)


def make(env_id, **keywords):
    """An env that gives the same on every machine: no GPU, and never the pack."""
    defaults = {"renderer": "cpu"} | ({"pack": "stand-in"} if env_id in LIBERO_IDS else {})
    return gym.make(env_id, **defaults | keywords)


def find_task(suite, name):
    """The id and the task_id of one of upstream's task names."""
    ids = (BASE_IDS[suite], SUITE_IDS[suite])
    return next((i, task.task_id) for i in ids for task in manipgym.tasks(i) if task.name == name)


def recordings(file_name):
    """The arrays of a file in tests/data, grouped by all but the last part of their names."""
    groups = {}
    with np.load(DATA / file_name) as arrays:
        for key, array in arrays.items():
            group, _, name = key.rpartition("/")
            groups.setdefault(group, {})[name] = array
    return groups


def psnr_db(first, second):
    squared_error = np.mean((np.asarray(first, float) - np.asarray(second, float)) ** 2)
    return 10 * np.log10(255**2 / max(squared_error, 1e-10))


def random_actions(env, count, seed):
    space = env.action_space
    generator = np.random.default_rng(seed)
    return generator.uniform(space.low, space.high, (count, *space.shape)).astype(np.float32)


def fingerprint(env, result):
    """A digest of every bit that a `reset` or `step` returned, and of the simulator's state."""
    observation, *rest = result
    arrays = observation.values() if isinstance(observation, dict) else [observation]
    data = env.unwrapped.data
    content = b"".join(array.tobytes() for array in (*arrays, data.qpos, data.qvel))
    return hashlib.sha256(content + repr(rest).encode()).hexdigest()


def python_process(code, **environment):
    """A new interpreter that can import this package, with some variables set."""
    paths = {"PYTHONPATH": str(Path(__file__).parents[1])}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        env=os.environ | paths | {name: str(value) for name, value in environment.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run_python(code, **environment):
    with python_process(code, **environment) as process:
        output, complaints = process.communicate()
    assert process.returncode == 0, complaints
    return output.strip()
