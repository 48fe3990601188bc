"""An evaluation loop as OpenVLA's and openpi's scripts have it, for upstream and for us alike."""

from pathlib import Path
from typing import Any

import numpy as np

TASKS = (("libero_10", 1061), ("libero_spatial", 984), ("libero_goal", 1098))


def observations(benchmark: Any, get_libero_path: Any, make_env: Any) -> dict[str, np.ndarray]:
    """Three episodes in one env of each task, so that the fixtures' random stream carries on."""
    found = {}
    for suite_name, task_id in TASKS:
        suite = benchmark.get_benchmark_dict()[suite_name]()
        task = suite.get_task(task_id)
        file = Path(get_libero_path("bddl_files"), task.problem_folder, task.bddl_file)
        env = make_env(
            bddl_file_name=str(file), camera_heights=48, camera_widths=64, camera_depths=True
        )
        env.seed(7)
        found[f"{suite_name}/texts"] = np.array(
            [*task, env.language_instruction, env.problem_name, *env.obj_of_interest]
        )
        for episode in range(3):
            moments = {"reset": env.reset()}
            moments["loaded"] = env.set_init_state(suite.get_task_init_states(task_id)[episode])
            moves = np.random.RandomState(episode).uniform(-1, 1, (5, 7))
            for action in [[0] * 6 + [-1]] * 10 + moves.tolist():
                observation, reward, done, _ = env.step(action)
            moments["stepped"] = observation | {"outcome": np.array([reward, done])}
            moments["stepped"]["sim_state"] = env.get_sim_state()
            for name, moment in moments.items():
                found |= {f"{suite_name}/{episode}/{name}/{k}": v for k, v in moment.items()}
        env.close()
    return found
