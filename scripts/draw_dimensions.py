"""Redraw the README's picture: `python scripts/draw_dimensions.py docs/images/dimensions.jpg`."""

import sys

import gymnasium as gym
import numpy as np
from PIL import Image

import manipgym
from manipgym.reports.sheets import captioned

# A suite, and which of the dimension's variants.
SHOWN = {
    "camera": ("Spatial", 44),
    "robot": ("Object", 30),
    "language": ("Long", 150),
    "light": ("Goal", 3),
    "background": ("Long", 60),
    "noise": ("Long", 130),
    "layout": ("Spatial", 8),
}


def panel(env_id: str, index: int) -> np.ndarray:
    task = manipgym.tasks(env_id)[index]
    env = gym.make(env_id, render_mode="rgb_array", renderer="cpu", pack="stand-in")
    _, info = env.reset(seed=0, options={"task_id": task.task_id, "init_state": 0})
    caption = "base task" if task.category == "none" else task.category
    return captioned(env.render(), caption + ("" if info["exact_assets"] else " (stand-in)"))


if __name__ == "__main__":
    panels = [panel("Libero-Long-v0", 5)]
    panels += [panel(f"LiberoPlus-{s}-{name.title()}-v0", i) for name, (s, i) in SHOWN.items()]
    sheet = np.vstack([np.hstack(panels[:4]), np.hstack(panels[4:])])
    Image.fromarray(sheet).save(sys.argv[1], quality=88)
