"""What a shared file system, a scheduler and an impatient user do to the package."""

import copy
import os
import pickle
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from manipgym import wrappers
from manipgym.assets.settings import cache_folder
from support.envs import make, python_process, run_python
from support.policies import heed_ctrl_c, wait_until

IDS = {"libero": "Libero-Goal-v0", "ebench": "EBench-SoapToDish-v0"}
FIRST_FRAME = """if True:
    import hashlib, gymnasium as gym
    env = gym.make("manipgym:Libero-Goal-v0", image_size=32, renderer="cpu")
    print(hashlib.sha256(env.reset(seed=0)[0]["image_wrist"]).hexdigest())
"""


def test_envs_live_and_die_in_threads(family):
    def episode(seed):
        with make(IDS[family], image_size=24, perturb="light") as env:
            env.reset(seed=seed % 3)
            return env.step(np.full(env.action_space.shape, 0.3))[0]

    with ThreadPoolExecutor(6) as pool:
        np.testing.assert_equal(list(pool.map(episode, range(12))), [*map(episode, range(3))] * 4)


WRAPPERS = {
    "soft": lambda env: wrappers.SoftReset(env, pool=2),
    "chunk": lambda env: wrappers.ActionChunk(env, 2),
    "unified": wrappers.UnifiedSpec,
    "probe": lambda env: wrappers.WorldModelProbe(env, "simulator", horizon=2),
    "imagine": lambda env: wrappers.Imagine(env, "altered-physics"),
}


@pytest.mark.parametrize("name", WRAPPERS)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_a_wrapper_has_the_same_future(family, name, clone):
    env = WRAPPERS[name](make(IDS[family], image_size=16))
    env.reset(seed=0)
    env.action_space.seed(0)
    first, *actions = (env.action_space.sample() for _ in range(3))
    env.step(first)
    futures = [[*map(each.step, actions), each.reset()] for each in (clone(env), env)]
    np.testing.assert_equal(*futures)
    if name == "probe":
        assert env.last_score.curves["ssim"].tolist() == [1, 1]


def test_a_damaged_kernel_is_compiled_again(tmp_path):
    code = """if True:
        import numpy as np
        from manipgym.envs.perturb.filters import gaussian_blur
        print(gaussian_blur(np.full((4, 4, 3), 9, np.uint8), 1).max())
    """
    assert run_python(code, MANIPGYM_CACHE=tmp_path) == "9"
    (path,) = tmp_path.rglob("*.kernel")
    content = path.read_bytes()
    machine_code = content.index(b"\x7fELF") + 64
    damaged = content[:machine_code] + bytes(512) + content[machine_code + 512 :]
    path.write_bytes(damaged)
    assert run_python(code, MANIPGYM_CACHE=tmp_path) == "9"
    assert path.read_bytes() != damaged


@pytest.mark.sweep
def test_eight_processes_on_one_empty_cache_with_an_awkward_name(tmp_path):
    cache = tmp_path / "données de test"
    processes = [python_process(FIRST_FRAME, MANIPGYM_CACHE=cache) for _ in range(8)]
    outputs = [process.communicate() for process in processes]
    assert {out.strip() for out, _ in outputs} == {run_python(FIRST_FRAME)}, outputs
    assert sum("Fetching libero-assets" in complaints for _, complaints in outputs) == 1


@pytest.mark.sweep
def test_a_read_only_cache_and_install_without_a_network(tmp_path):
    """With no kernels or decoded assets in the cache, as after `manipgym assets`."""
    expected, ignored = (
        run_python(FIRST_FRAME),
        shutil.ignore_patterns("kernels", "decoded", "__pycache__"),
    )
    shutil.copytree(cache_folder(), tmp_path / "cache", ignore=ignored)
    shutil.copytree(sys.modules["manipgym"].__path__[0], tmp_path / "manipgym", ignore=ignored)
    before = sorted(tmp_path.rglob("*"))
    variables = {
        "MANIPGYM_CACHE": str(tmp_path / "cache"),
        "MANIPGYM_SOURCES": "none",
        "HOME": str(tmp_path),
    }
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    subprocess.run(["chmod", "-R", "a-w", tmp_path], check=True)
    try:
        command = [*as_a_user, sys.executable, "-c", FIRST_FRAME]
        result = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)
    assert (result.stdout.strip(), sorted(tmp_path.rglob("*"))) == (expected, before), result.stderr


INTERRUPTED_IMPORT = """
import sys
class Once:
    def find_spec(self, name, *_):
        if name == "mujoco._specs":
            sys.meta_path.remove(self)
            raise ImportError("initialization failed") from KeyboardInterrupt()
sys.meta_path.insert(0, Once())
import manipgym.envs
"""


def test_ctrl_c_while_mujoco_is_imported_is_not_lost():
    result = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT], capture_output=True)
    assert result.returncode == -signal.SIGINT, result.stderr


@pytest.mark.sweep
@pytest.mark.parametrize("after_s", [0.3, 1.5, 6])
@pytest.mark.parametrize(
    "words",
    [
        "record Libero-Goal-v0 --out out --episodes 500 --workers 2",
        "diagnose Libero-Goal-v0 --model broken --out out --workers 2",
        "evaluate Libero-Goal-v0 --policy expert --episodes 50 --out out --workers 2",
        "serve generalist/val_train --port 0",
    ],
    ids=lambda words: words.split()[0],
)
def test_ctrl_c_leaves_no_process(tmp_path, words, after_s):
    command = [sys.executable, "-m", "manipgym", *words.split()]
    with subprocess.Popen(
        command, cwd=tmp_path, start_new_session=True, preexec_fn=heed_ctrl_c
    ) as process:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(after_s)
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(20) in (130, -signal.SIGINT)
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 10)


@pytest.mark.sweep
@pytest.mark.parametrize("env_id", ["LiberoPlus-Object-v0", "EBench-Generalist-v0"])
def test_soak(env_id, record_property):
    """2,000 task changes and 100,000 steps at random, with a frame at each change."""
    env, process, sizes_mb, handles = (
        make(env_id, image_size=64).unwrapped,
        psutil.Process(),
        [],
        [],
    )
    env.action_space.seed(0)
    for seed in range(2000):
        env.reset(seed=seed)
        with env.unobserved():
            for _ in range(50):
                env.step(env.action_space.sample())
        assert np.isfinite(env.data.qpos).all()
        sizes_mb.append(process.memory_info().rss / 2**20)
        handles.append(process.num_fds())
    early_mb, late_mb = np.median(sizes_mb[500:1000]), np.median(sizes_mb[1500:])
    record_property("megabytes_and_handles", [early_mb, late_mb, handles[999], handles[-1]])
    assert late_mb < 1.05 * early_mb
    assert max(handles[1000:]) <= max(handles[:1000]) + 2
