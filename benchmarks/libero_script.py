"""An evaluation in the manner of openpi's script. It knows nothing of manipgym.

Prints the state at the end of each episode.
"""

import json
from pathlib import Path

import numpy as np
from libero.libero import benchmark, get_libero_path
from libero.libero.envs import OffScreenRenderEnv

SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_10")
EPISODES, STEPS = 2, 100
WAITING = [[0, 0, 0, 0, 0, 0, -1]] * 10

ends = []
for name in SUITES:
    suite = benchmark.get_benchmark_dict()[name]()
    task = suite.get_task(0)
    file = Path(get_libero_path("bddl_files"), task.problem_folder, task.bddl_file)
    env = OffScreenRenderEnv(bddl_file_name=file, camera_heights=256, camera_widths=256)
    env.seed(7)
    for episode in range(EPISODES):
        env.reset()
        env.set_init_state(suite.get_task_init_states(0)[episode])
        waves = 0.2 * np.sin(np.arange(STEPS)[:, None] / 8 + np.arange(7) + episode)
        for action in WAITING + waves.tolist():
            env.step(action)
        ends.append(env.get_sim_state().tolist())
    env.close()
print(json.dumps(ends))
