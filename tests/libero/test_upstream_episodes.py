"""A drawer, the knob, the microwave and absolute control (oracle/record_episodes.py)."""

import numpy as np
import pytest

from manipgym.envs.libero.episode import main_camera_pose
from support.envs import find_task, make, only_on_3_3, psnr_db, recordings
from support.sweeps import every_third

RECORDED = recordings("upstream_episodes.npz")
each_episode = pytest.mark.parametrize("label", ["drawer", "knob", "microwave", "absolute"])


def begin(label, **keywords):
    env_id, task_id = find_task(*RECORDED[label]["task"])
    seed, row = RECORDED[label]["episode"].tolist()
    env = make(env_id, control_mode="absolute" if label == "absolute" else "relative", **keywords)
    env.reset(seed=seed, options={"task_id": task_id, "init_state": row})
    camera = env.unwrapped.model.camera("agentview")  # as the fork has it, even in base tasks
    camera.pos, camera.quat = main_camera_pose(env.unwrapped.episode.task)
    return env


@each_episode
@only_on_3_3
def test_states_and_verdicts(label, record_property):
    env, recorded = begin(label, cameras="wrist", image_size=1), RECORDED[label]
    qpos, agent_pos, terminated = [], [], []
    for action in recorded["actions"]:
        observation, _, ended, _, _ = env.step(action)
        qpos.append(env.unwrapped.data.qpos.copy())
        agent_pos.append(observation["agent_pos"])
        terminated.append(ended)
    record_property("articulated", np.abs(qpos - recorded["qpos"]).max())
    np.testing.assert_allclose(qpos, recorded["qpos"], rtol=0, atol=1e-6)
    np.testing.assert_allclose(agent_pos, recorded["agent_pos"], rtol=0, atol=1e-6)
    assert any(terminated)
    assert terminated == recorded["success"].tolist()


@each_episode
@pytest.mark.parametrize(("renderer", "least_db"), every_third([("cpu", 40), ("gl", 80)]))
@only_on_3_3
def test_frames_around_the_success(label, renderer, least_db, request):
    if renderer == "gl":
        request.getfixturevalue("opengl")
    recorded, blind = RECORDED[label], begin(label, obs_type="state")
    first = recorded["frame_steps"][0]
    for action in recorded["actions"][:first]:
        blind.step(action)
    env = begin(label, renderer=renderer, image_size=128, image_orientation="raw")
    env.unwrapped.restore(blind.unwrapped.snapshot())
    for action, frames in zip(recorded["actions"][first:], recorded["raw_frames"], strict=False):
        observation, *_ = env.step(action)
        assert psnr_db(observation["image_agentview"], frames[0]) >= least_db
        assert psnr_db(observation["image_wrist"], frames[1]) >= least_db
