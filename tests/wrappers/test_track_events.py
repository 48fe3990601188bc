"""Events and kinds of failure, against experts whose flaws are known."""

import copy

import gymnasium as gym
import numpy as np
import pytest

import manipgym
from manipgym.assets.task_data import task_data
from manipgym.envs.render.cameras import Cameras
from manipgym.wrappers import ActionChunk, TrackEvents
from support.envs import FAMILY_IDS, fingerprint, make, random_actions
from support.flaws import outcome_of

GOAL, LONG, LIFT2 = "Libero-Goal-v0", "Libero-Long-v0", "EBench-Generalist-v0"
OBJECT, SPATIAL, NINETY = "Libero-Object-v0", "Libero-Spatial-v0", "LiberoPlus-90-v0"
CARRYING = ("never_reached", "missed_grasp", "dropped", "misplaced")
TUNED_ON = [
    *((GOAL, 8, flaw) for flaw in (*CARRYING, "wrong_object")),
    *((LIFT2, 10, flaw) for flaw in (*CARRYING, "invalid_state")),
    *((GOAL, 0, "unfinished"), (LIFT2, 9, "wrong_object")),
    *((LIFT2, 17, flaw) for flaw in ("unfinished", "undone")),
]
PANDA_CARRIES = {OBJECT: (0, 3, 5, 8), SPATIAL: (0, 2, 7), GOAL: (1, 2, 6)}
KEPT_BACK = {
    "libero": {
        **dict.fromkeys((*CARRYING, "wrong_object"), PANDA_CARRIES),
        "unfinished": {LONG: (1, 3, 4, 6, 7, 8), GOAL: (7,), NINETY: (6, 7)},
        "undone": {LONG: (4, 6, 8)},
    },
    "ebench": {
        **{flaw: {LIFT2: (1, 7, 13, 14, 15, 16, 18, 22)} for flaw in CARRYING},
        "wrong_object": {LIFT2: (19, 20, 23)},
        **{flaw: {LIFT2: (0, 1, 5, 7, 18)} for flaw in ("unfinished", "undone")},
        "invalid_state": {LIFT2: (3, 14, 22)},
    },
}


def tracked(env_id, task_id, **keywords):
    return TrackEvents(make(env_id, task_ids=task_id, **{"obs_type": "state"} | keywords))


@pytest.mark.parametrize(("env_id", "task_id", "flaw"), TUNED_ON)
def test_a_planted_flaw_gets_its_kind(env_id, task_id, flaw):
    assert outcome_of(tracked(env_id, task_id), flaw, seed=0)["failure"] == flaw


@pytest.mark.sweep
@pytest.mark.parametrize(("robot", "flaw"), [(r, f) for r in KEPT_BACK for f in KEPT_BACK[r]])
def test_planted_flaws_on_other_tasks(robot, flaw, record_property):
    tasks = [(i, task) for i, task_ids in KEPT_BACK[robot][flaw].items() for task in task_ids]
    seeds = range(1, 1 + -(-20 // len(tasks)))
    outcomes = {(*t, seed): outcome_of(tracked(*t), flaw, seed) for t in tasks for seed in seeds}
    kinds = {key: outcome["failure"] for key, outcome in outcomes.items() if outcome}
    wrong = {key: kind for key, kind in kinds.items() if kind != flaw}
    record_property("right_of", (len(kinds) - len(wrong), len(kinds)))
    assert len(kinds) >= 8
    assert len(wrong) <= len(kinds) / 10, wrong


def played(env, policy):
    while not any((result := env.step(policy()))[2:4]):
        pass
    return result[4]


def test_a_success_has_its_events_and_measures():
    env, grips = tracked(GOAL, 8), []
    env.reset(seed=0)
    expert, data = manipgym.expert(env), env.unwrapped.data

    def policy():
        grips.append(data.site("gripper0_grip_site").xpos.copy())
        return expert()

    info = played(env, policy)
    assert [(event["event"], event["object"]) for event in info["events"]] == [
        (name, "akita_black_bowl_1") for name in ("reached", "grasped", "lifted", "placed")
    ]
    assert (info["failure"], info["stage"]) == ("", "succeeded")
    assert info["events"][-1]["step"] == len(grips) == info["time_s"] * 20
    grips.append(data.site("gripper0_grip_site").xpos)
    path_m = np.linalg.norm(np.diff(grips, axis=0), axis=1).sum()
    jerks = np.diff([grips[0], grips[0], *grips], 3, axis=0) * 20**3
    assert info["path_length_m"] == pytest.approx(path_m, abs=1e-3)
    assert info["rms_jerk_m_per_s3"] == pytest.approx(np.sqrt((jerks**2).sum(1).mean()), abs=0.01)
    assert info["disturbance_m"] < 0.01


def test_sweeping_the_table_hits_and_knocks_over_and_then_stalls():
    env = tracked(GOAL, 8, control_mode="absolute")
    env.reset(seed=0)
    first = (bottle := env.unwrapped.data.body("wine_bottle_1_main").xpos).copy()
    for offset_m, steps in (((0, 0, 0.25), 20), ((-0.1, 0, 0.13), 30), ((0.15, 0, 0.13), 90)):
        for _ in range(steps):
            env.step([*first + offset_m, np.pi, 0, 0, 1])
    outcome = env.outcome()
    events = [(event["event"], event["object"]) for event in outcome["events"]]
    assert {("hit", "wine_bottle_1"), ("knocked_over", "wine_bottle_1")} <= set(events)
    assert ("stalled", "") in events
    assert outcome["disturbance_m"] >= np.linalg.norm(bottle - first) - 1e-3 > 0.01


def test_a_problem_of_ones_own():
    text = task_data().problem_text("libero_goal", "put_the_bowl_on_the_plate")
    text = text.replace("(On akita_black_bowl_1 plate_1)", "(On cream_cheese_1 plate_1)")
    outcome = outcome_of(TrackEvents(make(GOAL, bddl_text=text, obs_type="state")), "dropped", 0)
    assert (outcome["failure"], outcome["failure_object"]) == ("dropped", "cream_cheese_1")


@pytest.mark.slow
def test_it_changes_no_bit_and_draws_no_frame(family, monkeypatch):
    envs = [make(FAMILY_IDS[family], image_size=16) for _ in range(2)]
    envs = [ActionChunk(envs[0], 6), ActionChunk(TrackEvents(envs[1]), 6)]
    actions, drawn, observe = random_actions(envs[0].unwrapped, 6, 0), [], Cameras.observe
    monkeypatch.setattr(Cameras, "observe", lambda *a: drawn.append(a[1].step) or observe(*a))
    results = [env.reset(seed=1) and fingerprint(env, env.step(actions)[:4]) for env in envs]
    assert results[0] == results[1]
    assert drawn == [0, 6, 0, 6]


def test_it_starts_anew_after_a_restore_and_in_a_copy():
    env = tracked(GOAL, 8)
    env.reset(seed=0)
    start = env.unwrapped.snapshot()
    first = played(env, manipgym.expert(env))
    env.unwrapped.restore(start)
    twin = copy.deepcopy(env)
    for each in (env, twin):
        assert played(each, manipgym.expert(each))["events"] == first["events"]


@pytest.mark.parametrize("make_vec", [manipgym.make_vec, gym.make_vec])
def test_in_a_vector_env(make_vec):
    keywords = {"obs_type": "state", "max_episode_steps": 2, "wrappers": [TrackEvents]}
    if make_vec is gym.make_vec:
        keywords["vectorization_mode"] = "sync"
    envs = make_vec(GOAL, 2, **keywords)
    envs.reset(seed=0)
    *_, info = [envs.step(np.zeros((2, 7)))[4] for _ in range(2)]
    assert info["failure"].tolist() == ["never_reached"] * 2
    assert info["events"].tolist() == [(), ()]
    envs.close()
