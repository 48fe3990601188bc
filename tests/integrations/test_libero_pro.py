"""Scripts that are written for LIBERO-PRO, under `manipgym run`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from manipgym.integrations.libero.modules import spec_of
from support.envs import DATA

SCRIPT = Path(__file__).parents[2] / "oracle/record_pro_script.py"
NO_CAMERAS = {"use_camera_obs": False}


def names_in(module):
    return spec_of(f"liberopro.liberopro{module}").loader_state


def suite_named(name):
    return names_in(".benchmark")["get_benchmark"](name)()


def env_for(task):
    folder = names_in("")["get_libero_path"]("bddl_files")
    path = f"{folder}/{task.problem_folder}/{task.bddl_file}"
    return names_in(".envs")["OffScreenRenderEnv"](bddl_file_name=path, **NO_CAMERAS)


@pytest.mark.sweep
def test_a_script_sees_what_it_saw_upstream(tmp_path):
    run = [sys.executable, "-m", "manipgym", "run", "--as", "LIBERO-PRO", "--"]
    command = [*run, sys.executable, SCRIPT, tmp_path / "ours.npz"]
    assert ":language" in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    ours, theirs = np.load(tmp_path / "ours.npz"), np.load(DATA / "libero_pro_script.npz")
    assert list(ours) == list(theirs)
    for key, expected in theirs.items():
        if expected.dtype == float:
            np.testing.assert_allclose(ours[key], expected, rtol=0, atol=1e-5, err_msg=key)
        else:
            assert ours[key].tolist() == expected.tolist(), key


def test_the_prompt_is_the_problems():
    task = suite_named("libero_goal_task").get_task(7)
    assert (task.name, task.language) == ("turn_on_the_stove", "turn off the stove")
    assert env_for(task).env.parsed_problem["goal_state"] == [["turnoff", "flat_stove_1"]]
    assert suite_named("libero_goal").get_task(7).language == "turn on the stove"


def test_each_new_env_has_a_start_of_its_own():
    task = suite_named("libero_goal_lan").get_task(3)
    envs = [env_for(task) for _ in range(3)]
    states = np.array([env.get_sim_state() for env in envs])
    assert len(np.unique(states, axis=0)) == 3
    stored = suite_named("libero_goal_lan").get_task_init_states(3)
    np.testing.assert_allclose(states[:, :10], stored[:3, :10], atol=1e-9)
    np.testing.assert_equal(envs[1].reset(), envs[2].reset())


def test_a_suite_that_is_copied_in_a_checkout(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"libero_object_temp/.*MANIPGYM_DATA"):
        suite_named("libero_object_temp")
    root = Path(names_in("")["get_libero_path"]("benchmark_root"))
    for folder in ("bddl_files", "init_files"):
        copy = tmp_path / "libero/libero" / folder / "libero_object_temp"
        shutil.copytree(root / folder / "libero_object_temp_x0.3", copy)
    earlier = os.environ.get("MANIPGYM_DATA", "")
    monkeypatch.setenv("MANIPGYM_DATA", f"{tmp_path}{os.pathsep}{earlier}")
    suites = [suite_named(f"libero_object_temp{end}") for end in ("", "_x0.3")]
    assert len({suite.get_task(4).language for suite in suites}) == 1
    np.testing.assert_equal(*(suite.get_task_init_states(4) for suite in suites))
    np.testing.assert_equal(*(env_for(suite.get_task(4)).reset() for suite in suites))
    (copy / suites[0].get_task(4).init_states_file).write_bytes(b"PK")
    with pytest.raises(ValueError, match=r"pruned_init is .* anew"):
        suites[0].get_task_init_states(4)


@pytest.mark.sweep
def test_another_benchmark_says_whose_suite_it_is():
    suites = spec_of("liberoplus.liberoplus.benchmark").loader_state["get_benchmark_dict"]()
    with pytest.raises(KeyError, match="--as libero-pro"):
        suites["libero_goal_swap"]
