"""Record upstream working a drawer, the knob and the microwave, and in absolute control.

`python record_episodes.py OUT.npz`
"""

import sys

import motions
import numpy as np
import upstream
from robosuite.utils.transform_utils import quat2axisangle

SEED = ROW = 3
IMAGE_SIZE = 128
EPISODES = {
    "drawer": (
        "libero_90",
        "KITCHEN_SCENE1_open_the_top_drawer_of_the_cabinet",
        motions.open_drawer,
    ),
    "knob": ("libero_goal", "turn_on_the_stove", motions.turn_knob),
    "microwave": ("libero_90", "KITCHEN_SCENE6_close_the_microwave", motions.close_microwave),
    "absolute": (
        "libero_object",
        "pick_up_the_alphabet_soup_and_place_it_in_the_basket",
        motions.soup_to_basket_absolute,
    ),
}


def record(label: str) -> dict[str, np.ndarray]:
    suite, name, motion = EPISODES[label]
    env = upstream.make(suite, name, IMAGE_SIZE)
    upstream.begin(env, suite, name, SEED, ROW)
    env.robots[0].controller.use_delta = label != "absolute"
    steps = []
    for action in motion(env.sim.data._data):
        seen, _, success, _ = env.step(action)
        hand = quat2axisangle(seen["robot0_eef_quat"])
        agent_pos = np.concatenate([seen["robot0_eef_pos"], hand, seen["robot0_gripper_qpos"]])
        frames = [seen["agentview_image"], seen["robot0_eye_in_hand_image"]]
        steps.append((action, env.sim.data.qpos.copy(), agent_pos, success, frames))
    actions, qpos, agent_pos, success, frames = map(np.array, zip(*steps, strict=True))
    # The first frame of success and the next: between them the burner lights.
    frame_steps = np.flatnonzero(success)[0] + np.arange(2)
    return {
        "task": np.array([suite, name]),
        "episode": np.array([SEED, ROW]),
        "actions": actions,
        "qpos": qpos.astype(np.float32),
        "agent_pos": agent_pos.astype(np.float32),
        "success": success,
        "frame_steps": frame_steps,
        "raw_frames": frames[frame_steps],
    }


if __name__ == "__main__":
    arrays = {f"{label}/{key}": value for label in EPISODES for key, value in record(label).items()}
    np.savez_compressed(sys.argv[1], **arrays)
