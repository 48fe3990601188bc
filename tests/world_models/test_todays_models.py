"""Models of several cameras, chunks, batches and states; other policies; and ranking."""

import numpy as np
import pytest

import manipgym
from manipgym._util.statistics import Bootstrap
from manipgym.diagnostics import Context, Simulator
from manipgym.diagnostics.ranking import rankings
from manipgym.diagnostics.rollouts import Cut
from manipgym.diagnostics.sources import rollouts_of
from manipgym.diagnostics.tally import Extras, Tally
from manipgym.world_models.predictor import Predictor
from manipgym.wrappers import ActionChunk, Imagine, WorldModelProbe
from support.envs import make
from support.families import assert_same, small_env
from support.world_models import SOURCES, Counting, from_truth, noisy, rollouts

pytestmark = pytest.mark.filterwarnings("ignore:.*are few")


def test_a_long_horizon_goes_chunk_by_chunk_and_each_sample_on_from_its_own():
    class Drifting:
        context_frames, chunk_frames = 1, 2

        def predict(self, context, actions):
            assert len(actions) == 2
            is_first = context.frames.max() == 0
            sums = context.frames[-1] + actions.cumsum().reshape(2, 1, 1, 1)
            return np.array([sums, sums + 100 * is_first], np.uint8)

    context = Context(np.zeros((1, 2, 2, 3), np.uint8), np.zeros((0, 1, 1)), "top", "", 0)
    futures = Predictor(Drifting).futures(context, np.arange(1.0, 6).reshape(5, 1, 1))
    assert futures[..., 0, 0, 0].tolist() == [[1, 3, 6, 10, 15], [101, 103, 106, 110, 115]]


def test_a_chunk_of_all_cameras_and_the_state_is_one_call():
    env = ActionChunk(Imagine(small_env("libero"), model := Counting()), 3)
    first, _ = env.reset(seed=0)
    for chunks in (1, 2):
        observation, *_, info = env.step(np.full((3, 7), 0.5))
        assert observation in env.observation_space
        assert (model.batches, info["is_imagined"]) == ([1] * chunks, True)
        for key in ("image_agentview", "image_wrist"):
            assert_same(observation[key], first[key] + np.uint8(3 * chunks))
        np.testing.assert_allclose(
            observation["agent_pos"], first["agent_pos"] + 0.03 * chunks, atol=1e-6
        )


def test_diagnose_gives_batches_and_scores_the_state(tmp_path):
    options = {"rollouts": 4, "horizon": 4, "image_size": 16, "task_ids": 7, "camera": "wrist"}
    options |= {"policy": "support.policies:Looking", "max_episode_steps": 9}
    report = manipgym.diagnose(
        "Libero-Goal-v0", [model := Counting(), "broken"], tmp_path, **options
    )
    assert model.batches == [3, 3, 2]  # each rollout has a branch too
    assert [each["name"] for each in report["models"]] == ["Counting", "copy-last-frame", "broken"]
    assert report["settings"]["policy"] == "support.policies:Looking"
    assert 0.01 < report["models"][0]["metrics"]["state_error"]["summary"]["value"] < 0.1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"joint_cameras": "wrist"}, "Give the env the model's cameras"),
        ({"predict_batch": lambda self, contexts, actions: []}, "an answer for each of its 1"),
        ({"predict_batch": lambda self, contexts, actions: [{}]}, "nothing for agentview"),
    ],
)
def test_a_wrong_answer_says_what_was_expected(changes, message):
    with pytest.raises(ValueError, match=message):
        env = Imagine(small_env("libero"), type("Wrong", (Counting,), changes))
        env.reset(seed=0), env.step(np.zeros(7))


def test_rollouts_are_the_policys_own_under_a_perturbation():
    def pushing(observation):
        return [observation["image_wrist"].mean() / 255, 0, 0, 0, 0, 0, 1]

    keywords = {
        "task_ids": 7,
        "image_size": 16,
        "perturb": "brightness=0.5",
        "max_episode_steps": 8,
    }
    rollout = rollouts_of("Libero-Goal-v0", Cut(4, 1, 1, "wrist", 0), keywords, pushing)(0)
    seen = [rollout.window.context.frames[0], *rollout.window.frames[:-1]]
    np.testing.assert_allclose(rollout.window.actions[:, 0, 0], np.mean(seen, (1, 2, 3)) / 255)
    assert rollout.facts["dimension"] == "brightness"


def test_under_a_delay_the_truth_is_what_the_env_showed():
    env = WorldModelProbe(
        make("Libero-Goal-v0", image_size=16, perturb="observation_delay=2"), Simulator, 4
    )
    env.reset(seed=0)
    frames = np.array([env.step(np.ones(7))[0]["image_agentview"] for _ in range(4)])
    assert_same([env.last_score.window.frames, env.last_score.futures[0]], [frames, frames])


def test_models_are_ranked_only_inside_a_window_and_only_where_they_differ():
    def model(sigma, seed):
        return from_truth(
            "libero", lambda window: noisy(window.frames, sigma, window.context.seed + seed)
        )

    sigmas = {"good": (2, 0), "bad": (20, 0), "as bad": (20, 1)}
    tallies = [
        Tally(Predictor(model(*s), SOURCES["libero"][2], n), Extras()) for n, s in sigmas.items()
    ]
    for tally in tallies:
        for rollout in rollouts("libero"):
            tally.add(rollout)
    bootstrap = Bootstrap([rollout.facts["task"] for rollout in rollouts("libero")])
    assert rankings(tallies, {"first": None, "last": None}, bootstrap) == {}
    found = rankings(tallies, {"first": 2, "last": 5}, bootstrap)["psnr"]["models"]
    assert [(each["best_rank"], each["worst_rank"]) for each in found.values()] == [
        (1, 1),
        (2, 3),
        (2, 3),
    ]
    assert found["good"]["inside"]["value"] == pytest.approx(20 * np.log10(255 / 2), abs=0.2)
