"""LeRobot's own commands train a small ACT on our recording, and evaluate it on our envs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import manipgym
from support.envs import make
from support.policies import records_in

PYTHON = os.environ.get("MANIPGYM_TEST_LEROBOT")
IS_OLD = bool(PYTHON and list(Path(PYTHON).parents[1].glob("lib/*/*/lerobot-0.4.*")))
pytestmark = [pytest.mark.peers, pytest.mark.skipif(not PYTHON, reason="needs LeRobot's Python")]
needs_0_7 = pytest.mark.skipif(IS_OLD, reason="needs LeRobot 0.7")

EVAL, OURS = "lerobot.scripts.lerobot_eval", "manipgym"
SMALL = ["--env.observation_height=64", "--env.observation_width=64"]
PLUGIN = ["--env.discover_packages_path=manipgym.integrations.lerobot", "--env.type=manipgym"]
ACT = {"type": "act", "device": "cpu", "push_to_hub": "false", "use_vae": "false"}
ACT |= {"dim_model": 64, "dim_feedforward": 128, "pretrained_backbone_weights": "null"}
ACT |= {"n_encoder_layers": 1, "chunk_size": 10, "n_action_steps": 10, "optimizer_lr": 1e-3}


def run(folder, *words, flavour="libero-plus", **variables):
    line = [PYTHON, "-m", "manipgym", "run", "--as", flavour, "--pack", "stand-in", "--", PYTHON]
    variables |= {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hub")}
    result = subprocess.run(
        [*line, *words], cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr[-3000:]
    return result.stdout


def shown(folder, module, *words, flavour="libero-plus"):
    """A row for each observation that the policy got."""
    watch = str(Path(__file__).with_name("watch"))
    (folder / "shown").mkdir()
    run(folder, "-m", module, *words, flavour=flavour, PYTHONPATH=watch)
    batches = [dict(np.load(path)) for path in sorted(folder.glob("shown/*"))]
    shutil.rmtree(folder / "shown")
    return {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}


def evaluated(folder, policy, *words, episodes=1, batch=1, flavour="libero-plus"):
    words += (f"--policy.path={policy}", "--output_dir=eval")
    words += (f"--eval.n_episodes={episodes}", f"--eval.batch_size={batch}")
    seen = shown(folder, EVAL, *words, flavour=flavour)
    return seen, json.loads((folder / "eval/eval_info.json").read_text())


def training(data, steps):
    words = [f"--policy.{key}={value}" for key, value in ACT.items()]
    words += ["--dataset.repo_id=local/toy", f"--dataset.root={data}", "--output_dir=train"]
    words += [f"--steps={steps}", "--batch_size=8", "--num_workers=0"]
    return ["lerobot.scripts.lerobot_train", *words, "--dataset.video_backend=pyav"]


def trained(folder, episodes, steps):
    manipgym.record("Libero-Goal-v0", folder / "data", episodes=episodes, task_ids=7, image_size=64)
    run(folder, "-m", *training(folder / "data", steps))
    return folder / "train/checkpoints/last/pretrained_model"


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("act"), episodes=1, steps=2)


def assert_start_was_shown(seen, env_id, task_id, episode=0, side=64):
    env = make(env_id, image_size=side, instruction="upstream")
    start = {"task_id": task_id, "init_state": episode}
    expected, info = env.reset(seed=1000 + episode, options=start)
    errors = np.abs(seen["observation.state"] - expected["agent_pos"]).max(axis=1)
    row = np.argmin(errors + (seen["task"] != info["instruction"]))
    assert errors[row] < 1e-6 and seen["task"][row] == info["instruction"]
    for theirs, ours in (("image", "agentview"), ("image2", "wrist")):
        image = seen[f"observation.images.{theirs}"][row].transpose(1, 2, 0)
        np.testing.assert_equal((255 * image).round(), expected[f"image_{ours}"])


@needs_0_7
def test_parallel_workers_play_each_tasks_episodes_as_evaluate_does(policy, tmp_path):
    env = ["--env.type=libero_plus", "--env.task=libero_goal", "--env.task_ids=[700,1098]"]
    seen, info = evaluated(
        tmp_path, policy, *env, *SMALL, "--env.episode_length=21", episodes=3, batch=2
    )
    assert [len(task["metrics"]["successes"]) for task in info["per_task"]] == [3, 3]
    for task_id, episode in ((700, 0), (700, 2), (1098, 1)):
        assert_start_was_shown(seen, "LiberoPlus-Goal-v0", task_id, episode)

    words = ["evaluate", "libero_goal", "--task-ids=700,1098", "--episodes=3", "--out=run"]
    words += ["--protocol=lerobot", "--image-size=64", "--max-steps=21", "--videos=0"]
    ours = shown(tmp_path, OURS, *words, f"--policy=lerobot:{policy}")["observation.state"]
    assert len(ours) == 6 * 3  # only where a chunk begins
    errors = np.abs(ours[:, None] - seen["observation.state"]).max(axis=2)
    assert errors.min(axis=1).max() < 1e-5


@needs_0_7
def test_its_documented_commands(policy, tmp_path):
    suites = "--env.task=libero_spatial,libero_object,libero_goal,libero_10"
    words = ["--env.type=libero_plus", "--env.episode_length=2"]
    _, info = evaluated(
        tmp_path, policy, *words, suites, "--env.max_parallel_tasks=1", "--env.task_ids=[0,1500]"
    )
    assert (info["overall"]["n_episodes"], len(info["per_group"])) == (8, 4)
    seen, _ = evaluated(tmp_path, policy, *words, "--env.task=libero_spatial", "--env.task_ids=[0]")
    assert_start_was_shown(seen, "LiberoPlus-Spatial-v0", 0, side=360)


@needs_0_7
def test_the_original_with_soft_resets(policy, tmp_path):
    env = ["--env.type=libero", "--env.task=libero_object", "--env.task_ids=[3]", *SMALL]
    env += ["--env.init_states=true", "--env.hard_reset=false", "--env.episode_length=2"]
    seen, info = evaluated(tmp_path, policy, *env, episodes=2, flavour="libero")
    assert info["overall"]["n_episodes"] == 2
    assert_start_was_shown(seen, "Libero-Object-v0", 3)


@needs_0_7
def test_absolute_control(policy, tmp_path):
    env = ["--env.type=libero_plus", "--env.task=libero_goal", "--env.task_ids=[700]", *SMALL]
    seen, _ = evaluated(
        tmp_path, policy, *env, "--env.control_mode=absolute", "--env.episode_length=11"
    )
    words = ["evaluate", "libero_goal", "--task-ids=700", "--out=run", "--control-mode=absolute"]
    words += ["--protocol=lerobot", "--image-size=64", "--max-steps=11", "--videos=0"]
    ours = shown(tmp_path, OURS, *words, f"--policy=lerobot:{policy}")["observation.state"]
    np.testing.assert_allclose(ours, seen["observation.state"][[0, 10]], atol=1e-4)
    assert np.linalg.norm(ours[1, :3] - ours[0, :3]) > 0.1


@needs_0_7
def test_it_finds_every_variants_start_states(tmp_path):
    script = """
from lerobot.sim.integrations.libero import benchmark, get_task_init_states
suites = [benchmark.get_benchmark(f"libero_{s}")() for s in ("spatial", "object", "goal", 10)]
print(sum(
    (get_task_init_states(suite, i, True) == suite.get_task_init_states(i)).all()
    for suite in suites for i in range(suite.n_tasks)
))
import torch, pathlib, numpy, libero.libero
path = next(pathlib.Path(libero.libero.get_libero_path("init_states")).glob("*/*.pruned_init"))
print((torch.load(path, weights_only=False) == numpy.load(f"{path}.npy")).all())
"""
    assert run(tmp_path, "-c", script).split() == ["10030", "True"]


def test_our_plugin_with_workers_and_two_suites(policy, tmp_path):
    env = [*PLUGIN, *SMALL, "--env.task=libero_goal,libero_10", "--env.task_ids=[700,1098]"]
    episodes = 4 if IS_OLD else 2  # over all suites, or for each
    seen, info = evaluated(
        tmp_path, policy, *env, "--env.episode_length=3", episodes=episodes, batch=2
    )
    assert info["overall"]["n_episodes"] == 4
    for env_id in ("LiberoPlus-Goal-v0", "LiberoPlus-Long-v0"):
        for task_id in (700, 1098):
            assert_start_was_shown(seen, env_id, task_id)


@pytest.mark.parametrize("env", [PLUGIN, pytest.param(["--env.type=libero_plus"], marks=needs_0_7)])
def test_evaluation_in_training(env, policy, tmp_path):
    words = [*env, *SMALL, "--env.task=libero_goal", "--env.task_ids=[700]"]
    words += ["--env.episode_length=3", "--eval.n_episodes=2", "--eval.batch_size=2"]
    words += ["--eval_freq=2" if IS_OLD else "--env_eval_freq=2"]
    seen = shown(tmp_path, *training(policy.parents[3] / "data", 2), *words)
    assert_start_was_shown(seen, "LiberoPlus-Goal-v0", 700)


def test_lift2_from_recording_to_evaluation(tmp_path):
    env_id, data = "EBench-SoapToDish-v0", tmp_path / "data"
    manipgym.record(env_id, data, episodes=1, image_size=(48, 64), camera_keys="lerobot")
    run(tmp_path, "-m", *training(data, 2))
    words = [env_id, "--policy=lerobot:train", "--episodes=1", "--max-steps=11", "--videos=0"]
    ours = shown(tmp_path, OURS, "evaluate", *words, "--out=run")
    assert ours["observation.images.top"].shape == (2, 3, 48, 64)
    env = [*PLUGIN, f"--env.task={env_id}", "--env.episode_length=2"]
    env += ["--env.observation_height=48", "--env.observation_width=64"]
    seen, _ = evaluated(tmp_path, tmp_path / "train/checkpoints/last/pretrained_model", *env)
    assert seen.keys() == ours.keys()


@needs_0_7
def test_a_policy_that_has_learned_gets_the_same_verdicts(tmp_path, record_property):
    policy = trained(tmp_path, episodes=12, steps=500)
    stoves = [t for t in manipgym.tasks("LiberoPlus-Goal-v0") if "turn_on_the_stove" in t.name]
    ids = [task.task_id for task in stoves if not (task.needs_pack or task.noise)][::20]
    env = ["--env.type=libero_plus", "--env.task=libero_goal", f"--env.task_ids={ids}", *SMALL]
    _, info = evaluated(tmp_path, policy, *env, "--env.episode_length=90", episodes=2)
    words = ["evaluate", "libero_goal", f"--task-ids={ids}", "--episodes=2", "--out=run"]
    words += ["--protocol=lerobot", "--image-size=64", "--max-steps=90", "--videos=0"]
    run(tmp_path, "-m", "manipgym", *words, f"--policy=lerobot:{policy}")
    theirs = [verdict for task in info["per_task"] for verdict in task["metrics"]["successes"]]
    records = sorted(records_in(tmp_path / "run"), key=lambda row: (row["task_id"], row["episode"]))
    assert [record["is_success"] for record in records] == theirs
    assert set(theirs) == {False, True}
    record_property("verdicts", theirs)
