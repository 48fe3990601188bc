"""What threads ask for at once is made once."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from manipgym._util.locked_cache import locked_cache
from support.envs import run_python


def test_threads_wait_for_one_key_and_make_different_keys_side_by_side():
    both_keys, made = threading.Barrier(2, timeout=60), []

    @locked_cache(most_kept=2)
    def make(key):
        made.append(key)
        both_keys.wait()
        return object()

    with ThreadPoolExecutor(4) as pool:
        first, again, other, other_again = pool.map(make, "aabb")
    assert first is again and other is other_again and first is not other
    assert sorted(made) == ["a", "b"]


def test_a_failure_is_not_kept_and_old_results_make_room():
    divisors = iter([0, 1, 2, 4])
    share = locked_cache(most_kept=1)(lambda whole: whole / next(divisors))
    with pytest.raises(ZeroDivisionError):
        share(8)
    assert [share(8), share(8), share(6), share(8)] == [8, 8, 3, 2]


def test_a_fork_does_not_wait_for_a_thread_of_its_parent():
    has_begun, may_end = threading.Event(), threading.Event()

    @locked_cache(most_kept=1)
    def make():
        if not has_begun.is_set():
            has_begun.set()
            may_end.wait()
        return True

    threading.Thread(target=make, daemon=True).start()
    has_begun.wait(60)
    child = multiprocessing.get_context("fork").Process(target=make, daemon=True)
    child.start()
    may_end.set()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("env_id", ["Libero-Goal-v0", "EBench-SoapToDish-v0"])
def test_a_vector_envs_first_reset_builds_one_scene(env_id):
    """In a new process, where no earlier test has built it."""
    script = f"""
import time
import manipgym
from manipgym.envs.scene.scene import Scene
build = Scene.__init__
Scene.__init__ = lambda *given: time.sleep(0.5) or build(*given)  # so that the threads overlap
envs = manipgym.make_vec("{env_id}", 3, threads=3, obs_type="state")
envs.reset(seed=[0, 0, 0])
print(len({{env.unwrapped.episode.scene for env in envs.envs}}))
"""
    assert run_python(script) == "1"
