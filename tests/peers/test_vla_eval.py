"""vla-eval's own LIBERO class, runner and server class."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import record_vla_eval as script

import manipgym
from support.envs import DATA, make, psnr_db
from support.policies import records_in

pytestmark = pytest.mark.peers
OURS = "manipgym.integrations.vla_eval:Benchmark"


def assert_as_on_the_original(found, record_property):
    theirs = np.load(DATA / "original_vla_eval.npz")
    for key, value in found.items():
        assert value.shape == theirs[key].shape, key
        if "/image_" in key:
            record_property(key, psnr_db(value, theirs[key]))
            assert psnr_db(value, theirs[key]) > 46, key
        elif key.endswith("states"):
            record_property(key, np.abs(value - theirs[key]).max())
            np.testing.assert_allclose(value, theirs[key], atol=1e-5, err_msg=key)
        else:
            assert value.tolist() == theirs[key].tolist()


def test_its_libero_class_sees_what_it_saw_on_the_original(tmp_path, record_property):
    words = ["run", "--as", "libero", "--", sys.executable, script.__file__, tmp_path / "ours.npz"]
    subprocess.run([sys.executable, "-m", "manipgym", *words], check=True)
    found = np.load(tmp_path / "ours.npz")
    assert list(found) == list(np.load(DATA / "original_vla_eval.npz"))
    assert_as_on_the_original(found, record_property)


@pytest.mark.parametrize("mode", script.SETTINGS)
def test_our_class_sees_the_same(mode, record_property):
    from manipgym.integrations.vla_eval import Benchmark

    ours = Benchmark(**script.COMMON | script.SETTINGS[mode] | {"suite": "Libero-Goal-v0"})
    found = script.observed(ours, mode, 0)
    assert len(found) == 5
    assert_as_on_the_original(found, record_property)


@contextlib.contextmanager
def served(chunk_for, chunk_size=4, **asked):
    """Gives its address, and a list of the observations that its model was asked about."""
    from vla_eval import api
    from vla_eval.model_servers.predict import PredictModelServer

    seen = []

    class Model(PredictModelServer):
        def predict(self, obs, ctx):
            seen.append(obs)
            return {"actions": chunk_for(obs, ctx)}

        def get_observation_params(self):
            return asked

    with contextlib.closing(api.serve_background(Model(chunk_size=chunk_size))) as handle:
        yield handle.url, seen


def its_runner(folder, url, *before, **entry):
    config = {"server": {"url": url}, "output_dir": "out", "render": "cpu", "benchmarks": [entry]}
    (folder / "config.yaml").write_text(json.dumps(config))
    runner = Path(sys.executable).with_name("vla-eval")
    line = [*before, runner, "run", "-c", "config.yaml", "--no-docker"]
    subprocess.run(line, cwd=folder, check=True)
    (path,) = folder.glob("out/*aggregate*.json")
    return json.loads(path.read_text())


def reacting(obs, ctx):
    pixels = sum(int(image.sum()) for image in obs["images"].values())
    return np.sin(pixels + np.arange(28.0)).reshape(4, 7).astype(np.float32)


def test_its_server_cannot_tell_evaluate_from_its_runner(tmp_path):
    asked = {"send_state": True, "send_wrist_image": True, "env_seed": 0, "max_steps": 9}
    with served(reacting, **asked) as (url, seen):
        address, run = url.replace("ws", "vla-eval"), tmp_path / "run"
        manipgym.evaluate("Libero-Goal-v0", address, run, task_ids=0, renderer="cpu", videos=0)
        under_run = [sys.executable, "-m", "manipgym", "run", "--as", "libero", "--"]
        theirs = "vla_eval.benchmarks.libero.benchmark:LIBEROBenchmark"
        entry = {"benchmark": theirs, "params": {"suite": "libero_goal"}, "max_tasks": 1}
        its_runner(tmp_path, url, *under_run, **entry)
    assert (len(seen), records_in(run)[0]["steps"]) == (6, 9)
    for ours, theirs in zip(seen[:3], seen[3:], strict=True):
        assert ours.keys() == theirs.keys()
        np.testing.assert_equal(ours["images"], theirs["images"])
        assert ours["task_description"] == theirs["task_description"]
        for key in ("states", "controller_states"):
            np.testing.assert_allclose(ours[key], theirs[key], atol=1e-5)


@pytest.mark.parametrize(
    ("env_id", "task_id", "options"),
    [("LiberoPlus-Goal-v0", 1423, {"init_state": 0}), ("EBench-SoapToDish-v0", 16, {"episode": 0})],
)
def test_its_runner_scores_us(env_id, task_id, options, tmp_path):
    """The model plays back what solves the first episode, and stands still in the second."""
    keywords = {"task_ids": task_id, "image_size": 16}
    keywords |= {"split": "val_train"} if "episode" in options else {}
    env, actions = make(env_id, **keywords), []
    _, info = env.reset(seed=7, options={"task_id": task_id, **options})
    expert = manipgym.expert(env)
    while not info["is_success"]:
        actions.append(expert())
        info = env.step(actions[-1])[4]
    chunks = iter([np.array(actions), np.zeros_like(actions)])
    with served(lambda obs, ctx: next(chunks), len(actions), max_steps=len(actions)) as (url, _):
        params = {"suite": env_id, **keywords}
        result = its_runner(tmp_path, url, benchmark=OURS, params=params, episodes_per_task=2)
    (task,) = result["tasks"]
    assert [episode["metrics"]["success"] for episode in task["episodes"]] == [True, False]
    assert result["mean_success"] == 0.5


def test_slots_keep_their_own_chunks(tmp_path):
    def counting(obs, ctx):
        return np.tile(np.arange(4.0)[:, None] / 10, 7)

    with served(counting) as (url, seen):
        keywords = {"task_ids": "0-3", "max_steps": 6, "workers": 2, "image_size": 32, "videos": 0}
        manipgym.evaluate("Libero-Goal-v0", url.replace("ws", "vla-eval"), tmp_path, **keywords)
    assert (len(seen), list(seen[0]["images"])) == (4 * 2, ["agentview"])


def test_a_fault_in_the_model_is_passed_on(tmp_path):
    with served(lambda obs, ctx: obs["tactile"]) as (url, _):
        address = url.replace("ws", "vla-eval")
        with pytest.raises(manipgym.EvaluationError, match="tactile"):
            manipgym.evaluate("Libero-Goal-v0", address, tmp_path, task_ids="0-5", image_size=32)
