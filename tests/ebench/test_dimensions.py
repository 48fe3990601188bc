"""The three of LIBERO-plus's dimensions that version 1 adds, and the table of all seven."""

import json

import numpy as np
import pytest

import manipgym
from manipgym.envs.ebench import robot
from manipgym.envs.perturb.perturbations import VISUAL, Perturbations
from manipgym.evaluation.summary import result_tables
from manipgym.registry.ebench.ids import EBENCH_TASK_NAMES
from manipgym.registry.ebench.rewordings import REWORDINGS
from manipgym.registry.libero.ids import CATEGORIES
from manipgym.wrappers import EBenchInterface
from support.ebench import begin

STILL = np.zeros(17)


def test_all_means_seven_on_version_1_and_four_on_version_0():
    for version, names in ((0, VISUAL), (1, CATEGORIES)):
        info = begin("soap_to_dish", version=version, perturb="all").step(STILL)[4]
        assert set(Perturbations.from_info(info).active) == set(names)
    with pytest.raises(ValueError, match="robot"):
        begin("soap_to_dish", perturb="robot")


@pytest.mark.parametrize(("pose", "distance_rad"), [(1, 0.1), (100, 0.1), (101, 0.2), (500, 0.5)])
def test_robot_starts_each_arm_that_far_from_home(pose, distance_rad):
    env = EBenchInterface(
        begin("soap_to_dish", version=1, perturb=f"robot={pose}", cameras="left", image_size=8)
    )
    arms = [env.unwrapped.episode.joints[arm] for arm in robot.ARMS.values()]
    start = np.array(arms)
    assert np.linalg.norm(start, axis=1) == pytest.approx([distance_rad] * 2, abs=1e-3)
    assert not np.allclose(*start, atol=0.01)
    no_change = ([0, 0, 0], [1, 0, 0, 0], [0.044] * 2)  # relative poses chain from the start
    for _ in range(5):
        env.step({"control_type": "ee_pose", "action": [no_change] * 2, "is_rel": True})
    np.testing.assert_allclose(arms, start, atol=1e-3)


def test_layout_moves_the_goals_objects_and_adds_others():
    plain, moved, again, other = (
        begin("apple_to_fruit_bowl", version=1, perturb=text).unwrapped.episode
        for text in (None, "layout=3", "layout=3", "layout=8")
    )
    places = [episode.shapes["apple"].position for episode in (plain, moved, again, other)]
    assert np.linalg.norm(places[1] - places[0]) == pytest.approx(0.06, abs=1e-3)
    assert (places[1] == places[2]).all()
    assert not np.allclose(places[1], places[3], atol=1e-3)
    assert moved.scene.labels[len(plain.scene.labels) :] == ("distractor/1", "distractor/2")
    assert moved.sim.data.joint("distractor/2").qpos[2] < 0.6


def test_language_rewords_with_texts_that_no_split_shows():
    for task in manipgym.tasks("EBench-Generalist-v1"):
        assert len({*REWORDINGS[task.name]} - {*task.instructions}) == 3
    env = begin("soap_to_dish", version=1, perturb="language=5")
    assert env.step(STILL)[4]["instruction"] == REWORDINGS["soap_to_dish"][1]


def test_a_snapshot_keeps_all_three():
    env, other = begin("pen", version=1, perturb="robot,layout,language"), begin("pen", version=1)
    other.reset(options={"snapshot": env.unwrapped.snapshot()})
    (ours, *_, info), (theirs, *_, other_info) = env.step(STILL + 0.1), other.step(STILL + 0.1)
    assert (ours == theirs).all()
    assert info == other_info


@pytest.mark.slow
def test_evaluate_plays_each_episode_under_each_dimension(tmp_path):
    options = {"split": "val_train", "episodes": 1, "max_steps": 2, "videos": 0}
    summary = manipgym.evaluate(
        "EBench-SoapToDish-v1", "random", tmp_path, category="all", **options
    )
    rows = list(map(json.loads, (tmp_path / "episodes.jsonl").read_text().splitlines()))
    assert sorted(row["category"] for row in rows) == sorted(CATEGORIES)
    assert all(list(Perturbations.from_info(row).active) == [row["category"]] for row in rows)
    assert list(summary["benchmarks"]["ebench_v1"]["by_category"]) == list(CATEGORIES)
    heading, first, *_ = next(result_tables(summary)).rows
    assert heading[1:8] == [name.title() for name in CATEGORIES]
    assert "-" not in first
    with pytest.raises(ValueError, match="no category"):
        manipgym.evaluate("EBench-SoapToDish-v0", "random", tmp_path / "0", category="camera")


@pytest.mark.sweep
@pytest.mark.parametrize("name", EBENCH_TASK_NAMES)
def test_every_task_has_room_for_the_strongest_and_starts_at_rest(name):
    for number in range(5):
        perturb = {"robot": 500 - number, "layout": 5 + 5 * number}
        env = begin(name, ("val_train", "val_unseen")[number % 2], number, 1, perturb=perturb)
        start = env.unwrapped.data.qpos.copy()
        assert not any(env.step(STILL)[4]["score"] for _ in range(60))
        assert np.abs(env.unwrapped.data.qpos - start).max() < 0.02
