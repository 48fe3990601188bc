"""Redraw the gallery of EBench tasks, and its page: `python scripts/draw_gallery.py docs`."""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

import manipgym
from manipgym.envs.ebench.robot import GRIP_X_M, SIDES, finger_bodies, hand_body
from manipgym.envs.jit.rotations import quaternion_of
from manipgym.registry.ebench.goals import Condition
from manipgym.reports.sheets import captioned

ENV_ID = "EBench-Generalist-v1"
HEADING = """# Gallery of the EBench proxy

Version 1. Each task's row shows episode 0 of `val_train`: the overlook camera at the start and once
the expert has finished, and a closer look at the result. `python scripts/draw_gallery.py docs`
redraws this page.

## Two hands

The nine tasks in which the [experts](ebench.md#experts) hand something over, or hold it with one
arm while the other works.

![Two hands at work](images/ebench/two_hands.jpg)

## Seen and unseen objects

Training shows the first two shapes of each kind, and the unseen splits the other two.

![Seen beside unseen objects](images/shapes.jpg)
"""
LEAST_STEPS_TOGETHER, LONGEST_STEPS_TOGETHER = 5, 130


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
    distance_m = 0.16 + 1.2 * np.ptp(shape.corners(), axis=0).max()
    tips_m = np.linalg.norm(fingertips(env) - shape.origin() - distance_m / 2 * backwards, axis=1)
    if tips_m.min() < 0.22:  # a hand is in the way
        backwards = np.array([0.5, 0.55, 0.67])
    return view_of(env, shape.origin(), backwards, distance_m)


def fingertips(env: gym.Env) -> np.ndarray:
    hands = (env.unwrapped.episode.sim.observed_data.body(hand_body(side)) for side in SIDES)
    return np.array([hand.xpos + GRIP_X_M * hand.xmat[::3] for hand in hands])


def both_hands(env: gym.Env) -> np.ndarray:
    """From ahead of the robot or, if the hands are far apart, from its right."""
    tips = fingertips(env)
    apart_m = np.linalg.norm(tips[0] - tips[1])
    backwards = np.array([0.8, 0, 0.6] if apart_m < 0.3 else [0.2, -0.8, 0.57])
    return view_of(env, tips.mean(axis=0), backwards, 0.3 + 0.7 * apart_m)


def are_both_hands_busy(env: gym.Env) -> bool:
    model, data = env.unwrapped.model, env.unwrapped.data
    touching = model.geom_bodyid[data.contact.geom]
    fingers = ([model.body(name).id for name in finger_bodies(side)] for side in SIDES)
    return all(np.isin(each, touching).any() for each in fingers)


def view_of(
    env: gym.Env, point: np.ndarray, backwards: np.ndarray, distance_m: float
) -> np.ndarray:
    episode = env.unwrapped.episode
    right = np.cross((0, 0, 1), backwards)
    right /= np.linalg.norm(right)
    camera, robot = episode.sim.model.camera("overlook"), episode.sim.observed_data.body("lift2")
    camera.pos = point + distance_m * backwards - robot.xpos
    camera.quat = quaternion_of(np.column_stack([right, np.cross(backwards, right), backwards]))
    return env.render()


def sheet(task_id: int) -> tuple[np.ndarray, np.ndarray | None]:
    """Also a picture of the first time that both hands work together, if they do."""
    keywords = {"obs_type": "state", "render_mode": "rgb_array", "image_size": (270, 480)}
    env = gym.make(
        ENV_ID, split="val_train", renderer="cpu", terminate_on_success=False, **keywords
    )
    _, info = env.reset(options={"task_id": task_id, "episode": 0})
    start, expert = env.render(), manipgym.expert(env)
    together = []
    while not (expert.is_done and info["is_success"]):
        *_, truncated, info = env.step(expert())
        if truncated:
            sys.exit(f"The expert no longer solves episode 0 of {info['task']}.")
        if are_both_hands_busy(env):
            together.append(env.unwrapped.snapshot())
    panels = {"start": start, "solved": env.render(), "closer": close_up(env)}
    row = np.hstack([captioned(picture, caption) for caption, picture in panels.items()])
    if len(together) < LEAST_STEPS_TOGETHER:
        return row, None
    first_time = [
        each for each in together if each.step < together[0].step + LONGEST_STEPS_TOGETHER
    ]
    env.reset(options={"snapshot": first_time[len(first_time) * 4 // 5]})
    return row, captioned(both_hands(env), info["task"])


def main(docs: Path) -> None:
    (docs / "images" / "ebench").mkdir(exist_ok=True)
    sections, two_handed = [HEADING], []
    for task in manipgym.tasks(ENV_ID):
        path = f"images/ebench/{task.name}.jpg"
        row, together = sheet(task.task_id)
        Image.fromarray(row).save(docs / path, quality=80)
        two_handed += [] if together is None else [together]
        sections.append(
            f"## {task.task_id}. `{task.name}`\n\n{task.instruction}\n\n![{task.name}]({path})\n"
        )
    if len(two_handed) != 9:
        sys.exit(f"The page says that nine tasks are done with two hands, not {len(two_handed)}.")
    grid = np.vstack([np.hstack(two_handed[first : first + 3]) for first in (0, 3, 6)])
    Image.fromarray(grid).save(docs / "images/ebench/two_hands.jpg", quality=80)
    (docs / "gallery.md").write_text("\n".join(sections), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
