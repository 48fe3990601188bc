"""An item as the predicates see it: points on its surface, and its convex hull."""

import functools
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from manipgym.assets.models.prop import Parts
from manipgym.envs.ebench.scenes import link_name
from manipgym.registry.ebench.task import Item

_POINTS = 1000


class _Rigid(NamedTuple):
    """In the frame of one body."""

    corners: np.ndarray
    points: np.ndarray
    planes: np.ndarray


class Shape:
    """Results are in the world frame, for the poses that `data` holds at the time of asking."""

    def __init__(
        self, item: Item, scale: float, model: mujoco.MjModel, data: mujoco.MjData
    ) -> None:
        self.prop = item.prop
        self.grips, self.links = item.prop.grips, {link.name: link for link in item.prop.links}
        groups = {item.name: item.prop.parts}
        groups |= {link_name(item.name, link.name): link.parts for link in item.prop.links}
        self._groups, self.scale = tuple(groups.values()), scale
        self._middle, self.radius = _bounding_sphere(self._groups, scale)
        self._poses = [(data.body(n).xpos, data.body(n).xmat.reshape(3, 3)) for n in groups]
        self.position, self.rotation = self._poses[0]
        is_own = model.body_rootid[model.geom_bodyid] == model.body(item.name).id
        self.geoms = np.flatnonzero(is_own & (model.geom_contype != 0))

    def corners(self) -> np.ndarray:
        return self._in_world([_rigid(parts).corners for parts in self._groups])

    def points(self) -> np.ndarray:
        count = _POINTS // len(self._groups)
        return self._in_world([_rigid(parts).points[:count] for parts in self._groups])

    def origin(self) -> np.ndarray:
        """The middle of its main body."""
        return self.position + self.rotation @ self._middle

    def share_inside(self, points: np.ndarray) -> float:
        """Of `points`, within its hull."""
        if len(self._groups) > 1:
            return float(within(ConvexHull(self.corners()).equations, points).mean())
        local = (points - self.position) @ self.rotation / self.scale
        return float(within(_rigid(self._groups[0]).planes, local).mean())

    def _in_world(self, by_body: list[np.ndarray]) -> np.ndarray:
        pairs = zip(by_body, self._poses, strict=True)
        return np.vstack([local @ (self.scale * turn.T) + at for local, (at, turn) in pairs])


def within(planes: np.ndarray, points: np.ndarray, margin: float = 0) -> np.ndarray:
    """For each point, whether it lies behind all the planes."""
    return (planes[:, :-1] @ points.T <= margin - planes[:, -1:]).all(axis=0)


@functools.lru_cache(maxsize=1024)
def _bounding_sphere(groups: tuple[Parts, ...], scale: float) -> tuple[np.ndarray, float]:
    """The middle of the main body, and a radius that holds the item however its links turn."""
    corners = [_rigid(parts).corners for parts in groups]
    middle = scale * (corners[0].min(axis=0) + corners[0].max(axis=0)) / 2
    reach = np.linalg.norm(scale * np.vstack(corners) - middle, axis=1).max()
    return middle, float(reach if len(groups) == 1 else 3 * reach)


@functools.cache
def _rigid(parts: Parts) -> _Rigid:
    hulls = [ConvexHull(part.vertices()) for part in parts if part.solid]
    triangles = np.vstack([hull.points[hull.simplices] for hull in hulls])
    sides = triangles[:, 1:] - triangles[:, :1]
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    generator = np.random.RandomState(0)
    chosen = triangles[generator.choice(len(areas), _POINTS, p=areas / areas.sum())]
    points = (generator.dirichlet((1, 1, 1), _POINTS)[..., None] * chosen).sum(axis=1)
    whole = ConvexHull(np.vstack([hull.points for hull in hulls]))
    return _Rigid(whole.points[whole.vertices], points, np.unique(whole.equations.round(6), axis=0))
