"""Stretches of what really happened, filmed from saved states."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from manipgym.envs.snapshot import Snapshot
from manipgym.world_models.context import Context, Moment, context_seed

_MOVING_FROM_LEVELS = 10


@dataclass(frozen=True, eq=False)
class Window:
    """A context, and its true future. `actions[i]` are the steps that lead to `frames[i]`."""

    context: Context
    actions: np.ndarray
    frames: np.ndarray
    moving: np.ndarray
    """The pixels that differ from the frame before, sensor noise aside."""
    segmentation: np.ndarray | None = None
    labels: tuple[str, ...] = ()
    infos: tuple[dict[str, Any], ...] = ()
    """The env's, at each future frame."""


def moving_pixels(frames: np.ndarray) -> np.ndarray:
    """For each frame but the first, by worldproof's threshold."""
    return np.abs(np.diff(frames.astype(np.int16), axis=0)).max(axis=-1) > _MOVING_FROM_LEVELS


def film_context(
    moment: Moment, camera: str, earlier: Sequence[Snapshot], past_actions: np.ndarray
) -> Context:
    """`earlier` holds the states of all its frames but the last, which is the moment's."""
    rig, episode, frames = moment.env.rig, moment.fork(), []
    for snapshot in (*earlier, moment.snapshot):
        episode.load(snapshot)
        frames.append(rig.shoot(episode, camera).image)
    return Context(
        np.array(frames),
        past_actions.astype(np.float32),
        camera,
        str(snapshot.info["instruction"]),
        context_seed(snapshot, snapshot.step),
        episode.agent_pos(),
        rig.matrices(episode, camera),
        moment,
    )


def film_future(
    context: Context, actions: np.ndarray, states: Sequence[Snapshot] | None = None
) -> Window:
    """Of `states`, or else of what the actions lead to."""
    moment = context.moment
    assert moment is not None
    rig, episode = moment.env.rig, moment.fork()
    shots, infos = [rig.shoot(episode, context.camera)], []
    for _ in moment.frames_along(episode, actions) if states is None else map(episode.load, states):
        shots.append(rig.shoot(episode, context.camera))
        infos.append(episode.info() | {"progress": episode.progress()})
    images, clean_images, segmentation = map(np.array, zip(*shots, strict=True))
    return Window(
        context,
        actions.astype(np.float32),
        images[1:],
        moving_pixels(clean_images),
        segmentation[1:],
        episode.scene.labels,
        tuple(infos),
    )


def past_of(
    states: Sequence[Snapshot],
    actions: Sequence[np.ndarray],
    at: int,
    frames: int,
    stride: int,
    size: int,
) -> tuple[list[Snapshot], np.ndarray]:
    """For `film_context`, of a run in which `actions[i]` was taken in `states[i]`."""
    first = at - (frames - 1) * stride
    taken = [actions[step] if step >= 0 else np.zeros(size) for step in range(first, at)]
    earlier = [states[max(step, 0)] for step in range(first, at, stride)]
    return earlier, np.reshape(taken, (frames - 1, stride, size))
