"""LIBERO-PRO's ids in the commands, snapshots and reports."""

import dataclasses
import json

import pytest

import manipgym
from manipgym.evaluation import folder
from manipgym.evaluation.pro_results import PUBLISHED, ProResults
from manipgym.evaluation.settings import Settings
from manipgym.evaluation.summary import result_tables, summary_of
from manipgym.registry.libero.pro_ids import CHANGES, ENTRIES
from support.envs import make
from support.families import assert_same
from support.policies import records_in

GOAL_TASK = "LiberoPro-Goal-Task-v0"


def test_a_snapshot_belongs_to_one_suite():
    ids = ("Libero-Goal-v0", GOAL_TASK, "LiberoPro-Goal-Language-v0")
    envs = [make(env_id, task_ids=7, obs_type="state").unwrapped for env_id in ids]
    assert len({env.reset(seed=0)[1]["task"] for env in envs}) == 1
    for env in envs:
        snapshot = env.snapshot()
        for other in (other for other in envs if other is not env):
            with pytest.raises(ValueError, match="snapshot"):
                other.restore(snapshot)
    twin = make(GOAL_TASK, obs_type="state").unwrapped
    twin.restore(envs[1].snapshot())
    assert_same(twin.step(twin.action_space.high), envs[1].step(twin.action_space.high))


def test_perturbations_keep_the_changed_goal():
    env = make(GOAL_TASK, task_ids=7, image_size=16, perturb="all", instruction="upstream")
    info = env.reset(seed=0)[1]
    assert info["instruction"].endswith(" turn off the stove")
    assert (info["category"], info["init_state"]) == ("task", -1)
    assert [predicate.name for predicate in env.unwrapped.episode.problem.goal] == ["turnoff"]


@pytest.mark.sweep
def test_list_show_and_refusals(run):
    rows = json.loads(run("list liberopro-goal-task --task-ids 7 --json"))
    assert [(row["name"], row["instruction"]) for row in rows] == [
        ("turn_on_the_stove", "turn off the stove")
    ]
    assert "was turnon(flat_stove_1)" in run(f"show {GOAL_TASK} 7 --image-size 32")
    assert "black_bowl in place of black_book" in run(
        "show LiberoPro-Long-Object 5 --image-size 32"
    )
    assert "have no category" in run(f"list {GOAL_TASK} --category light", 1)
    assert "--pro" in run(f"assets --pack {GOAL_TASK}", 1)
    assert "LIBERO-PRO's ids" in run("assets --pro Libero-Goal-v0", 1)


@pytest.mark.sweep
def test_the_expert_is_evaluated_recorded_and_replayed(run, tmp_path):
    suites = "libero_goal_lan LIBERO-Goal-Swap libero_object_temp_x0.1"
    run(f"evaluate {suites} --task-ids 7 --policy expert --out run --workers 1")
    assert [(r["category"], r["is_success"]) for r in records_in(tmp_path / "run")] == [
        *(("language", True), ("position", True), ("x0.1", True))
    ]
    assert "arXiv:2510.03827" in (tmp_path / "run/report.html").read_text()
    run(f"record {GOAL_TASK} --task-ids 8 --episodes 1 --image-size 16 --out demos --workers 1")
    (episode,) = manipgym.read_episodes(tmp_path / "demos")
    assert "wine bottle on the plate" in json.dumps(episode.summary)
    assert not manipgym.replay(tmp_path / "demos", workers=1).mismatches


def made_up_summary(names, rate_of, episodes=50):
    settings = Settings.requested(names, {}, policy="made:up", episodes=episodes)
    settings = dataclasses.replace(settings, mujoco_version="3.3.7")
    run = folder.Run(settings, list(jobs := settings.plan()))
    for job, task in jobs.items():
        wins = 10 * job.episode + job.task_id < 5 * rate_of(ENTRIES[job.env_id])
        own = {"task": task.name, "category": task.category, "error": None}
        run.records[job] = job._asdict() | own | {"is_success": wins, "score": float(wins)}
    return summary_of(run)


def test_the_table_is_the_leaderboards():
    bases = ProResults.published.rows[0][1:5]
    rates = {
        base: dict(zip(CHANGES, row, strict=False))
        for base, row in zip(bases, PUBLISHED["X-VLA"], strict=True)
    }
    summary = made_up_summary("libero_pro", lambda entry: rates[entry.base_suite][entry.category])
    assert (summary["planned"], summary["cautions"]) == (8000, [])
    (table,) = result_tables(summary)
    found = {row[0]: [round(float(cell.split()[0])) for cell in row[1:6]] for row in table.rows[1:]}
    assert found["libero_10"][:4] == [62, 0, 95, 10]
    assert found["all"][4] == 46  # the leaderboard's own total


def test_the_offsets_table_and_a_subset():
    names = "libero_object_temp_x0.2, libero_object_temp_y0.5"
    summary = made_up_summary(names, lambda entry: 100 * (entry.category == "y0.5"), episodes=2)
    (table,) = result_tables(summary)
    assert table.rows[0][2] == "0.2 (14 cm)"
    cells = [[cell.split()[0] for cell in row[1:]] for row in table.rows[1:]]
    assert cells == [["-", "0.0", "-", "-", "-"], ["-", "-", "-", "-", "100.0"]]
    assert "40 of the 5,000 episodes" in summary["cautions"][0]


def test_each_suite_has_its_bases_step_limit():
    settings = Settings.requested("libero_pro", {})
    limits = {(ENTRIES[i].base_suite, settings.step_limit(i)) for i in settings.ids}
    assert dict(limits) == {
        "libero_spatial": 220,
        "libero_object": 280,
        "libero_goal": 300,
        "libero_10": 520,
    }
    assert len(limits) == 4
