"""Stages, holds and latches, and the predicates on states that we set up."""

import mujoco
import numpy as np
import pytest

from manipgym.envs.ebench.predicates import Judge
from manipgym.envs.ebench.scoring import Score
from manipgym.registry.ebench import goals
from manipgym.registry.ebench.goals import In, On, SubGoal, all_of
from support.ebench import begin

A, B, C = (In(name) for name in "abc")


def run(score, steps, *true):
    for _ in range(steps):
        score.advance(true.__contains__)
    return score.value


def test_a_goal_needs_six_true_samples_in_a_row():
    score = Score((all_of(A),))
    assert (run(score, 50, A), run(score, 1), run(score, 59, A)) == (0, 0, 0)
    assert (run(score, 1, A), score.is_success) == (1, True)


def test_what_happens_between_samples_is_not_seen():
    score = Score((all_of(A),))
    for step in range(51):
        run(score, 1, *[A] * (step % 10 == 0))
    assert score.is_success


def test_credit_within_a_stage_is_lost_again_but_a_finished_stage_is_frozen():
    score = Score((all_of(A, B), all_of(C)))
    assert (run(score, 60, A, C), run(score, 10)) == (0.25, 0)
    assert run(score, 51, A, B, C) == 0.5  # work done early earns nothing
    assert (run(score, 50, C), run(score, 1, C)) == (0.5, 1)


def test_the_best_alternative_counts():
    score = Score((all_of(A, B) + all_of(C),))
    assert (run(score, 60, A), run(score, 60, C)) == (0.5, 1)


def test_a_latch_adds_up_samples_and_stays():
    scan, rest = (SubGoal((c,), check_every=5, hold_steps=30, latched=c is A) for c in (A, B))
    score = Score((all_of(scan, rest),))
    assert (run(score, 30, A, B), run(score, 20), run(score, 1, A, B), run(score, 99)) == (
        0,
        0,
        0.5,
        0.5,
    )


@pytest.mark.parametrize(
    ("name", "shares"),
    [
        ("collect_coffee_beans", [0.5] + [0.07143] * 7),
        ("flip_cup_collect_cookies", [0.5] + [0.1] * 5),
        ("frame_against_pen_holder", [1 / 3] * 3),
        ("dishwasher", [0.5] + [1 / 6] * 3),
        ("shop", [1 / 12] * 12),
    ],
)
def test_shares_of_the_score(name, shares):
    stages = begin(name).unwrapped.episode.task.stages
    score, true, values = Score(stages), [], [0]
    for goal in (goal for (alternative,) in stages for goal in alternative):
        true += goal.conditions
        values.append(run(score, 60, *true))
    assert np.diff(values) == pytest.approx(shares, abs=1e-4)


def holds_with(name, condition, offset_m, pitch_deg=0):
    """With the subject's underside at an offset from the target's."""
    episode = begin(name).unwrapped.episode
    sim, half = episode.sim, np.radians(pitch_deg) / 2
    position = episode.shapes[condition.target].position + offset_m
    sim.observed_data.joint(condition.subject).qpos = [*position, np.cos(half), 0, np.sin(half), 0]
    mujoco.mj_kinematics(sim.model, sim.observed_data)
    return Judge(episode.shapes, sim.model, sim.observed_data).holds(condition)


@pytest.mark.parametrize(
    ("name", "condition", "offset_m", "expected"),
    [
        ("apple_to_fruit_bowl", In("apple", "bowl"), (0, 0, 0.005), True),
        ("apple_to_fruit_bowl", In("apple", "bowl"), (0, 0, 0.05), False),
        ("apple_to_fruit_bowl", On("apple", "bowl"), (0, 0, 0.005), True),
        ("apple_to_fruit_bowl", On("apple", "bowl"), (0.04, 0, 0.12), True),  # hovering counts
        ("apple_to_fruit_bowl", On("apple", "bowl"), (0, 0, 0.18), False),
        ("apple_to_fruit_bowl", On("apple", "bowl"), (0.13, 0, 0), False),
        ("bookmark_on_book", On("bookmark", "book"), (0, 0, 0.02), True),
        ("bookmark_on_book", On("bookmark", "book"), (0, 0.14, 0.02), False),  # overlaps too little
        ("bookmark_on_book", On("book", "bookmark"), (0, 0, 0.005), False),  # too large for it
        ("peg_in_hole", goals.Inserted("peg", "socket"), (0, 0, 0.005), True),
        ("peg_in_hole", goals.Inserted("peg", "socket"), (0, 0, 0.03), False),
        ("peg_in_hole", goals.Inserted("peg", "socket"), (0.03, 0, 0), False),
        ("collect_coffee_beans", goals.Touching("lid", "jar"), (0, 0, 0.091), True),
        ("collect_coffee_beans", goals.Touching("lid", "jar"), (0, 0, 0.097), False),
        ("tighten_nut", goals.Centred("nut", "bolt", top_above_m=(-0.045, 0)), (0, 0, 0.04), True),
        ("tighten_nut", goals.Centred("nut", "bolt", top_above_m=(-0.045, 0)), (0, 0, 0.05), False),
        ("install_gear", goals.Between("gear", "small_gear", "large_gear"), (0, -0.03, 0.05), True),
        ("install_gear", goals.Between("gear", "small_gear", "large_gear"), (0, 0.04, 0), False),
        (
            "install_gear",
            goals.Between("gear", "small_gear", "large_gear"),
            (0.03, -0.03, 0),
            False,
        ),
    ],
    ids=str,
)
def test_predicates(name, condition, offset_m, expected):
    assert holds_with(name, condition, offset_m) == expected


@pytest.mark.parametrize(("pitch_deg", "expected"), [(39, False), (41, True)])
def test_tilt(pitch_deg, expected):
    assert (
        holds_with("fruit", goals.Tilted("cup", "jug", (40, 180)), (0, 0, 0.2), pitch_deg)
        == expected
    )
