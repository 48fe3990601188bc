"""Drawing where a task's items start."""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from manipgym.assets.models.kit import turn
from manipgym.assets.models.prop import Prop
from manipgym.envs.ebench.instances import items_of, scale_of
from manipgym.registry.ebench.task import EBenchTask, Item

_TRIES_PER_ITEM, _MAX_RESTARTS = 60, 2000


class Place(NamedTuple):
    position: np.ndarray
    yaw_deg: float

    @property
    def quaternion(self) -> tuple[float, float, float, float]:
        half = math.radians(self.yaw_deg) / 2
        return math.cos(half), 0, 0, math.sin(half)


def draw_layout(task: EBenchTask, instance: int, seed: int) -> list[Place]:
    """A place for each item, such that none that is drawn comes too near another."""
    generator = np.random.RandomState(seed)
    for _ in range(_MAX_RESTARTS):
        if places := _attempt(task, instance, generator):
            break
    else:
        raise ValueError(f"The items of {task.name} do not fit their regions.")
    if task.rotating_places and generator.uniform() < 0.5:
        indices = [i for i, item in enumerate(task.items) if item.name in task.rotating_places]
        moved = [places[i] for i in indices[1:] + indices[:1]]
        for index, place in zip(indices, moved, strict=True):
            places[index] = place
    return places


def _attempt(task: EBenchTask, instance: int, generator: np.random.RandomState) -> list[Place]:
    places: list[Place] = []
    taken: list[tuple[Item, np.ndarray]] = []
    for item in items_of(task, instance):
        if item.z_m is not None:
            places.append(_off_the_surface(task, item, instance, places))
            continue
        for _ in range(_TRIES_PER_ITEM):
            x, y = item.xy_m + generator.uniform(-1, 1, 2) * item.spread_m
            place = Place(np.array([x, y, task.surface_m]), generator.uniform(*item.yaw_deg))
            rotation = turn(z=place.yaw_deg)[:2, :2]
            outline = scale_of(item, instance) * _outline(item.prop) @ rotation.T + (x, y)
            if not any(_crowds(item, outline, *other) for other in taken):
                break
        else:
            return []
        places.append(place)
        taken.append((item, outline))
    return places


def _off_the_surface(task: EBenchTask, item: Item, instance: int, earlier: list[Place]) -> Place:
    offset = np.array([*item.xy_m, item.z_m])
    if not item.on:
        return Place(offset, item.yaw_deg[0])
    index = [other.name for other in task.items].index(item.on)
    origin, yaw_deg = earlier[index]
    offset = turn(z=yaw_deg) @ offset * scale_of(task.items[index], instance)
    return Place(origin + offset, yaw_deg + item.yaw_deg[0])


@functools.cache
def _outline(prop: Prop) -> np.ndarray:
    """Seen from above, anticlockwise."""
    points = prop.vertices()[:, :2]
    return points[ConvexHull(points).vertices]


def _crowds(item: Item, outline: np.ndarray, other: Item, other_outline: np.ndarray) -> bool:
    if not any(item.spread_m + other.spread_m):
        return False
    gap_m = max(
        _gap_beyond_edges(outline, other_outline), _gap_beyond_edges(other_outline, outline)
    )
    return gap_m < max(item.clearance_m, other.clearance_m)


def _gap_beyond_edges(outline: np.ndarray, points: np.ndarray) -> float:
    edges = np.roll(outline, -1, axis=0) - outline
    normals = edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1, keepdims=True)
    return ((points @ normals.T).min(axis=0) - (outline * normals).sum(axis=1)).max()
