"""Use LIBERO-PRO as an evaluation script does: `python record_pro_script.py OUT.npz`.

The same file runs on LIBERO-PRO, and on us under `manipgym run --as libero-pro`.
"""

import hashlib
import sys
from pathlib import Path

import numpy as np
from libero.libero import benchmark, get_libero_path
from libero.libero.envs.env_wrapper import ControlEnv

BASES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
SUITES = [f"{base}{end}" for base in BASES for end in ("", "_lan", "_object", "_swap", "_task")]
# With new wording, a new kind of object, and fixtures whose places vary.
PLAYED = {"libero_goal_lan": 0, "libero_10_object": 5, "libero_10_swap": 8}
ACTIONS = [[0, 0, 0, 0, 0, 0, -1]] * 10 + np.random.RandomState(0).uniform(-1, 1, (3, 7)).tolist()


def listing(suite: benchmark.Benchmark) -> np.ndarray:
    digest = hashlib.sha256()
    for number, task in enumerate(suite.tasks):
        digest.update(repr(task._replace(language="")).encode())
        digest.update(np.asarray(suite.get_task_init_states(number)).tobytes())
        if suite.name not in BASES:  # of which we have LIBERO-plus's copies
            digest.update(Path(suite.get_task_bddl_file_path(number)).read_text("utf-8").encode())
    return np.array(digest.hexdigest())


def episodes(suite: benchmark.Benchmark, number: int) -> dict[str, np.ndarray]:
    task, rows, states = suite.get_task(number), suite.get_task_init_states(number), []
    file = Path(get_libero_path("bddl_files"), task.problem_folder, task.bddl_file)
    env = ControlEnv(bddl_file_name=str(file), use_camera_obs=False, has_offscreen_renderer=False)
    env.seed(7)
    for row in rows[:2]:
        env.reset()
        env.set_init_state(row)
        seen = [env.step(action)[0] for action in ACTIONS][-1]
        fixtures = [env.env.obj_body_id[name] for name in env.env.fixtures_dict]
        places = env.sim.model.body_pos[fixtures].ravel()
        states.append(np.concatenate([seen["robot0_eef_pos"], env.sim.data.qpos, places]))
    found = {"prompt": env.language_instruction, "keys": list(seen), "states": states}
    found["camera"] = env.sim.model.cam_pos[env.sim.model.camera_name2id("agentview")]
    return {f"{suite.name}/{key}": np.array(value) for key, value in found.items()}


if __name__ == "__main__":
    suites = {name: benchmark.get_benchmark_dict()[name]() for name in SUITES}
    arrays = {f"{name}/listing": listing(suite) for name, suite in suites.items()}
    for name, task_number in PLAYED.items():
        arrays |= episodes(suites[name], task_number)
    np.savez_compressed(sys.argv[1], **arrays)
