"""Redraw the sheet of seen beside unseen objects: `python scripts/draw_shapes.py docs`."""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

import manipgym
from manipgym.registry.ebench.task import EBenchTask, Item
from manipgym.reports.sheets import captioned

ENV_ID = "EBench-Generalist-v1"
SIDE, KINDS_IN_A_ROW = 136, 3
HIDDEN_GROUP = 3
# Episodes 0 and 1 of a split have its two shapes.
EPISODES = [(split, number) for split in ("val_train", "val_unseen") for number in (0, 1)]


def close_up(task: EBenchTask, item: Item, split: str, number: int) -> np.ndarray:
    corners = item.prop.vertices()
    middle, size_m = (0, 0, corners[:, 2].max() / 2), np.ptp(corners, axis=0).max()
    position = middle + max(2.7 * size_m, 0.07) * np.array([-0.72, 0.25, 0.65])
    fovy_deg = np.degrees(1.5 * size_m / np.linalg.norm(position - middle))
    camera = {"name": "close", "body": item.name, "position": position, "look_at": middle}
    cameras = [camera | {"fovy_deg": fovy_deg}]
    env = gym.make(ENV_ID, split=split, cameras=cameras, image_size=SIDE, renderer="cpu")
    env.reset(options={"task_id": task.task_id, "episode": number})
    model = env.unwrapped.model
    shown = [model.body(name).id for name in ("scenery0", item.name)]
    model.geom_group[~np.isin(model.geom_bodyid, shown)] = HIDDEN_GROUP
    return env.unwrapped.observe()["image_close"]


def main(docs: Path) -> None:
    examples = {
        item.prop.kind.name: (task, item)
        for task in manipgym.tasks(ENV_ID)
        for item in reversed(task.items)
        if item.prop.kind and item.role == "object"
    }
    strips = [
        np.hstack(
            [
                captioned(close_up(*example, split, number), word)
                for (split, number), word in zip(
                    EPISODES, (f"{kind}, seen", "seen", "unseen", "unseen"), strict=True
                )
            ]
        )
        for kind, example in sorted(examples.items())
    ]
    strips += [np.full_like(strips[0], 255)] * (-len(strips) % KINDS_IN_A_ROW)
    framed = [np.pad(strip, ((0, 6), (0, 12), (0, 0)), constant_values=255) for strip in strips]
    rows = [
        np.hstack(framed[i : i + KINDS_IN_A_ROW]) for i in range(0, len(framed), KINDS_IN_A_ROW)
    ]
    Image.fromarray(np.vstack(rows)).save(docs / "images" / "shapes.jpg", quality=80)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
