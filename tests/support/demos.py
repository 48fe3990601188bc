"""Files in the layout of LIBERO's official demonstrations, from those that its own code made."""

import h5py
import numpy as np

from support.envs import recordings

DEMOS = recordings("original_demos.npz")
"""By SUITE/TASK/NUMBER. Those of the stove are whole, and the others have two steps."""
STOVE = "libero_goal/turn_on_the_stove"
GOOD, FAILED = DEMOS[f"{STOVE}/0"], DEMOS[f"{STOVE}/1"]


def part(demo, rows):
    return demo | {key: demo[key][rows].copy() for key in ("states", "actions")}


def write_demos(path, demos, *, picture_size=0, **attributes):
    """`demos` is a list, or a dictionary by number. Their rewards all claim a success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        data = file.create_group("data")
        data.attrs.update(attributes)
        for number, demo in demos.items() if isinstance(demos, dict) else enumerate(demos):
            group, steps = data.create_group(f"demo_{number}"), len(demo["actions"])
            for camera in ("agentview_rgb", "eye_in_hand_rgb") if picture_size else ():
                group[f"obs/{camera}"] = np.ones((steps, picture_size, picture_size, 3), np.uint8)
            group["actions"], group["states"] = demo["actions"], demo["states"]
            group["rewards"] = group["dones"] = (np.arange(steps) == steps - 1).astype(np.uint8)
            if demo["model_file"] is not None:
                group.attrs["model_file"] = bytes(demo["model_file"]).decode()
    return path
