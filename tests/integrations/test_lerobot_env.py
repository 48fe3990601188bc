"""What the LeRobot plugin's env gives. tests/peers runs it under LeRobot itself."""

import numpy as np

from manipgym.integrations.lerobot_env import LerobotEnv
from support.envs import make


def test_lerobots_seeds_visit_each_task_once_and_then_the_next_start_states():
    env = LerobotEnv("Libero-Goal-v0,Libero-Long-v0", task_ids="0,1", image_size=8, renderer="cpu")
    infos = [env.reset(seed=seed)[1] for seed in range(1000, 1008)]
    assert len({info["task"] for info in infos[:4]}) == 4
    assert [info["task"] for info in infos[:4]] == [info["task"] for info in infos[4:]]
    assert [(i["init_state"], i["episode_seed"]) for i in infos] == [(0, 1000)] * 4 + [
        (1, 1001)
    ] * 4
    assert (env._max_episode_steps, env.reset()[1]) == (520, infos[-1])


def test_its_observations_are_the_datasets():
    env = LerobotEnv(
        "libero_spatial", task_ids=700, image_size=24, episode_length=2, renderer="cpu"
    )
    plain = make("LiberoPlus-Spatial-v0", image_size=24, instruction="upstream")
    env.reset(seed=1000)
    plain.reset(seed=1000, options={"task_id": 700, "init_state": 0})
    for is_last in (False, True):
        (ours, _, _, truncated, _), (theirs, *_, info) = (e.step(np.ones(7)) for e in (env, plain))
        assert truncated == is_last
    pixels = {"image": theirs["image_agentview"], "image2": theirs["image_wrist"]}
    np.testing.assert_equal(ours, {"pixels": pixels, "agent_pos": theirs["agent_pos"]})
    assert ours in env.observation_space
    assert env.task_description == info["instruction"]
