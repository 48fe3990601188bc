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
    agent_pos: np.ndarray | None = None
    """At each future frame."""


def moving_pixels(frames: np.ndarray) -> np.ndarray:
    """For each frame but the first, by worldproof's threshold."""
    return np.abs(np.diff(frames.astype(np.int16), axis=0)).max(axis=-1) > _MOVING_FROM_LEVELS


def film_context(
    camera: str,
    count: int,
    stride: int,
    states: Sequence[Snapshot],
    actions: Sequence[np.ndarray],
    moment: Moment,
    joint_cameras: Sequence[str] | bool = (),
) -> Context:
    """The last `count` frames of a run up to `moment`, with `actions[i]` from `states[i]`."""
    rig, size, episode = moment.env.rig, moment.env.action_spec.size, moment.fork()
    joint = rig.observed if joint_cameras is True else list(joint_cameras or ())
    states, films = (
        [*states, moment.snapshot],
        {name: list[np.ndarray]() for name in (camera, *joint)},
    )
    first = len(actions) - (count - 1) * stride
    for step in range(first, len(states), stride):
        episode.load(snapshot := states[max(step, 0)])
        for name, frames in films.items():
            frames.append(moment.shoot(episode, rig.named(name)).image)
    episode = moment.env.as_observed(episode)
    taken = [actions[step] if step >= 0 else np.zeros(size) for step in range(first, len(actions))]
    return Context(
        np.array(films[camera]),
        np.array(taken, np.float32).reshape(count - 1, stride, size),
        camera,
        str(snapshot.info["instruction"]),
        context_seed(snapshot, snapshot.step),
        episode.agent_pos(),
        rig.matrices(episode, camera),
        moment,
        images={name: np.array(films[name]) for name in joint},
    )


def film_future(
    context: Context, actions: np.ndarray, states: Sequence[Snapshot] | None = None
) -> Window:
    """Of `states`, or else of what the actions lead to."""
    moment = context.moment
    assert moment is not None
    episode = moment.fork()
    shots, infos, readings = [moment.shoot(episode, context.camera)], [], []
    for _ in moment.frames_along(episode, actions) if states is None else map(episode.load, states):
        shots.append(moment.shoot(episode, context.camera))
        readings.append(moment.env.as_observed(episode).agent_pos())
        infos.append(episode.reported_info() | {"progress": episode.progress()})
    images, clean_images, segmentation = map(np.array, zip(*shots, strict=True))
    return Window(
        context,
        actions.astype(np.float32),
        images[1:],
        moving_pixels(clean_images),
        segmentation[1:],
        episode.scene.labels,
        tuple(infos),
        np.array(readings),
    )
