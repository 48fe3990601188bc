"""Every kind, arena and predicate that LIBERO ships, beside our recording of it."""

import contextlib
import json
import os
from pathlib import Path

import numpy as np
import pytest
from own_problems import FORKS_KINDS, FORKS_SETTINGS, PROBLEMS

import manipgym
from manipgym.envs.libero.object_states import ObjectState
from manipgym.integrations.libero import OffScreenRenderEnv
from manipgym.registry.libero import extensions
from manipgym.registry.libero.own_kinds import SHIPPED_KINDS
from manipgym.registry.libero.pro_kinds import PRO_KINDS
from support.envs import make, only_on_3_3, psnr_db, recordings

RECORDED = recordings("own_problems.npz")
DRAWN = [name for name in RECORDED if "frame" in RECORDED[name]]
ORDINARY = ("arena-coffee", "fixture-short_fridge-0", "odd-un", "odd-constants", "odd-kind")
UNWARNED = ("odd-ranges-on-a-site", "odd-many")
SUNK = ("arena-study_tabletop", "arena-floor")
"""Upstream jams a knob or drawer in the surface, as docs/own_problems.md says."""
SENSITIVE = ("fixture-short_cabinet-0", "fixture-short_fridge-2", "fixture-wooden_cabinet-1")
"""Upstream itself settles these 4e-5 apart on MuJoCo 3.3.2, which was recorded, and on 3.3.7."""


def each(names):
    marks = {name: () if name.startswith(ORDINARY) else pytest.mark.sweep for name in names}
    return pytest.mark.parametrize("name", [pytest.param(n, marks=m) for n, m in marks.items()])


def begin(name, **keywords):
    is_odd = name.startswith("odd") and name not in UNWARNED
    with pytest.warns(UserWarning, match="as in LIBERO") if is_odd else contextlib.nullcontext():
        env = make("Libero-Long-v0", bddl_text=PROBLEMS[name], **keywords).unwrapped
    return env, env.reset(seed=7)[0]


def test_the_problems_have_every_kind():
    used = {name.split("-")[1] for name in RECORDED}
    assert set(RECORDED) == set(PROBLEMS)
    assert used >= SHIPPED_KINDS.keys() - PRO_KINDS.keys()


@each(PROBLEMS)
@only_on_3_3
def test_settled_state_and_verdicts(name, tmp_path, monkeypatch, record_property):
    if name.split("-")[1] in FORKS_KINDS:
        monkeypatch.setattr(extensions, "REGISTERED", extensions.Extensions())
        assets = os.environ.get("MANIPGYM_TEST_FORK_ASSETS") or pytest.skip("no fork's assets")
        (tmp_path / "assets").symlink_to(Path(assets).resolve())
        (tmp_path / "objects.json").write_text(json.dumps(FORKS_SETTINGS))
        manipgym.register_objects(tmp_path)
    env, observation = begin(name, obs_type="state", reward_type="dense")
    recorded = RECORDED[name]
    assert observation.shape == (505,)
    assert len(env.get_sim_state()) == env.tasks[0].state_size()
    if name not in SUNK:
        limit = 1e-4 if name in SENSITIVE else 1e-5
        record_property("own_settled", np.abs(env.data.qpos - recorded["settled"]).max())
        np.testing.assert_allclose(env.data.qpos, recorded["settled"], rtol=0, atol=limit)
        assert env.episode.goal.verdicts() == recorded["verdicts"].tolist()
    else:
        (tmp_path / "sunk.bddl").write_text(PROBLEMS[name])
        bare = OffScreenRenderEnv(tmp_path / "sunk.bddl", use_camera_obs=False)
        bare.seed(7)
        bare.reset()
        np.testing.assert_allclose(bare.sim.data.qpos, recorded["placed"], rtol=0, atol=1e-6)


@each(DRAWN)
@only_on_3_3
def test_what_a_predicate_is_told(name):
    (env, _), recorded = begin(name, obs_type="state"), RECORDED[name]
    states = [ObjectState(env.episode.goal, str(each)) for each in recorded["names"]]
    poses = [np.concatenate([*state.get_geom_state().values()]) for state in states]
    np.testing.assert_allclose(poses, recorded["poses"], rtol=0, atol=1e-5)
    things = [state for state in states if state.object_state_type == "object"]
    assert [[a.check_contact(b) for a in things] for b in things] == recorded["contacts"].tolist()


@each(DRAWN)
def test_frames(name, record_property):
    _, observation = begin(name, cameras="agentview", image_size=96, image_orientation="raw")
    record_property(
        "own_db", db := psnr_db(observation["image_agentview"], RECORDED[name]["frame"])
    )
    assert db >= 40


@pytest.mark.sweep
def test_too_few_slots_go_to_what_is_left_to_do():
    text = PROBLEMS["odd-many"].rpartition("(:goal")[0]
    goal = "(True o0) (True o0) (True o0) (On o23 o22)"
    env = make("Libero-Long-v0", bddl_text=f"{text} (:goal {goal}))", obs_type="state").unwrapped
    observation, slices = env.reset(seed=7)[0], env.state_spec.slices
    assert [observation[slices[f"goal{slot}_holds"]] for slot in range(3)] == [0, 1, 1]
    assert observation[slices["object15_goal_role"]].tolist() == [1, 0]
    position = observation[slices["object15_position"]]
    np.testing.assert_allclose(position, env.data.body("o23_main").xpos, atol=1e-4)
