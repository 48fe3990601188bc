"""Every id under Gymnasium's own checker and inside its vector envs."""

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from manipgym.registry.libero.pro_ids import ENTRIES
from support.envs import make
from support.sweeps import every_third

IDS = [i for i, spec in gym.registry.items() if str(spec.entry_point).startswith("manipgym.")]
# A few stand for the many ids that share their env with older ones.
NEWER = [i for i in IDS if i in ENTRIES or i.endswith("-v1")]
SAMPLED = ("LiberoPro-Goal-Task-v0", "EBench-SoapToDish-v1")
# Gymnasium's advice for learners, which absolute control and metres do not follow.
ADVICE = "ignore:.*(recommend using a symmetric and normalized|unconventional shape)"


@pytest.mark.filterwarnings("error", "ignore:.*The environment EBench-.* is out of date")
@pytest.mark.parametrize(
    "env_id",
    every_third(i for i in IDS if i not in NEWER)
    + [pytest.param(i, marks=[] if i in SAMPLED else [pytest.mark.sweep]) for i in NEWER],
)
def test_check_env(env_id):
    check_env(make(env_id, image_size=32, render_mode="rgb_array").unwrapped)


@pytest.mark.filterwarnings(ADVICE, "ignore:.*Box observation")
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"obs_type": "state"},
        {"obs_type": "pixels", "cameras": "wrist", "image_size": (24, 40)},
        {"depth": True, "segmentation": True, "image_size": {"wrist": 16, "agentview": (9, 7)}},
        {
            "control_mode": "joint",
            "obs_type": "pixels_state",
            "cameras": "birdview",
            "image_size": 8,
        },
        {"control_mode": "absolute", "image_size": 16, "init_states": False},
    ],
    ids=str,
)
def test_check_env_with_keywords(keywords):
    check_env(make("LiberoPlus-Long-v0", **keywords).unwrapped)


@pytest.mark.filterwarnings(ADVICE, "ignore:.*Box observation")
@pytest.mark.parametrize("control_mode", ["relative", "absolute", "joint"])
def test_check_env_in_each_of_lift2s_modes(control_mode):
    check_env(
        make(
            "EBench-Generalist-v0", obs_type="state", control_mode=control_mode, split="test"
        ).unwrapped
    )


@pytest.mark.parametrize(
    "context", ["fork", "spawn", pytest.param("forkserver", marks=pytest.mark.sweep)]
)
@pytest.mark.parametrize(
    ("env_id", "own"), [("LiberoPlus-Goal-v0", {"pack": "stand-in"}), ("EBench-Generalist-v0", {})]
)
def test_workers_equal_a_loop_through_autoresets(context, env_id, own):
    keywords = {"image_size": 24, "renderer": "cpu", "max_episode_steps": 2, **own}
    results = []
    for mode, vector_kwargs in (("sync", {}), ("async", {"context": context})):
        envs = gym.make_vec(f"manipgym:{env_id}", 2, mode, vector_kwargs, **keywords)
        results.append([envs.reset(seed=3), *(envs.step(envs.action_space.high) for _ in range(4))])
        envs.close()
    assert data_equivalence(*results, exact=True)
    assert results[0][2][3].all()  # truncated at the limit
