"""However the work is shared or disturbed, the records are the same."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

import manipgym
from manipgym.commands import main
from manipgym.envs.render import choice
from manipgym.envs.render.gl_context import Backend
from support.envs import DATA
from support.policies import SMALL, SMALL_FLAGS, Looking, heed_ctrl_c, records_in, wait_until

ID, TASKS, NAME = "Libero-Object-v0", "0-5", "support.policies:Looking"


def evaluate(out, policy=Looking, **keywords):
    return manipgym.evaluate(
        ID, policy, out, **SMALL | {"task_ids": TASKS, "name": NAME} | keywords
    )


def content(folder):
    return (folder / "episodes.jsonl").read_bytes()


def env_workers():
    children = psutil.Process().children()
    return [c for c in children if c.status() != "zombie" and "runner.remote" in str(c.cmdline())]


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    evaluate(folder := tmp_path_factory.mktemp("serial"))
    assert len({record["final_state"] for record in records_in(folder)}) == 6
    assert not env_workers()
    return folder


@pytest.mark.slow
def test_two_workers_share_one_policy_in_batches(serial, tmp_path, monkeypatch):
    sizes = []

    class Counting(Looking):
        def act_batch(self, batch):
            sizes.append(len(batch["slot"]))
            return super().act_batch(batch)

    monkeypatch.setenv("POLICY_LOADS", str(tmp_path / "loads"))
    monkeypatch.setenv("POLICY_DELAY_S", "0.4")
    evaluate(tmp_path / "out", Counting, workers=3)
    assert content(tmp_path / "out") == content(serial)
    assert len((tmp_path / "loads").read_text().split()) == 1
    assert (sum(sizes), max(sizes) > 1) == (6 * 3, True)


@pytest.mark.slow
def test_the_policy_is_loaded_once_for_each_gpu(serial, tmp_path, monkeypatch):
    monkeypatch.setenv("POLICY_LOADS", str(tmp_path / "loads"))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    evaluate(tmp_path / "out", NAME, workers=2, gpus=2)
    assert content(tmp_path / "out") == content(serial)
    assert sorted((tmp_path / "loads").read_text().split()) == ["5", "7"]


def test_shards_name_their_gaps_and_merge(serial, tmp_path, capsys):
    parts = [tmp_path / "1", tmp_path / "2"]
    (gap,) = evaluate(parts[0], shard="1/2")["missing"]
    evaluate(parts[1], shard="2/2")
    assert gap["task_ids"] == [record["task_id"] for record in records_in(parts[1])]
    assert main(["report", str(parts[0])]) == 0
    assert "3 of 6 episodes are missing" in capsys.readouterr().out
    summary = manipgym.report(parts, tmp_path / "all")
    assert (summary["finished"], summary["missing"]) == (6, [])
    assert content(tmp_path / "all") == content(serial)
    assert evaluate(tmp_path / "all")["finished"] == 6


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_a_stopped_command_leaves_no_process_and_resumes(serial, tmp_path, blow):
    words = ["evaluate", ID, "--policy", NAME, "--out", str(tmp_path), *SMALL_FLAGS, "--workers=1"]
    environment = os.environ | {"POLICY_DELAY_S": "0.2", "PYTHONPATH": str(DATA.parent)}
    command = [sys.executable, "-m", "manipgym", *words, "--task-ids", TASKS]
    with subprocess.Popen(command, env=environment, preexec_fn=heed_ctrl_c) as process:
        wait_until(lambda: len(records_in(tmp_path)) >= 2)
        with pytest.raises(ValueError, match="Another process is writing"):
            evaluate(tmp_path)
        children = psutil.Process(process.pid).children()
        process.send_signal(blow)
    assert len(children) == 2
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 20)
    kept = len(records_in(tmp_path))
    assert 2 <= kept < 6
    with (tmp_path / "episodes.jsonl").open("a") as file:
        file.write('{"env_id": "Libero-Obj')
    started = []

    class Noting(Looking):
        def reset(self, info):
            started.append(info["task_id"])
            super().reset(info)

    evaluate(tmp_path, Noting, task_ids="[0, 1, 2, 3, 4, 5]", protocol="OpenVLA")
    assert (content(tmp_path), len(started)) == (content(serial), 6 - kept)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 4}, "seed is 0 there and 4 now"),
        ({"name": "other"}, 'policy is "support.policies:Looking" there and "other" now'),
        ({"task_ids": "0-6"}, "task_ids is"),
        ({"shard": "1/2"}, "shard is not set there"),
        ({"image_size": 20}, "image_size is 16 there and 20 now"),
    ],
)
def test_other_settings_are_refused_by_name(serial, change, message):
    before = content(serial)
    with pytest.raises(ValueError, match=message):
        evaluate(serial, **change)
    assert content(serial) == before


@pytest.mark.slow
def test_a_killed_and_a_frozen_worker_are_replaced(serial, tmp_path):
    blows = [signal.SIGKILL, signal.SIGSTOP]

    class Striking(Looking):
        def act_batch(self, batch):
            if blows and batch["step"][0] == 2:
                (worker,) = env_workers()
                worker.send_signal(blows.pop(0))
            return super().act_batch(batch)

    assert evaluate(tmp_path, Striking, timeout_s=8)["errors"] == []
    assert content(tmp_path) == content(serial)
    log = (tmp_path / "errors.log").read_text()
    assert "worker died with exit status -9" in log
    assert "worker gave no answer for 8 s" in log


@pytest.mark.slow
def test_a_policy_that_dies_is_loaded_again(serial, tmp_path, monkeypatch):
    monkeypatch.setenv("POLICY_MARKER", str(tmp_path / "died"))
    evaluate(tmp_path, "support.policies:DiesOnce", workers=2)
    assert content(tmp_path) == content(serial)
    assert "policy died with exit status 3" in (tmp_path / "errors.log").read_text()


@pytest.mark.slow
def test_an_episode_that_keeps_failing_is_an_error_and_is_tried_again_later(serial, tmp_path):
    class Choosy(Looking):
        def reset(self, info):
            assert info["task_id"] != 2, "not this one"
            super().reset(info)

    with pytest.warns(UserWarning, match="1 episodes ended in an error"):
        summary = evaluate(tmp_path, Choosy, workers=2)
    (error,) = summary["errors"]
    assert (error["task_id"], error["is_success"]) == (2, None)
    assert "The policy raised AssertionError: not this one" in error["error"]
    assert summary["total"]["episodes"] == 5
    evaluate(tmp_path)
    assert content(tmp_path) == content(serial)


def test_a_policy_that_hangs_stops_the_run_and_loses_nothing(serial, tmp_path, capsys):
    shutil.copytree(serial, tmp_path, dirs_exist_ok=True)
    lines = content(serial).splitlines(keepends=True)
    (tmp_path / "episodes.jsonl").write_bytes(b"".join(lines[:2] + lines[3:]))
    words = ["evaluate", ID, "--policy", "support.policies:HangsOnTask2", "--name", NAME]
    words += ["--out", str(tmp_path), "--task-ids", TASKS, "--timeout", "1", *SMALL_FLAGS]
    assert main(words) == 1
    complaint = capsys.readouterr().err
    assert "The policy gave no answer for 1 s" in complaint
    assert "5 finished episodes are kept" in complaint
    assert (len(records_in(tmp_path)), env_workers()) == (5, [])


@pytest.mark.slow
def test_a_policy_that_is_always_wrong_stops_the_run_and_binds_no_folder(serial, tmp_path):
    with pytest.raises(
        manipgym.EvaluationError, match=r"(?s)3 episodes in a row.*shape \(8,\).*\(7,\)"
    ):
        evaluate(tmp_path, lambda observation: np.zeros(8), name=None)
    with pytest.raises(manipgym.EvaluationError, match="No module named 'nowhere'"):
        evaluate(tmp_path, "nowhere:policy", name=None)
    evaluate(tmp_path)
    assert content(tmp_path) == content(serial)


def have_ended(pids):
    assert pids
    with contextlib.suppress(psutil.NoSuchProcess):
        living = [pid for pid in pids if psutil.pid_exists(pid)]
        return all(psutil.Process(pid).status() == "zombie" for pid in living)


@pytest.mark.parametrize(
    ("fate", "message"), [("works", None), ("hangs", "no answer for 1 s"), ("dies", "status 9")]
)
@pytest.mark.slow
def test_a_policys_children_hide_nothing_and_end_with_it(fate, message, tmp_path, monkeypatch):
    monkeypatch.setenv("POLICY_CHILDREN", str(children := tmp_path / "children"))
    monkeypatch.setenv("POLICY_FATE", fate)
    timeout_s = 1 if fate == "hangs" else 25  # under the life of the child that has left
    error = pytest.raises(manipgym.EvaluationError, match=message)
    with error if message else contextlib.nullcontext():
        evaluate(tmp_path, "support.policies:WithChildren", task_ids=0, timeout_s=timeout_s)
    wait_until(lambda: have_ended([*map(int, children.read_text().split())]), 10)


def test_the_children_of_a_killed_recordings_policy_end_too(tmp_path):
    words = f"record {ID} --policy support.policies:WithChildren --obs-type state --workers 2"
    children = tmp_path / "children"
    variables = {"POLICY_CHILDREN": str(children), "POLICY_FATE": "hangs"}
    variables |= {"PYTHONPATH": str(DATA.parent)}
    command = [sys.executable, "-m", "manipgym", *words.split(), "--out", tmp_path]
    with subprocess.Popen(command, env=os.environ | variables) as process:
        wait_until(lambda: children.exists() and len(children.read_text().split()) == 4)
        process.kill()
    wait_until(lambda: have_ended([*map(int, children.read_text().split())]), 10)


def test_each_task_and_episode_has_its_own_draw_and_keeps_its_seed(tmp_path):
    def draws(folder, **keywords):
        evaluate(tmp_path / folder, "random", perturb="light,noise=fog:1", episodes=2, **keywords)
        return {(r["task_id"], r["episode"]): r["perturb"] for r in records_in(tmp_path / folder)}

    whole, part = draws("whole", task_ids="0-2"), draws("part", task_ids=2)
    assert len(set(whole.values())) == 6
    assert all(text.endswith(",noise=fog:1") for text in whole.values())
    assert part.items() <= whole.items()
    assert draws("other", task_ids=2, seed=1)[2, 0] not in part.values()
    assert [record["episode_seed"] for record in records_in(tmp_path / "whole")] == [0, 1] * 3


@pytest.mark.parametrize(
    ("env_id", "keywords", "is_continued"),
    [
        ("LiberoPlus-Goal-v0", {"perturb": "light=3"}, True),
        ("LiberoPlus-Goal-v0", {"perturb": "light"}, False),
        ("Libero-Goal-v0", {"name": "random"}, True),
        ("Libero-Goal-v0", {}, False),
    ],
)
@pytest.mark.slow
def test_a_run_of_release_0_2_goes_on_unless_its_episodes_have_changed(
    env_id, keywords, is_continued, tmp_path
):
    def shard(number):
        given = SMALL | {"task_ids": "0-1", "name": "mine", "pack": "stand-in"} | keywords
        manipgym.evaluate(env_id, "random", tmp_path / number, shard=f"{number}/2", **given)
        return tmp_path / number

    old, new = shard("1"), shard("2")
    stored = json.loads((old / "run.json").read_text())
    stored["settings"]["manipgym_version"] = "0.2.1"
    (old / "run.json").write_text(json.dumps(stored))
    is_flagged = "same perturbations" in str(manipgym.report(old)["cautions"])
    assert is_flagged == (keywords == {"perturb": "light"})
    for act in (lambda: manipgym.report([old, new]), lambda: shard("1")):
        error = pytest.raises(ValueError, match="manipgym_version")
        with contextlib.nullcontext() if is_continued else error:
            act()


def test_a_stored_run_keeps_its_renderer_and_a_new_one_takes_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr(choice, "_GPU_DEVICES", ("null",))
    monkeypatch.setattr(choice.gl_context, "working_backend", lambda: Backend("egl", "a GPU"))
    summaries = [
        evaluate(tmp_path / folder, "random", task_ids=0, renderer=renderer)
        for folder, renderer in (("a", None), ("a", "auto"), ("b", "auto"), ("b", None))
    ]
    assert [each["settings"]["renderer"] for each in summaries] == ["cpu", "cpu", "gl", "gl"]
