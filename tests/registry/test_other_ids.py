"""Ids that users register, and benchmarks that other packages add."""

import dataclasses
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import manipgym
from manipgym.envs.libero.env import LiberoEnv
from manipgym.evaluation.plan import Job
from manipgym.registry import ids
from support.envs import make, run_python
from support.families import assert_same
from support.policies import Looking, records_in
from support.sweeps import every_third

EXAMPLE = Path(__file__).parents[2] / "examples/reach_benchmark.py"
PROBLEM = """(define (problem LIBERO_Tabletop_Manipulation) (:language light the stove)
  (:regions (here (:target main_table) (:ranges ((-0.2 0.2 -0.19 0.21)))))
  (:fixtures main_table - table stove - flat_stove) (:objects)
  (:init (On stove main_table_here)) (:goal (And (Turnon stove))))"""
LIBERO, EBENCH = (gym.spec(i).entry_point for i in ("Libero-Goal-v0", "EBench-Pen-v0"))
USERS_IDS = {
    "Mine-v1": (LIBERO, {"env_id": "Libero-Goal-v0", "task_ids": "7,8", "init_states": [3, 4]}),
    "lab/Stove": (LiberoEnv, {"env_id": "lab/Stove", "bddl_text": PROBLEM}),
    "Lift-v2": (EBENCH, {"env_id": "EBench-Generalist-v0", "task_ids": 16, "split": "val_train"}),
}


@pytest.fixture(autouse=True)
def own_registry():
    saved = [(table, dict(table)) for table in (gym.registry, ids.BENCHMARKS, ids.OWNERS)]
    yield
    for table, content in saved:
        table.clear()
        table.update(content)


def register(name, **changes):
    entry_point, keywords = USERS_IDS[name]
    keywords = keywords | {"image_size": 20, "perturb": "light=3", "renderer": "cpu"} | changes
    gym.register(name, entry_point, kwargs=keywords, max_episode_steps=6)


@pytest.mark.parametrize(
    ("name", "task_ids"), every_third([("Mine-v1", [7, 8]), ("lab/Stove", [0]), ("Lift-v2", [16])])
)
@pytest.mark.slow
def test_a_users_id_keeps_its_keywords_in_every_function_and_worker(name, task_ids, tmp_path):
    register(name)
    assert [task.task_id for task in manipgym.tasks(name.lower())] == task_ids
    assert manipgym.make_vec(name, 2).reset(seed=0)[1]["perturb"].tolist() == ["light=3"] * 2

    manipgym.record(name, tmp_path / "demos", episodes=2, policy="random", lossless=True, workers=2)
    episode = manipgym.read_episodes(tmp_path / "demos")[1]
    frames = [episode[key][0] for key in episode.layout.video_keys]
    assert_same(frames, [v for k, v in gym.make(name).reset(seed=1)[0].items() if "image" in k])
    assert len(episode) == 6
    assert manipgym.replay(tmp_path / "demos", workers=2).mismatches == {}

    summary = manipgym.evaluate(name, Looking, tmp_path / "run", episodes=2, workers=2, videos=1)
    records = records_in(tmp_path / "run")
    assert [(r["env_id"], r["task_id"], r["steps"], r["perturb"]) for r in records] == [
        (name, task_id, 6, "light=3") for task_id in task_ids for _ in range(2)
    ]
    assert (list(summary["benchmarks"]), summary["settings"]["image_size"]) == ([name], 20)
    assert not summary["is_comparable"]

    with pytest.warns(UserWarning, match="few"):
        report = manipgym.diagnose(name, "simulator", tmp_path, rollouts=2, horizon=3, workers=2)
    assert report["settings"]["image_size"] == [20, 20]
    assert {rollout["info"]["perturb"] for rollout in report["rollouts"]} == {"light=3"}


@pytest.mark.slow
def test_what_a_users_id_has_stored_opens_where_it_is_not_registered(tmp_path):
    register("Mine-v1")
    manipgym.record("Mine", tmp_path / "demos", episodes=1)
    manipgym.evaluate("Mine", "random", tmp_path / "run", episodes=3, videos=0)
    assert [record["init_state"] for record in records_in(tmp_path / "run")] == [3, 4, 3] * 2
    del gym.registry["Mine-v1"]
    assert manipgym.replay(tmp_path / "demos").mismatches == {}
    assert manipgym.report(tmp_path / "run")["finished"] == 6
    register("Mine-v1", init_states=[5])
    with pytest.raises(ValueError, match="other settings: users_ids"):
        manipgym.evaluate("Mine", "random", tmp_path / "run", episodes=3, videos=0)


def test_a_users_id_without_a_step_limit_has_that_of_its_base(tmp_path):
    gym.register("Endless-v0", LIBERO, kwargs={"env_id": "Libero-Object-v0", "obs_type": "state"})
    assert manipgym.record("Endless-v0", tmp_path, episodes=1, policy="random").frames == 280


def test_ids_that_cannot_work_are_refused_with_the_cure(tmp_path):
    gym.register("Circular-v0", LIBERO, kwargs={"env_id": "Circular-v0"})
    wrapper = gym.wrappers.ClipAction.wrapper_spec()
    keywords = {"env_id": "Libero-Goal-v0"}
    gym.register("Wrapped-v0", LIBERO, kwargs=keywords, additional_wrappers=(wrapper,))
    for name, message in (
        ("Circular-v0", "names the tasks to start from"),
        ("Wrapped-v0", "with no wrapper"),
        ("CartPole-v1", "Unknown id 'CartPole-v1'"),
    ):
        with pytest.raises(ValueError, match=message):
            manipgym.evaluate(name, "random", tmp_path)


def test_a_new_version_of_an_id_changes_no_name_and_pools_with_nothing():
    ebench = ids.BENCHMARKS["ebench"]
    names = [ids.find_id(typed).name for typed in ("ebench-pen", "EBENCH-PEN-V1", "EBench-Pen-v0")]
    assert names == ["EBench-Pen-v0", "EBench-Pen-v1", "EBench-Pen-v0"]
    assert len({Job(name, "test", 7, 0).key for name in names}) == 2
    with pytest.raises(ValueError, match="is an id of EBench proxy"):
        ids.register(dataclasses.replace(ebench, name="mine"))
    assert make("EBench-Pen-v0", obs_type="state").unwrapped.benchmark is ebench


@pytest.mark.slow
def test_the_example_benchmark_is_listed_recorded_and_evaluated(tmp_path):
    def run(line):
        command = [sys.executable, EXAMPLE, *line.split()]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "Reach-v0" in run("list")
    assert [row["name"] for row in json.loads(run("list reach --json"))] == ["red", "blue"]
    run("record Reach-v0 --out demos --episodes 2 --lossless --workers 2")
    assert run("replay demos --workers 1").startswith("2 of 2")
    episode = manipgym.read_episodes(tmp_path / "demos")[0]
    frames = episode["observation.images.top"].astype(int)
    assert episode.summary["is_success"]
    assert np.ptp(frames[0], axis=-1).max() > 100 < np.abs(frames[0] - frames[-1]).max()
    assert "Reach: in %, by task" in run("evaluate Reach-v0 --policy expert --out run --workers 2")
    assert [record["is_success"] for record in records_in(tmp_path / "run")] == [True, True]
    run("evaluate Reach-v0 --policy random --out random --workers 1")
    assert [record["steps"] for record in records_in(tmp_path / "random")] == [60, 60]


@pytest.mark.parametrize("first", ["manipgym", "reach_benchmark"])
def test_an_installed_package_adds_a_benchmark_and_a_broken_one_only_warns(tmp_path, first):
    shutil.copy(EXAMPLE, tmp_path)
    (package := tmp_path / "reach-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Name: reach\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(
        "[manipgym.benchmarks]\nbroken = nowhere\nreach = reach_benchmark\n"
    )
    code = f"""if True:
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            import {first}, gymnasium
        print(gymnasium.make("Reach-v0").reset(seed=0)[1]["task_id"] in (0, 1), caught[-1].message)
    """
    output = run_python(code, PYTHONPATH=os.fspath(tmp_path))
    assert output.startswith("True Cannot load the benchmark nowhere")
