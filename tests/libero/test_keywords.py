"""What each keyword and option does."""

import pickle

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import manipgym
from manipgym.assets.task_data import task_data
from manipgym.envs.libero.scenes import root_body
from manipgym.envs.sim import releases
from support.envs import DATA, find_task, make, random_actions, recordings

STILL = np.array([0, 0, 0, 0, 0, 0, -1], np.float32)


def test_default_spaces_and_info():
    env = make("LiberoPlus-Spatial-v0")
    observation, info = env.reset(seed=0, options={"task_id": 984, "init_state": 0, "theirs": 1})
    assert {key: value.shape for key, value in observation.items()} == {
        "agent_pos": (8,),
        "image_agentview": (256, 256, 3),
        "image_wrist": (256, 256, 3),
    }
    assert env.action_space == gym.spaces.Box(-1, 1, (7,), np.float32)
    assert {key: type(value) for key, value in info.items()} == {
        **dict.fromkeys(("task", "instruction", "category", "end_reason", "perturb"), str),
        **dict.fromkeys(("task_id", "episode_seed", "init_state", "difficulty"), int),
        **dict.fromkeys(("is_success", "exact_assets", *releases.INFO), bool),
        "score": float,
    }
    assert (info["task_id"], info["episode_seed"], info["init_state"]) == (984, 0, 0)
    assert env.unwrapped.task_description == info["instruction"]


def test_the_clean_instruction_lacks_only_the_suffix():
    clean, upstream = (
        make("LiberoPlus-Goal-Noise-v0", obs_type="state", instruction=kind).reset(seed=1)[1]
        for kind in ("clean", "upstream")
    )
    suffix = upstream["instruction"].removeprefix(clean["instruction"])
    assert suffix.startswith(" view 0 0 100 0 0 initstate 0 noise ")


def test_orientations():
    images = {}
    for name in ("raw", "upright", "dataset"):
        env = make("Libero-Goal-v0", image_size=40, image_orientation=name, render_mode="rgb_array")
        images[name] = env.reset(seed=0)[0]["image_agentview"]
        np.testing.assert_array_equal(env.render(), images["raw"][::-1])
        np.testing.assert_array_equal(env.unwrapped.upright(images[name]), images["raw"][::-1])
    np.testing.assert_array_equal(images["upright"], images["raw"][::-1])
    np.testing.assert_array_equal(images["dataset"], images["raw"][::-1, ::-1])


def test_resets_draw_only_what_is_selected():
    env = make("LiberoPlus-Object-v0", obs_type="state", task_ids="700-702", init_states=[4, 9])
    infos = [env.reset(seed=seed)[1] for seed in range(16)]
    assert {info["task_id"] for info in infos} == {700, 701, 702}
    assert {info["init_state"] for info in infos} == {4, 9}


@pytest.mark.parametrize("row", [0, 17, 49])
def test_each_row_gives_its_stored_state(row):
    env = make("Libero-Goal-v0", obs_type="state", task_ids=0).unwrapped
    env.reset(seed=0, options={"init_state": row})
    stored = task_data().start_states("libero_goal", env.tasks[0].name)[:, 1:]
    planar = [9 + 7 * n + axis for n in range(4) for axis in (0, 1)]
    assert np.abs(stored[:, planar] - env.data.qpos[planar]).max(axis=1).argmin() == row


def test_sampled_placements_follow_the_seed():
    env = make("Libero-Spatial-v0", obs_type="state", task_ids=0, init_states=False)
    (first, info), (again, _), (other, _) = (env.reset(seed=seed) for seed in (1, 1, 2))
    assert info["init_state"] == -1
    assert (first == again).all()
    assert np.abs(first - other).max() > 1e-3


@pytest.mark.parametrize("terminate", [True, False])
def test_success_rewards_and_terminates(terminate):
    recorded = recordings("upstream_episodes.npz")["knob"]
    env_id, task_id = find_task(*recorded["task"])
    env = make(env_id, obs_type="state", terminate_on_success=terminate)
    env.reset(seed=3, options={"task_id": task_id, "init_state": 3})
    state, reward, terminated, truncated, info = [env.step(a) for a in recorded["actions"]][-1]
    assert (reward, terminated, truncated, info["score"]) == (1, terminate, False, 1)
    assert state[env.unwrapped.state_spec.slices["goal0_holds"]] == 1


def test_an_episode_may_outlast_upstreams_1000_steps():
    env = make("Libero-Goal-v0", obs_type="state", max_episode_steps=1002)
    env.reset(seed=0)
    assert [env.step(STILL)[3] for _ in range(1002)] == [False] * 1001 + [True]


def test_the_state_vector_tells_what_mujoco_does():
    env = make("Libero-Goal-v0", obs_type="state").unwrapped
    _, info = env.reset(seed=0, options={"task_id": 1})
    assert info["task"] == "put_the_bowl_on_the_stove"
    for action in random_actions(env, 5, seed=0):
        state, *_ = env.step(action)
    fields = {name: state[part] for name, part in env.state_spec.slices.items()}
    model, data, arrays = env.model, mujoco.MjData(env.model), env.snapshot().arrays
    data.qpos, data.qvel = arrays["seen_qpos"], arrays["seen_qvel"]
    mujoco.mj_forward(model, data)

    def check(name, expected):
        np.testing.assert_allclose(fields[name], expected, rtol=0, atol=1e-6, err_msg=name)

    grip, jacobian = data.site("gripper0_grip_site"), np.zeros((2, 3, model.nv))
    mujoco.mj_jacSite(model, data, *jacobian, grip.id)
    check("grip_position", grip.xpos)
    check("grip_rotation", grip.xmat[:6])
    check("grip_linear_velocity", jacobian[0] @ data.qvel)
    check("grip_angular_velocity", jacobian[1] @ data.qvel)
    check("robot_joints", data.qpos[:9])
    check("robot_joint_velocities", data.qvel[:9])
    names = env.segmentation_labels[2:]
    for slot, name in enumerate(names):
        body = data.body(root_body(name))
        mujoco.mj_jacBody(model, data, *jacobian, body.id)
        check(f"object{slot}_position", body.xpos)
        check(f"object{slot}_rotation", body.xmat[:6])
        check(f"object{slot}_linear_velocity", jacobian[0] @ data.qvel)
        check(f"object{slot}_from_grip", body.xpos - grip.xpos)
        check(f"object{slot}_goal_role", [name == "akita_black_bowl_1", name == "flat_stove_1"])
    present = [fields[f"object{slot}_present"][0] for slot in range(16)]
    assert present == [1] * len(names) + [0] * (16 - len(names))
    bowl, burner = data.body("akita_black_bowl_1_main"), data.site("flat_stove_1_cook_region")
    check("goal0_target_from_subject", burner.xpos - bowl.xpos)
    check(
        f"object{names.index('flat_stove_1')}_joints",
        [*data.joint("flat_stove_1_button").qpos, 0, 0],
    )


def test_noise_touches_only_the_main_camera_and_changes_every_step():
    task = next(t for t in manipgym.tasks("LiberoPlus-Goal-Noise-v0") if t.noise.family == "fog")
    frames = []
    for env_id, task_id in (find_task(task.suite, name) for name in (task.name, task.base_name)):
        env = make(env_id, image_size=(300, 40), task_ids=task_id)
        env.reset(seed=0)
        frames.append([env.step(STILL)[0] for _ in range(2)])
    (noisy, later), (clean, _) = frames
    np.testing.assert_array_equal(noisy["image_wrist"], clean["image_wrist"])
    for other in (clean, later):
        assert np.abs(noisy["image_agentview"] - other["image_agentview"].astype(int)).mean() > 2


def test_a_snapshot_of_format_1_opens():
    snapshot = pickle.loads((DATA / "snapshot_format_1.pickle").read_bytes())
    recorded = recordings("upstream_episodes.npz")["drawer"]
    env = make("LiberoPlus-90-v0", obs_type="state")
    env.reset(options={"snapshot": snapshot})
    for action in recorded["actions"][snapshot.step :]:
        *_, info = env.step(action)
    assert info["is_success"]
    np.testing.assert_allclose(env.unwrapped.data.qpos, recorded["qpos"][-1], rtol=0, atol=1e-3)
