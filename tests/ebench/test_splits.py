"""Ids, splits and what their episodes hold."""

import json
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

import manipgym
from manipgym.registry.ebench.splits import episode_count, setting_of
from support.ebench import GENERALIST, begin
from support.envs import fingerprint, make, psnr_db
from support.shared import EBENCH_TASKS, needs_ebench_tasks

TASKS = manipgym.tasks(GENERALIST)


def settings(task, split):
    return [setting_of(task, split, number) for number in range(episode_count(task, split))]


def test_tracks_and_task_ids():
    assert [task.task_id for task in TASKS] == list(range(26))
    assert Counter(task.subset for task in TASKS) == {
        "simple_pnp": 10,
        "long_horizon": 9,
        "teleop_tasks": 7,
    }
    assert (
        manipgym.tasks("EBench-MobileManip-v0") + manipgym.tasks("EBench-TableTopManip-v0") == TASKS
    )
    assert [task.name for task in manipgym.tasks("EBench-AppleToFruitBowl-v0")] == [
        "apple_to_fruit_bowl"
    ]


def test_episode_counts():
    splits = ("val_train", "val_unseen", "test_mini", "test")
    assert [sum(episode_count(task, split) for task in TASKS) for split in splits] == [
        130,
        154,
        510,
        1530,
    ]
    axes = Counter(setting.axis for task in TASKS for setting in settings(task, "test_mini"))
    assert axes == {"object": 120, "background": 130, "instruction": 130, "mix": 130}


@needs_ebench_tasks
def test_each_task_against_ebenchs_configuration():
    for task, theirs in zip(
        TASKS, json.loads(EBENCH_TASKS.read_text("utf-8"))["tasks"], strict=True
    ):
        assert (task.name, task.subset, task.track) == (
            theirs["id"],
            theirs["subset"],
            theirs["track"],
        )
        assert (task.max_steps, task.control_hz) == (theirs["max_steps"], theirs["control_hz"])
        assert task.instruction == theirs["instructions"][0]["text"]
        assert task.finger_friction == theirs.get("finger_friction", 1)
        for split in ("val_train", "val_unseen", "test_mini", "test"):
            assert episode_count(task, split) == theirs["episodes"][split]
        assert [s.axis.title() for s in settings(task, "test_mini")[::5]] == theirs[
            "test_mini_axes"
        ]
        shares = [
            g.weight / len(stage[0]) / len(task.stages) for stage in task.stages for g in stage[0]
        ]
        expected = [goal["share"] for stage in theirs["stages"] for goal in stage["sub_goals"]]
        assert shares == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_each_axis_shows_only_what_it_names_and_training_never_does(task):
    trained = [setting_of(task, "train", seed) for seed in range(200)]
    seen = [{setting[field] for setting in trained} for field in (1, 2, 3)]
    for setting in (
        settings(task, "val_train") + settings(task, "val_unseen") + settings(task, "test")
    ):
        is_new = [value not in values for value, values in zip(setting[1:4], seen, strict=True)]
        assert is_new == [
            setting.axis in (axis, "mix") for axis in ("object", "background", "instruction")
        ]
    assert {setting.axis for setting in settings(task, "val_unseen")} == {"object"}
    assert set(settings(task, "test_mini")) < set(settings(task, "test"))
    assert len({setting.layout_seed for setting in settings(task, "test")}) == episode_count(
        task, "test"
    )


def test_the_axes_show_in_the_episode():
    envs = [
        begin(
            "soap_to_dish", "test_mini", n, cameras="top", image_size=64, segmentation=True
        ).unwrapped
        for n in (0, 5, 10)
    ]
    assert [env.snapshot().info["axis"] for env in envs] == ["object", "instruction", "background"]
    new_object, reworded, new_room = envs
    assert reworded.task_description != new_object.task_description == new_room.task_description
    assert psnr_db(*(env.observe()["image_top"] for env in (reworded, new_room))) < 20
    sizes, colours = [], []
    for env in (new_object, reworded):
        geoms = np.flatnonzero(env.model.geom_bodyid == env.model.body("soap").id)
        sizes.append(env.model.geom_size[geoms[-1]])
        colours.append(env.model.mat_rgba[env.model.geom_matid[geoms[0]]])
    assert not np.allclose(*sizes)
    assert not np.allclose(*colours)


def test_a_numbered_episode_does_not_depend_on_the_seed():
    env = make("EBench-Pen-v0", obs_type="state", split="Val Train")
    first, again, other = (
        env.reset(seed=seed, options={"episode": n})[0] for seed, n in ((0, 3), (9, 3), (0, 4))
    )
    assert (first == again).all()
    assert (first != other).any()
    assert {env.reset(seed=seed)[1]["episode"] for seed in range(25)} == set(range(5))


def test_training_works_under_gymnasiums_episode_statistics():
    env = gym.wrappers.RecordEpisodeStatistics(
        make("EBench-Pen-v0", obs_type="state", max_episode_steps=1)
    )
    env.reset(seed=0)
    assert env.step(env.action_space.low)[4]["episode"]["l"] == 1


@pytest.mark.parametrize(
    ("split", "options", "message"),
    [
        ("val_train", {"episode": 5}, "Choose from 0-4"),
        ("train", {"episode": 0}, "val_train"),
        ("train", {"task_id": 3}, "Choose from 19-25"),
    ],
)
def test_bad_options_name_the_choices_and_change_nothing(split, options, message):
    env, untouched = (
        make("EBench-TableTopManip-v0", obs_type="state", split=split) for _ in range(2)
    )
    for each in (env, untouched):
        each.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        env.reset(options=options)
    assert fingerprint(env, env.reset()) == fingerprint(untouched, untouched.reset())


def test_an_unknown_split_names_the_choices():
    with pytest.raises(ValueError, match="'val_unseen', 'test_mini'"):
        make(GENERALIST, split="dev")
