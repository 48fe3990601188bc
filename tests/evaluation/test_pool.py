"""What the pool gives any work, not only an evaluation's."""

import os
import subprocess
import sys
import threading
import time

import pytest

import manipgym
from manipgym.runner.pool import results_of


def test_results_come_in_order_and_only_a_few_jobs_are_begun_ahead(tmp_path):
    def work(job):
        (tmp_path / str(job)).touch()
        time.sleep(0.5 * (job == 0))
        return job * job

    with results_of(work, range(100), 2) as results:
        assert [next(results) for _ in range(3)] == [0, 1, 4]
    assert len(list(tmp_path.iterdir())) <= 6


def test_work_that_dies_or_hangs_is_tried_again(tmp_path):
    def work(job):
        if not (marker := tmp_path / str(job)).exists():
            marker.touch()
            os._exit(3) if job == 1 else time.sleep(1000 * (job == 3))
        return job

    with results_of(work, range(4), 1, timeout_s=2, attempts=2) as results:
        assert list(results) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("work", "kind", "message"),
    [
        (lambda job: {}[job], KeyError, "0"),
        (lambda job: os._exit(3), ChildProcessError, "exit status 3.*fewer workers"),
        (lambda job: exec("raise OSError(n for n in ())"), ChildProcessError, "raised OSError"),
    ],
)
def test_a_workers_exception_is_raised_as_it_was(work, kind, message):
    with pytest.raises(kind, match=message), results_of(work, range(2), 2) as results:
        list(results)


@pytest.mark.filterwarnings("ignore:.*rollouts are few")
def test_with_one_worker_nothing_is_pickled_or_leaves_the_callers_thread(tmp_path):
    threads, lock = set(), threading.Lock()

    def policy(observation):
        with lock:
            threads.add(threading.get_ident())
        return [0] * 7

    def model(context, actions):
        policy(None)
        return context.frames[-2:]

    keywords = {"task_ids": 7, "image_size": 16}
    manipgym.rollout("Libero-Goal-v0", tmp_path / "a.mp4", policy=policy, steps=2, **keywords)
    manipgym.record("Libero-Goal", tmp_path, policy=policy, max_episode_steps=2, **keywords)
    manipgym.diagnose("Libero-Goal-v0", model, tmp_path, rollouts=1, horizon=2, **keywords)
    assert threads == {threading.get_ident()}


SCRIPT = """
import functools
from manipgym.runner.pool import results_of
@functools.cache
def by_name(job):
    return 3 * job
def main(work):
    with results_of(work, range(3), 2) as results:
        print(list(results))
"""


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("main(lambda job: 3 * job)", "[0, 3, 6]"),
        ("if __name__ == '__main__': main(lambda job: by_name(job))", "[0, 3, 6]"),
        ("main(by_name)", "put the call under"),
    ],
)
def test_a_script_needs_a_guard_only_for_what_is_pickled_by_name(tmp_path, ending, expected):
    (script := tmp_path / "script.py").write_text(SCRIPT + ending)
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=100)
    assert expected in result.stdout + result.stderr
