"""Episodes start soundly and give nothing away: a sample, and all under the `sweep` marker."""

import mujoco
import numpy as np
import pytest

from manipgym.envs.ebench.episode import EBenchEpisode
from manipgym.envs.ebench.predicates import Judge
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.perturb.physics import is_loose
from manipgym.registry.ebench.catalogue import task_named
from manipgym.registry.ebench.ids import EBENCH_TASK_NAMES
from manipgym.registry.ebench.splits import episode_count
from support.ebench import begin
from support.envs import random_actions
from support.sweeps import every_third

each_task = pytest.mark.parametrize("name", EBENCH_TASK_NAMES)
each_version = pytest.mark.parametrize("version", [0, 1])
VALIDATION = ("val_train", "val_unseen")


def numbered(name, splits):
    return [(split, n) for split in splits for n in range(episode_count(task_named(name), split))]


def corners(episode):
    episode.sim.observed_data.qpos = episode.sim.data.qpos
    episode.sim.update_observed()
    return np.vstack([shape.corners() for shape in episode.shapes.values()])


def check_start(name, split, number, version):
    unsettled = EBenchEpisode(
        task_named(name, version), split, number, Perturbations(), rebuild=False
    )
    unsettled.arrange()
    # Where two faces touch exactly, MuJoCo may report the way out through the far side.
    model = unsettled.sim.model
    heights = model.jnt_qposadr[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE] + 2
    unsettled.sim.data.qpos[heights] += 1e-6
    mujoco.mj_forward(model, unsettled.sim.data)
    assert unsettled.sim.data.contact.dist.min(initial=0) > -1e-5, (split, number)

    env = begin(name, split, number, version).unwrapped
    episode = env.episode
    settled = corners(episode)
    assert np.abs(settled - corners(unsettled)).max() < 3e-3, (split, number)
    judge = Judge(episode.shapes, env.model, episode.sim.observed_data)
    judge.note_start()
    for alternative in episode.task.stages[0]:
        assert not any(all(map(judge.holds, goal.conditions)) for goal in alternative), (
            split,
            number,
        )
    for _ in range(60):
        assert env.step(np.zeros(17))[4]["score"] == 0
    assert np.abs(corners(episode) - settled).max() < 5e-4, (split, number)


def depth_in_furniture_m(sim):
    """Of the robot, in anything that is not free to move."""
    model, contacts = sim.model, sim.data.contact
    roots = model.body_rootid[model.geom_bodyid[contacts.geom]]
    is_robot = roots == model.body("lift2").id
    counts = (is_robot.sum(axis=1) == 1) & ~is_loose(model)[roots].any(axis=1)
    return -contacts.dist[counts].min(initial=0)


def check_no_success(name, split, number, policy, version, steps=None):
    """Returns the highest score and the greatest depth in furniture."""
    env = begin(name, split, number, version).unwrapped
    actions = random_actions(env, steps or env.episode.task.max_steps, number) * (
        policy == "random"
    )
    actions[:, -3] += policy == "ahead"
    sim, score, depth_m = env.episode.sim, 0, 0
    for action in actions:
        observation, _, terminated, _, info = env.step(action)
        assert not info["is_success"], (split, number)
        assert np.isfinite(sim.data.qpos).all()
        assert np.isfinite(observation).all()
        score = max(score, info["score"])
        depth_m = version and max(depth_m, depth_in_furniture_m(sim))
        if terminated:
            assert policy == "random", (split, number, info["end_reason"])
            break
    assert not any(warning.number for warning in sim.data.warning)
    return score, depth_m


def check_without_a_policy(name, split, number, policy, version, steps=None):
    score, depth_m = check_no_success(name, split, number, policy, version, steps)
    # A flailing arm can earn a part, as by knocking over the cup that `fruit` wants tilted.
    assert score == 0 or policy == "random", (split, number)
    assert depth_m < 0.015, (split, number)


@each_task
def test_a_few_starts(name):
    for split, number in (("val_train", 0), ("val_unseen", 1), ("test", 44)):
        check_start(name, split, number, 0)


@each_task
def test_random_actions_for_a_while(name):
    check_without_a_policy(name, "val_unseen", 0, "random", 0, steps=400)


@pytest.mark.slow
@pytest.mark.parametrize("name", every_third(EBENCH_TASK_NAMES, first=1))
def test_version_1_starts_soundly_and_driving_ahead_earns_nothing(name):
    check_start(name, "val_unseen", 1, 1)
    check_without_a_policy(name, "val_unseen", 1, "ahead", 1, steps=80)


@pytest.mark.parametrize("mode", ["absolute", "joint"])
@pytest.mark.parametrize("scale", [1, 1e30])
def test_wild_targets_end_the_episode_without_nan(mode, scale):
    env = begin("fruit", control_mode=mode).unwrapped
    for action in scale * random_actions(env, 100, seed=0):
        observation, _, terminated, _, info = env.step(action)
        assert observation in env.observation_space
        assert np.isfinite(env.data.qpos).all()
    assert terminated
    assert info["end_reason"].endswith(("too_large", "out_of_range"))


@pytest.mark.sweep
@each_task
@each_version
def test_every_start(name, version):
    for split, number in numbered(name, (*VALIDATION, "test")):  # `test` holds `test_mini`
        check_start(name, split, number, version)


@pytest.mark.sweep
@each_task
@pytest.mark.parametrize(
    ("policy", "version"), [("still", 0), ("random", 0), ("still", 1), ("random", 1), ("ahead", 1)]
)
def test_whole_episodes_without_a_policy(name, policy, version):
    for split, number in numbered(name, VALIDATION):
        check_without_a_policy(name, split, number, policy, version)
