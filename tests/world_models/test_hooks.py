"""WorldModelProbe, Imagine and the cameras' matrices."""

import copy
import functools

import gymnasium as gym
import numpy as np
import pytest

import manipgym
from manipgym.diagnostics import CopyLastFrame, Simulator
from manipgym.wrappers import (
    ActionChunk,
    EBenchInterface,
    Imagine,
    RecordEpisodes,
    SoftReset,
    UnifiedSpec,
    WorldModelProbe,
)
from support.envs import random_actions
from support.families import assert_same, small_env, wander
from support.world_models import InLatents

MAIN = {"libero": "image_agentview", "ebench": "image_overlook"}


class Spy(CopyLastFrame):
    stride, context_frames = 2, 2

    def __init__(self):
        self.questions = []

    def predict(self, context, actions):
        self.questions.append((context, actions))
        return super().predict(context, actions)


def test_the_probe_changes_nothing_and_the_simulator_scores_perfectly(family):
    keywords, scores = {"perturb": "noise=fog:2", "max_episode_steps": 7}, []
    plain = small_env(family, **keywords)
    probe = WorldModelProbe(small_env(family, **keywords), "simulator", 3, callbacks=scores.append)
    assert_same(probe.reset(seed=0), plain.reset(seed=0))
    for env in (plain, probe):
        env.unwrapped.model.dof_damping += 3  # which the branches have to share
    for action in random_actions(plain, 7, 0):
        probe.predict([-action] * 2), probe.true_future([-action])
        assert_same(probe.step(action), plain.step(action))
    assert [score.window.context.moment.snapshot.step for score in scores] == [0, 3, 4]
    assert {score.curves["ssim"].min() for score in scores} == {1}
    assert probe.last_score is scores[-1]


def test_which_action_leads_to_which_frame(family):
    probe = WorldModelProbe(small_env(family), spy := Spy(), horizon=2, every=1)
    observations, actions = wander(probe, 6)
    frames = np.array([observation[MAIN[family]] for observation in observations])
    (first, _), (context, asked) = spy.questions
    assert_same([first.frames, context.frames], [frames[[0, 0]], frames[[0, 2]]])
    assert not first.past_actions.any()
    assert_same([context.past_actions, asked], [actions[None, :2], actions[2:].reshape(2, 2, -1)])
    assert_same(probe.last_score.window.frames, frames[[4, 6]])
    assert_same(context.agent_pos, observations[2]["agent_pos"])


def test_a_planner_sees_the_future_that_then_comes(family):
    probe = WorldModelProbe(small_env(family), Simulator(), stride=2)
    wander(probe, 3)
    plan = random_actions(probe, 4, 1)
    predicted, true = probe.predict(plan), probe.true_future(plan)
    outcomes = [probe.step(action) for action in plan]
    frames = np.array([outcome[0][MAIN[family]] for outcome in outcomes[1::2]])
    assert_same([predicted[0], true.frames], [frames, frames])
    assert outcomes[-1][4].items() < true.infos[-1].items()
    with pytest.raises(ValueError, match="2 rows for each frame"):
        probe.predict(plan[:3])


def test_sensor_noise_is_no_motion():
    probe = WorldModelProbe(small_env("libero", perturb="noise=fog:9"), "copy-last-frame")
    probe.reset(seed=0)
    window = probe.true_future(np.zeros((2, 7)))
    assert np.abs(np.diff(window.frames.astype(int), axis=0)).max() > 30
    assert window.moving.mean() < 0.01


def test_a_probe_inside_ebenchs_interface_gets_plain_actions():
    env = EBenchInterface(
        probe := WorldModelProbe(
            small_env("ebench", cameras="left", control_mode="joint"), "simulator", 2
        )
    )
    env.reset(seed=0)
    for value in (2**-6, 2**-5):
        env.step({"control_type": "joint_position", "action": np.full(16, value)})
    assert probe.last_score.window.actions[:, 0, 0].tolist() == [2**-6, 2**-5]
    assert probe.last_score.curves["ssim"].min() == 1


@pytest.mark.parametrize("stride", [1, 2])
def test_imagining_with_the_simulator_is_the_real_thing(family, stride):
    plain, env = (
        small_env(family, obs_type="pixels"),
        Imagine(small_env(family), Simulator(), stride=stride),
    )
    real, actions = wander(plain, 4)
    env.reset(seed=0)
    for step, action in enumerate(actions, start=1):
        observation, *_, info = env.step(action)
        assert_same(observation, real[step - step % stride])
        assert (info["drift"], info["is_imagined"]) == (0, step >= stride)


def test_a_wrong_simulator_drifts_on_from_its_own_state():
    model, actions = Simulator(action_gain=0.5), np.full((6, 7), 0.8, np.float32)
    env, probe = (
        Imagine(small_env("libero"), model),
        WorldModelProbe(small_env("libero"), copy.copy(model)),
    )
    env.reset(seed=0), probe.reset(seed=0)
    outcomes = [env.step(action) for action in actions]
    assert_same(
        np.array([outcome[0]["image_agentview"] for outcome in outcomes]), probe.predict(actions)[0]
    )
    assert outcomes[-1][4]["drift"] > outcomes[0][4]["drift"] > 0


def test_nothing_true_reaches_policy_or_model_between_groundings(family):
    real, actions = wander(small_env(family, depth=True), 6)
    env = Imagine(small_env(family, depth=True), spy := Spy(), reground_every=6)
    first, _ = env.reset(seed=0)
    outcomes = [env.step(action) for action in actions]
    assert all(key.startswith("image_") for key in env.observation_space)
    for outcome in outcomes[:5]:
        assert_same(outcome[0], first)
    assert_same(outcomes[5][0], {key: real[6][key] for key in first})
    assert [outcome[4]["drift"] > 0 for outcome in outcomes] == [False, *[True] * 4, False]
    context = spy.questions[-1][0]
    assert (context.agent_pos, context.matrices) == (None, None)
    assert_same(context.frames[-1], first[f"image_{context.camera}"])


def test_true_keys_and_true_success():
    env = Imagine(
        small_env("libero", image_size=32),
        InLatents(CopyLastFrame().predict),
        true_keys="agent_pos",
    )
    env.reset(seed=0)
    expert = manipgym.expert(env)
    while not any((outcome := env.step(expert()))[2:4]):
        assert outcome[0] in env.observation_space
    assert outcome[4]["is_success"]
    assert_same(outcome[0]["agent_pos"], env.unwrapped.observe()["agent_pos"])


@pytest.mark.parametrize("hook", [Imagine, functools.partial(WorldModelProbe, horizon=2)])
def test_among_the_other_wrappers_and_in_workers(family, hook, tmp_path):
    def member():
        env = hook(SoftReset(small_env(family, image_size=24)), "ignore-actions")
        return RecordEpisodes(ActionChunk(UnifiedSpec(env, 20), 2), tmp_path)

    env, chunk = gym.make(member().spec), np.full((2, 17), 0.5, np.float32)
    env.reset(seed=0), env.step(chunk)
    twin, expected = copy.deepcopy(env), env.step(chunk)
    assert expected[0] in env.observation_space
    assert_same(twin.step(chunk), expected)
    env.close()
    envs = gym.vector.AsyncVectorEnv([member])
    envs.reset(seed=0), envs.step(chunk[None])
    assert_same(envs.step(chunk[None])[0]["image_main"][0], expected[0]["image_main"])
    envs.close()


@pytest.mark.parametrize(
    ("spoil", "got"),
    [
        (lambda frames: frames[:, :8], r"shape \(2, 8, 48, 3\)"),
        (lambda frames: frames[0], r"shape \(48, 48, 3\)"),
        (lambda frames: frames.transpose(0, 3, 1, 2), r"shape \(2, 3, 48, 48\)"),
        (lambda frames: frames / 255, "float64"),
        (lambda frames: frames * np.nan, "NaN"),
        (lambda frames: None, "None"),
        (lambda frames: [frames[0], frames[0, 0]], "a list that NumPy cannot read"),
    ],
)
def test_a_wrong_answer_gets_an_error_that_says_what_was_expected(spoil, got):
    probe = WorldModelProbe(
        small_env("libero"), lambda c, a: spoil(CopyLastFrame().predict(c, a)), 2
    )
    with pytest.raises(
        ValueError, match=rf"(?s)returned {got}.*uint8 frames .* shape \(2, 48, 48, 3\)"
    ):
        wander(probe, 2)


def test_other_errors():
    class Blind:
        encode = InLatents().encode

        def predict(self, context, actions):
            return np.full((len(actions), 8, 8), np.nan)

    for make, message in [
        (
            lambda env: wander(WorldModelProbe(env, Blind, 1), 1),
            r"NaN.*latents of shape \(1, 8, 8\)",
        ),
        (lambda env: Imagine(env, Blind), "needs decode"),
        (lambda env: Imagine(env, Spy(), reground_every=3), "multiple of the stride"),
        (lambda env: Imagine(UnifiedSpec(env), Spy()), "goes inside"),
        (lambda env: WorldModelProbe(env, Spy(), stride=3), "has a stride of 2"),
        (lambda env: WorldModelProbe(env, "best"), "Choose from 'copy-last-frame'"),
        (lambda env: WorldModelProbe(env, 3), "needs a method predict"),
    ]:
        with pytest.raises(ValueError, match=message):
            make(small_env("libero"))


@pytest.mark.parametrize(
    ("kind", "camera", "keywords"),
    [
        *(("libero", "agentview", {"image_orientation": o}) for o in ("dataset", "upright", "raw")),
        ("libero", "wrist", {}),
        ("ebench", "top", {"perturb": "camera=20"}),
    ],
)
def test_camera_matrices_match_the_frames(kind, camera, keywords):
    env = small_env(
        kind, image_size=(150, 200), depth=True, segmentation=True, **keywords
    ).unwrapped
    observation, _ = env.reset(seed=0)
    intrinsics, world_to_camera = env.camera_matrices(camera)
    name = {"libero": "akita_black_bowl_1", "ebench": "soap"}[kind]
    rows, columns = np.nonzero(
        observation[f"segmentation_{camera}"] == env.segmentation_labels.index(name)
    )
    rays = np.linalg.solve(intrinsics, [columns, rows, np.ones_like(rows)])
    seen = np.vstack([rays * observation[f"depth_{camera}"][rows, columns], np.ones_like(rows)])
    middle = np.linalg.solve(world_to_camera, seen).mean(axis=1)[:3]
    body = env.data.body(f"{name}_main" if kind == "libero" else name)
    assert np.linalg.norm(middle - body.xipos) < 0.025
    assert np.linalg.det(world_to_camera) == pytest.approx(1)
