"""The `Libero-*` ids against the original LIBERO (oracle/record_original.py)."""

import json
import platform
import shutil

import gymnasium as gym
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import manipgym
from manipgym.assets.task_data import task_data
from manipgym.commands import main
from manipgym.envs import mujoco
from manipgym.envs.render import choice
from manipgym.integrations.libero import OffScreenRenderEnv
from support.envs import DATA, find_task, make, only_on_3_3, psnr_db, recordings

RECORDED = recordings("original_libero.npz")
ORIGINAL = RECORDED["tabletop"]["cameras"][0, :3]


@pytest.mark.parametrize("arena", RECORDED)
@pytest.mark.parametrize(
    ("renderer", "least_db"), [("cpu", 42), pytest.param("gl", 70, marks=pytest.mark.slow)]
)
@only_on_3_3
def test_cameras_and_frames(arena, renderer, least_db, request, record_property):
    if renderer == "gl":
        request.getfixturevalue("opengl")
    recorded = RECORDED[arena]
    (env_id, task_id), (seed, row) = find_task(*recorded["task"]), recorded["episode"].tolist()
    env = make(env_id, renderer=renderer, image_size=128, image_orientation="raw").unwrapped
    observation, _ = env.reset(seed=seed, options={"task_id": task_id, "init_state": row})
    assert env.episode.task.arena == arena
    cameras = map(env.model.camera, ("agentview", "robot0_eye_in_hand"))
    ours = [[*camera.pos, *camera.quat, *camera.fovy] for camera in cameras]
    np.testing.assert_allclose(ours, recorded["cameras"], rtol=0, atol=1e-12)
    for key, frame in zip(("image_agentview", "image_wrist"), recorded["raw_frames"], strict=True):
        record_property(f"original_{renderer}_db", psnr_db(observation[key], frame))
        assert psnr_db(observation[key], frame) >= least_db


def position_in(env_id, **keywords):
    env = make(env_id, obs_type="state", **keywords).unwrapped
    env.reset(seed=0, options={"task_id": 0})
    return env.model.camera("agentview").pos.tolist()


def test_only_libero_plus_and_its_moves_round_the_pose():
    original, rounded = ORIGINAL.tolist(), ORIGINAL.round(4).tolist()
    own = task_data().problem_text(*RECORDED["tabletop"]["task"])
    assert position_in("Libero-Long-v0", bddl_text=own) == original
    assert position_in("Libero-Spatial-v0", perturb="camera=0,light") == original
    assert position_in("LiberoPlus-Long-v0", bddl_text=own) == rounded
    assert position_in("LiberoPlus-Spatial-v0") == position_in("LiberoPlus-90-v0") == rounded
    moved = [position_in(f"{i}-Spatial-v0", perturb="camera=20") for i in ("Libero", "LiberoPlus")]
    assert moved[0] == moved[1] != rounded


@pytest.mark.parametrize("env_id", ["Libero-Goal-v0", "LiberoPlus-Goal-v0", "LiberoPlus-90-v0"])
def test_upstreams_interface_has_the_camera_of_the_tasks_id(env_id):
    task = manipgym.tasks(env_id)[0]
    env = OffScreenRenderEnv(f"{task.suite}/{task.name}.bddl", pack="stand-in")
    assert env.env.episode.sim.model.camera("agentview").pos.tolist() == position_in(env_id)


def test_the_default_renderer_is_ours_even_with_a_gpu(monkeypatch):
    monkeypatch.setattr(choice, "_GPU_DEVICES", ("null",))
    monkeypatch.setattr(choice.gl_context, "_probe", lambda _: (True, "NVIDIA RTX A6000"))
    for env_id in ("Libero-Goal-v0", "EBench-Pen-v0"):
        assert gym.make(env_id).unwrapped.renderer == "cpu"
        assert gym.make(env_id, renderer="auto").unwrapped.keywords()["renderer"] == "gl"
    for keywords in ({}, {"renderer": "mujoco"}):
        env = OffScreenRenderEnv("libero_goal/turn_on_the_stove.bddl", **keywords)
        assert env.env._cameras.renderer_name == "cpu"


def test_an_earlier_releases_pictures_pass_with_a_note_unless_damaged(tmp_path, capsys):
    shutil.unpack_archive(DATA / "recording_format_1.zip", tmp_path)
    panda, lift2 = manipgym.read_episodes(tmp_path)
    here = {"mujoco": mujoco.__version__, "platform": f"{platform.system()} {platform.machine()}"}
    if not here.items() <= panda.summary["versions"].items():
        pytest.skip("Bits repeat only on the platform and versions that recorded them.")
    assert main(["replay", str(tmp_path), "--workers", "1"]) == 0
    assert "note on episode 0: the pictures differ from today's" in capsys.readouterr().out
    assert list(manipgym.replay(tmp_path).notes) == [0]

    summary = panda.files.summary.read_text()
    panda.files.summary.write_text(summary.replace('"0.1.0"', json.dumps(manipgym.__version__)))
    assert "the pictures differ" in manipgym.replay(tmp_path).mismatches[0]
    panda.files.summary.write_text(summary)
    for episode in (panda, lift2):
        steps = pq.read_table(episode.files.steps)
        digests = steps["picture_digest"].to_numpy() ^ np.array([0, 0, 1], np.uint64)
        column = steps.column_names.index("picture_digest")
        pq.write_table(
            steps.set_column(column, "picture_digest", pa.array(digests)), episode.files.steps
        )
    mismatches = manipgym.replay(tmp_path).mismatches
    assert [text.partition(";")[0] for text in mismatches.values()] == [
        "the pictures differ at step 2"
    ] * 2
