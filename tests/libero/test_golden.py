"""Episodes and frames that upstream recorded, replayed through the public interface."""

import numpy as np
import pytest
from PIL import Image

from manipgym.envs.perturb.noise import add_noise
from manipgym.registry.libero.variants import SensorNoise
from support.envs import SUITE_IDS, make, psnr_db
from support.shared import GOLDEN, needs_golden
from support.sweeps import every_third

pytestmark = [needs_golden, pytest.mark.slow]
EPISODES = sorted(GOLDEN.glob("episodes/*.npz")) if GOLDEN else []
each_episode = pytest.mark.parametrize("path", EPISODES, ids=lambda path: path.stem)
CHECKED_ACTIONS = 40


def begin(golden, **keywords):
    env = make(SUITE_IDS[str(golden["suite"])], terminate_on_success=False, **keywords)
    options = {"task_id": int(golden["task_id"]), "init_state": int(golden["init_state"])}
    return env, *env.reset(seed=int(golden["seed"]), options=options)


def test_all_episodes_are_there():
    assert len(EPISODES) == 32
    assert sum(np.load(path)["success"].any() for path in EPISODES) == 7


@each_episode
def test_states_and_verdicts(path, record_property):
    golden = np.load(path)
    env, observation, info = begin(golden, cameras="wrist", image_size=1, instruction="upstream")
    assert info["task"] == golden["name"]
    assert info["instruction"] == golden["upstream_instruction"]
    qpos, agent_pos, success = [env.unwrapped.data.qpos.copy()], [observation["agent_pos"]], []
    for action in golden["actions"]:
        observation, reward, _, _, info = env.step(action)
        qpos.append(env.unwrapped.data.qpos.copy())
        agent_pos.append(observation["agent_pos"])
        success.append(info["is_success"])
        assert reward == info["is_success"]

    error, early = np.abs(qpos - golden["qpos"]), slice(CHECKED_ACTIONS + 1)
    agent_pos_error = np.abs(agent_pos - golden["agent_pos"])
    record_property("arm", error[early, :7].max())
    record_property("agent_pos", agent_pos_error[early].max())
    record_property("objects", error[early, 7:].max())
    assert error[early, :7].max() < 2e-14
    assert agent_pos_error[early].max() < 1.5e-7
    assert error[early, 7:].max() < 4e-7
    assert any(success) == golden["success"].any()
    if any(success):
        record_property("throughout", error.max())
        assert max(error.max(), agent_pos_error.max()) < 3.5e-3
        assert np.argmax(success) == np.argmax(golden["success"])


def frame_psnrs_db(path, renderer):
    golden = np.load(path)
    env, first, _ = begin(golden, renderer=renderer)
    # Skipping frames changes no other, so a second env steps without drawing.
    blind, *_ = begin(golden, obs_type="state")
    for action in golden["actions"][:CHECKED_ACTIONS]:
        blind.step(action)
    env.unwrapped.restore(blind.unwrapped.snapshot())
    observations = (first, env.unwrapped.observe())
    env.close()
    sheet = np.asarray(Image.open(path.with_suffix(".png")).convert("RGB"))
    return [
        psnr_db(observation[key], frame)
        for observation, row in zip(observations, np.vsplit(sheet, 2), strict=True)
        for key, frame in zip(("image_agentview", "image_wrist"), np.hsplit(row, 2), strict=True)
    ]


@each_episode
def test_cpu_frames(path, record_property):
    record_property("cpu_db", psnrs_db := frame_psnrs_db(path, "cpu"))
    assert min(psnrs_db) >= 45.5


@pytest.mark.parametrize("path", every_third(EPISODES), ids=lambda path: path.stem)
def test_gl_frames(path, opengl, record_property):
    record_property("gl_db", psnrs_db := frame_psnrs_db(path, "gl"))
    assert min(psnrs_db) >= 70


@pytest.mark.parametrize("level", [family + n for family in range(0, 50, 10) for n in (1, 5, 10)])
def test_noise_with_upstreams_draws(level, record_property):
    clean, noisy = (
        np.asarray(Image.open(GOLDEN / "noise" / f"{name}.png").convert("RGB"))
        for name in ("clean", f"noise_{level:02}")
    )
    ours = add_noise(clean, SensorNoise.from_level(level), np.random.RandomState(0))
    record_property("noise_db", psnr_db(ours, noisy))
    assert psnr_db(ours, noisy) >= 60
