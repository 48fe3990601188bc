"""Record the original LIBERO on `own_problems`: `python record_own_problems.py OUT.npz [PREFIX…]`.

The problems whose names start with a PREFIX also get their first frame, and the poses and contacts
that a predicate is told of.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from libero.libero.envs.env_wrapper import ControlEnv
from own_problems import PROBLEMS

SEED, IMAGE_SIZE = 7, 96


def record(path: Path, draws: bool) -> dict[str, np.ndarray]:
    env = ControlEnv(str(path), use_camera_obs=False, has_offscreen_renderer=draws)
    env.seed(SEED)
    env.reset()
    arrays = {"placed": env.sim.data.qpos.copy()}
    for _ in range(10):
        env.step([0, 0, 0, 0, 0, 0, -1])
    goal = env.env.parsed_problem["goal_state"]
    arrays["settled"] = env.sim.data.qpos.copy()
    arrays["verdicts"] = np.array([env.env._eval_predicate(p) for p in goal] or [True], bool)
    if draws:
        arrays["frame"] = env.sim.render(IMAGE_SIZE, IMAGE_SIZE, camera_name="agentview").copy()
        states = dict(sorted(env.env.object_states_dict.items()))
        poses = [state.get_geom_state() for state in states.values()]
        things = [state for state in states.values() if state.object_state_type == "object"]
        arrays["names"] = np.array(list(states))
        arrays["poses"] = np.array([[*pose["pos"], *pose["quat"]] for pose in poses])
        arrays["contacts"] = np.array([[a.check_contact(b) for a in things] for b in things])
    env.close()
    return arrays


if __name__ == "__main__":
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in PROBLEMS.items():
            (path := Path(folder, "problem.bddl")).write_text(text)
            arrays = record(path, name.startswith(tuple(sys.argv[2:])))
            found |= {f"{name}/{key}": array for key, array in arrays.items()}
    np.savez_compressed(sys.argv[1], **found)
