"""Stable-Baselines3, TorchRL and Minari themselves, on both families."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import manipgym
from manipgym.wrappers import RecordEpisodes, SoftReset, UnifiedSpec
from support.families import TASKS, assert_same, small_env, wander

pytestmark = pytest.mark.peers
EXAMPLES = Path(__file__).parents[2] / "examples"
each_observation = pytest.mark.parametrize("obs_type", ["state", "pixels_agent_pos"])


def run_example(name, folder, options, family=None):
    task = ["--id", TASKS[family][0], "--task-id", str(TASKS[family][1])] if family else []
    line = [sys.executable, EXAMPLES / name, *task, *options.split()]
    result = subprocess.run(line, capture_output=True, text=True, cwd=folder)
    assert result.returncode == 0, result.stderr
    return result.stdout


@each_observation
@pytest.mark.filterwarnings("error::UserWarning")
def test_sb3s_checker_has_no_complaint(family, obs_type):
    from stable_baselines3.common.env_checker import check_env

    keywords = {"obs_type": obs_type, "reward_type": "dense", "render_mode": "rgb_array"}
    check_env(small_env(family, **keywords), skip_render_check=False)
    check_env(UnifiedSpec(SoftReset(small_env(family, **keywords), pool=2)))


@each_observation
def test_torchrls_checker(family, obs_type):
    from torchrl.envs import GymWrapper, check_env_specs

    check_env_specs(GymWrapper(small_env(family, obs_type=obs_type)))
    check_env_specs(GymWrapper(UnifiedSpec(SoftReset(small_env(family, obs_type=obs_type)))))


def test_sb3_trains_from_state_in_workers(family, tmp_path):
    output = run_example("sb3_state.py", tmp_path, "--steps 1100 --envs 2 --subprocess", family)
    assert "n_updates" in output
    assert "success_rate" in output


def test_sb3_trains_from_pixels_in_workers(family, tmp_path):
    assert "n_updates" in run_example("sb3_pixels.py", tmp_path, "--steps 64", family)


def test_torchrl_trains_in_workers(family, tmp_path):
    output = run_example("torchrl_ppo.py", tmp_path, "--batches 2 --batch-steps 130", family)
    assert "batch 1: mean reward" in output
    assert "nan" not in output


def test_behaviour_cloning_learns(tmp_path):
    options = "--episodes 10 --updates 300 --tests 1"
    output = run_example("behaviour_cloning.py", tmp_path, options, "libero").splitlines()
    assert output[0].startswith("0 updates: 0%")
    assert any("100%" in line for line in output)


@each_observation
def test_minari_loads_the_export(family, obs_type, tmp_path, monkeypatch):
    import minari

    env = small_env(family, obs_type=obs_type, max_episode_steps=3)
    with RecordEpisodes(env, tmp_path / "recording") as env:
        played = [wander(env, 3, seed) for seed in (0, 1)]
    manipgym.replay(tmp_path / "recording", tmp_path / "demos-v0", format="minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset("demos-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (2, 6)
    assert dataset.observation_space == env.observation_space
    assert dataset.recover_environment().observation_space == env.observation_space
    episode, (observations, actions) = dataset[1], played[1]
    assert_same(episode.actions, actions)
    assert episode.truncations.tolist() == [False, False, True]
    if obs_type == "state":
        assert_same(episode.observations, np.array(observations))
    else:
        stacked = {key: np.array([o[key] for o in observations]) for key in observations[0]}
        assert_same(episode.observations, stacked)
