"""Upstream's own interface, against what upstream gave the same calls."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from script_loop import observations

from manipgym.envs.libero import panda
from manipgym.envs.render.cameras import Cameras
from manipgym.integrations.libero import benchmark, get_libero_path
from manipgym.integrations.libero.envs import OffScreenRenderEnv
from support.envs import DATA, only_on_3_3, psnr_db
from support.shared import GOLDEN, needs_golden

STILL = [0, 0, 0, 0, 0, 0, -1]


def env_for(suite_name, task_id, **keywords):
    suite = benchmark.get_benchmark_dict()[suite_name]()
    task = suite.get_task(task_id)
    path = Path(get_libero_path("bddl_files")) / task.problem_folder / task.bddl_file
    env = OffScreenRenderEnv(bddl_file_name=path, renderer="cpu", **keywords)
    return env, task, suite.get_task_init_states(task_id)


@only_on_3_3
def test_a_script_sees_what_it_saw_upstream(opengl):
    envs = []

    def on_cpu(**keywords):
        envs.append(OffScreenRenderEnv(renderer="cpu", **keywords))
        return envs[-1]

    ours, theirs = (
        observations(benchmark, get_libero_path, on_cpu),
        np.load(DATA / "upstream_script.npz"),
    )
    assert [key for key in ours if key in theirs] == list(theirs)
    assert all(value.ndim == 3 for key, value in ours.items() if key not in theirs)
    for key, expected in theirs.items():
        assert (ours[key].shape, ours[key].dtype) == (expected.shape, expected.dtype), key
        if key.endswith("_image"):
            assert psnr_db(ours[key], expected) > 33, key
        elif key.endswith("_depth"):
            assert np.median(np.abs(ours[key] - expected)) < 2e-4, key
        elif key.endswith("texts"):
            assert ours[key].tolist() == expected.tolist()
        elif key.endswith("_to_robot0_eef_quat"):  # of either sign, where w is 0
            assert abs(ours[key] @ expected) == pytest.approx(1, abs=1e-5), key
        elif key.endswith("object-state"):
            np.testing.assert_allclose(np.abs(ours[key]), np.abs(expected), atol=1e-5, err_msg=key)
        else:
            np.testing.assert_allclose(ours[key], expected, atol=1e-5, err_msg=key)
    # Only OpenGL's frames are close enough to show a fixture that is a little out of place.
    cameras = Cameras(panda.SPEC.cameras, "agentview", (48, 64), False, False, "raw", "gl")
    (last,) = cameras.observe(envs[0].env.episode).values()
    assert psnr_db(last, theirs["libero_10/2/stepped/agentview_image"]) > 55


@needs_golden
@pytest.mark.parametrize(
    "path", sorted(GOLDEN.glob("episodes/*.npz")) if GOLDEN else [], ids=lambda p: p.stem
)
@only_on_3_3
def test_the_golden_episodes(path):
    golden = np.load(path)
    env, task, rows = env_for(str(golden["suite"]), int(golden["task_id"]), use_camera_obs=False)
    assert (task.name, task.language) == (golden["name"], golden["upstream_instruction"])
    env.seed(int(golden["seed"]))
    env.reset()
    env.set_init_state(rows[golden["init_state"]])
    results = [env.step(action) for action in [STILL] * 10 + golden["actions"].tolist()][9:]
    seen = [[*o["robot0_eef_pos"], *o["robot0_gripper_qpos"]] for o, *_ in results]
    error = np.abs(seen - golden["agent_pos"][:, [0, 1, 2, 6, 7]])
    assert error[:41].max() < 1.5e-7
    verdicts = [done for _, _, done, _ in results[1:]]
    assert any(verdicts) == golden["success"].any()
    assert np.argmax(verdicts) == np.argmax(golden["success"])


@needs_golden
def test_frames_are_the_golden_ones_before_the_scripts_turn_them():
    path = min(GOLDEN.glob("episodes/*.npz"))
    golden, sheet = np.load(path), np.asarray(Image.open(path.with_suffix(".png")).convert("RGB"))
    env, _, rows = env_for(
        str(golden["suite"]), int(golden["task_id"]), camera_heights=256, camera_widths=256
    )
    env.seed(int(golden["seed"]))
    env.reset()
    env.set_init_state(rows[golden["init_state"]])
    *_, (observation, *_) = [env.step(STILL) for _ in range(10)]
    turned = [
        observation[f"{name}_image"][::-1, ::-1] for name in ("agentview", "robot0_eye_in_hand")
    ]
    assert psnr_db(np.hstack(turned), sheet[:256]) > 45.5


def test_the_original_suites_are_on_offer():
    assert benchmark.get_benchmark_dict(perturbed=False)["libero_10"]().n_tasks == 10
    suite = benchmark.get_benchmark("LIBERO_90")()
    env = OffScreenRenderEnv(suite.get_task_bddl_file_path(89), use_camera_obs=False)
    env.set_init_state(row := suite.get_task_init_states(89)[49])
    np.testing.assert_equal(env.get_sim_state(), row)


def test_what_cannot_be_done_is_refused():
    with pytest.raises(ValueError, match="control_freq=10 is not supported"):
        env_for("libero_goal", 700, control_freq=10)
    with pytest.raises(ValueError, match="none of LIBERO's tasks"):
        OffScreenRenderEnv("libero_goal/make_tea.bddl")
    env, _, rows = env_for("libero_goal", 700, control_freq=20)
    with pytest.raises(ValueError, match="79 finite numbers"):
        env.set_init_state(rows)
