"""Redraw the gallery of EBench tasks, and its page: `python scripts/draw_gallery.py docs`."""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

import manipgym
from manipgym.envs.jit.rotations import quaternion_of
from manipgym.registry.ebench.goals import Condition
from manipgym.reports.sheets import captioned

ENV_ID = "EBench-Generalist-v0"
HEADING = """# Gallery of the EBench proxy

Episode 0 of `val_train`: the overlook camera at the start and once the expert has finished, and a
closer look at the result. `python scripts/draw_gallery.py docs` redraws this page.
"""


def close_up(env: gym.Env) -> np.ndarray:
    """Of the largest thing that the last stage names."""
    episode = env.unwrapped.episode
    conditions = [goal.conditions[-1] for goal in episode.task.stages[-1][0]]
    names = {
        name
        for c in conditions
        if isinstance(c, Condition)
        for name in (c.subject, c.target)
        if name
    }
    shape = max(
        map(episode.shapes.get, sorted(names)), key=lambda s: np.ptp(s.corners(), axis=0).max()
    )
    backwards = (
        np.array([-0.5, 0.55, 0.67]) if episode.task.is_mobile else np.array([-0.3, -0.7, 0.65])
    )
    right = np.cross((0, 0, 1), backwards)
    right /= np.linalg.norm(right)
    camera, robot = episode.sim.model.camera("overlook"), episode.sim.observed_data.body("lift2")
    distance_m = 0.16 + 1.2 * np.ptp(shape.corners(), axis=0).max()
    camera.pos = shape.origin() + distance_m * backwards - robot.xpos
    camera.quat = quaternion_of(np.column_stack([right, np.cross(backwards, right), backwards]))
    return env.render()


def sheet(task_id: int) -> np.ndarray:
    keywords = {"obs_type": "state", "render_mode": "rgb_array", "image_size": (270, 480)}
    env = gym.make(
        ENV_ID, split="val_train", renderer="cpu", terminate_on_success=False, **keywords
    )
    _, info = env.reset(options={"task_id": task_id, "episode": 0})
    start, expert = env.render(), manipgym.expert(env)
    while not (expert.is_done and info["is_success"]):
        *_, truncated, info = env.step(expert())
        if truncated:
            sys.exit(f"The expert no longer solves episode 0 of {info['task']}.")
    panels = {"start": start, "solved": env.render(), "closer": close_up(env)}
    return np.hstack([captioned(picture, caption) for caption, picture in panels.items()])


def main(docs: Path) -> None:
    (docs / "images" / "ebench").mkdir(exist_ok=True)
    sections = [HEADING]
    for task in manipgym.tasks(ENV_ID):
        path = f"images/ebench/{task.name}.jpg"
        Image.fromarray(sheet(task.task_id)).save(docs / path, quality=80)
        sections.append(
            f"## {task.task_id}. `{task.name}`\n\n{task.instruction}\n\n![{task.name}]({path})\n"
        )
    (docs / "gallery.md").write_text("\n".join(sections), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
