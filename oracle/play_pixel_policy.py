"""Play the example pixel policy on the original LIBERO: `python play_pixel_policy.py N OUT.json`.

Each task gets N episodes, with the seeds and start states that `manipgym evaluate` gives them.
"""

import json
import sys
from pathlib import Path

import numpy as np
from libero.libero import benchmark
from libero.libero.envs import OffScreenRenderEnv
from robosuite.utils.binding_utils import MjSim

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from pixel_policy import CAMERAS, IMAGE_SIZE, TASK_IDS, Policy

MAX_STEPS = 300
WAITING = [[0, 0, 0, 0, 0, 0, -1]] * 10
DRAW = MjSim.render


def draw_nothing(*_: object, **__: object) -> np.ndarray:
    return np.zeros((IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8)


def play(env: OffScreenRenderEnv, policy: Policy, instruction: str) -> tuple[bool, int]:
    """Frames that the policy does not look at are not drawn, which changes no other."""
    chunk, steps = WAITING, -len(WAITING)
    while True:
        for number, action in enumerate(chunk, 1):
            MjSim.render = DRAW if number == len(chunk) else draw_nothing
            seen, _, done, _ = env.step(action)
            if done or (steps := steps + 1) == MAX_STEPS:
                return bool(done), steps + bool(done)
        frames = (seen[f"{name}_image"][::-1, ::-1] for name in ("agentview", "robot0_eye_in_hand"))
        batch = {camera: [frame] for camera, frame in zip(CAMERAS, frames, strict=True)}
        chunk = policy.act_batch(batch | {"instruction": [instruction]})[0].tolist()


if __name__ == "__main__":
    suite, policy, rows = benchmark.get_benchmark("libero_goal")(), Policy(), []
    for task_id in TASK_IDS:
        sizes = {"camera_heights": IMAGE_SIZE, "camera_widths": IMAGE_SIZE}
        env = OffScreenRenderEnv(bddl_file_name=suite.get_task_bddl_file_path(task_id), **sizes)
        for episode in range(int(sys.argv[1])):
            MjSim.render = draw_nothing
            env.seed(episode)
            env.reset()
            env.set_init_state(suite.get_task_init_states(task_id)[episode])
            is_success, steps = play(env, policy, suite.get_task(task_id).language)
            rows.append({"task_id": task_id, "episode": episode, "is_success": is_success})
            rows[-1]["steps"] = steps
            print(rows[-1], flush=True)
        env.close()
    Path(sys.argv[2]).write_text(json.dumps(rows))
