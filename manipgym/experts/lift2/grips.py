"""Finding grips from a prop's shape, for a hand that cannot use those that the prop declares."""

import functools
import itertools
import math

import numpy as np
from scipy.spatial import ConvexHull

from manipgym.assets.models.kit import X, Y, Z
from manipgym.assets.models.prop import Grip, Prop

_WIDEST_M = 0.08
_SPACING_M, _FROM_EDGE_M = 0.025, 0.012
_MAX_SLOPE_RAD = math.radians(12)


@functools.cache
def grips_all_over(prop: Prop) -> tuple[Grip, ...]:
    """Its own, and those on a grid where two fingers meet nearly parallel faces."""
    hulls = [ConvexHull(part.vertices()) for part in prop.parts if part.solid]
    corners = np.vstack([hull.points for hull in hulls])
    found = list(prop.grips)
    axes = np.unique(np.round([X, Y, Z, *(grip.axis for grip in prop.grips)], 6), axis=0)
    for axis in axes:
        first = np.cross(axis, Z if abs(axis[2]) < 0.9 else X)
        first /= np.linalg.norm(first)
        across = np.array([first, np.cross(axis, first)])
        for offsets in itertools.product(*map(_grid, across @ corners.T)):
            if grip := _grip_through(offsets @ across, axis, hulls):
                found.append(grip)
    return tuple(found)


def _grid(extent: np.ndarray) -> np.ndarray:
    """With a point in the middle, which is the only one for something round."""
    low, high = extent.min(), extent.max()
    half = max((high - low) / 2 - _FROM_EDGE_M, 0)
    each_way = min(round(half / _SPACING_M), 3)
    return (low + high) / 2 + half * np.arange(-each_way, each_way + 1) / max(each_way, 1)


def _grip_through(point: np.ndarray, axis: np.ndarray, hulls: list[ConvexHull]) -> Grip | None:
    crossings = []  # how far along the axis, and how squarely
    for hull in hulls:
        normals, offsets = hull.equations[:, :3], hull.equations[:, 3]
        rates = normals @ axis + 1e-12
        distances = -(normals @ point + offsets) / rates
        entry = np.where(rates < 0, distances, -np.inf).argmax()
        leaving = np.where(rates > 0, distances, np.inf).argmin()
        if distances[entry] < distances[leaving]:
            crossings += [(distances[face], abs(rates[face])) for face in (entry, leaving)]
    if not crossings:
        return None
    (near, near_cosine), (far, far_cosine) = min(crossings), max(crossings)
    if far - near > _WIDEST_M or min(near_cosine, far_cosine) < math.cos(_MAX_SLOPE_RAD):
        return None
    return Grip(tuple(point + axis * (near + far) / 2), tuple(axis), far - near)
