"""What a release of MuJoCo other than 3.3 puts on its results."""

import json

import pytest

from support.envs import run_python

SCRIPT = """
import json, os, warnings
import gymnasium as gym
from manipgym.envs import mujoco

mujoco.__version__ = os.environ["VERSION"]
import manipgym
from manipgym.wrappers import RecordEpisodes

os.chdir(os.environ["FOLDER"])
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    for name in ("first", "second"):
        env = gym.make("Libero-Goal-v0", task_ids=7, obs_type="state", max_episode_steps=1)
        with RecordEpisodes(env, name) as env:
            infos = [env.reset(seed=0)[1], env.unwrapped.snapshot().info]
            infos.append(env.step(env.action_space.sample())[4])
infos.append(next(iter(manipgym.read_episodes("first"))).summary["final_info"])
marks = [info.get("is_comparable") for info in infos]
print(json.dumps([marks, sum("not comparable" in str(each.message) for each in caught)]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "mark", "warnings"), [("3.3.2", None, 0), ("3.30.0", False, 1)]
)
def test_infos_and_recordings_are_marked_with_one_warning(tmp_path, version, mark, warnings):
    printed = run_python(SCRIPT, VERSION=version, FOLDER=tmp_path)
    assert json.loads(printed) == [[mark] * 4, warnings]
