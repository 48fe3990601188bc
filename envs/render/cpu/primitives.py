"""MuJoCo's built-in shapes, divided as it divides them, since light is worked out at vertices."""

import numpy as np
from mujoco import mjtGeom

from manipgym._util.locked_cache import locked_cache
from manipgym.assets.cache import Arrays
from manipgym.envs.render.cpu.meshes import clustered

_QUADS, _SLICES, _STACKS = 4, 28, 16
_MAX_PLANE_CELLS = 198
_ENDLESS_PLANE_M = 100.0

Patch = tuple[np.ndarray, np.ndarray]
"""A grid of (rows, columns, 3) positions, and their normals."""


@locked_cache(most_kept=96)  # the fullest scene has 66; a cylinder takes 0.2 MB
def primitive(kind: int, size: tuple[float, float, float]) -> Arrays:
    """`size` has an entry for each axis. Texture coordinates are those of the unit shape."""
    half_size = np.array(size)
    if kind == mjtGeom.mjGEOM_PLANE:
        positions, normals = _triangles([_plane(half_size)])
        return clustered(positions, normals, positions)
    if kind == mjtGeom.mjGEOM_CAPSULE:
        ends = [_hemisphere(side, side * size[2] / size[0]) for side in (1, -1)]
        unit, normals = _triangles([_tube(size[2] / size[0]), *ends])
        return clustered(unit * size[0], normals, unit * size[0] / half_size)
    if kind == mjtGeom.mjGEOM_BOX:
        patches = [_box_face(axis, side) for axis in range(3) for side in (1, -1)]
    elif kind == mjtGeom.mjGEOM_CYLINDER:
        patches = [_tube(1), _disc(1), _disc(-1)]
    elif kind in (mjtGeom.mjGEOM_SPHERE, mjtGeom.mjGEOM_ELLIPSOID):
        patches = [_hemisphere(1, 0), _hemisphere(-1, 0)]
    else:
        raise ValueError(f"renderer='cpu' cannot draw a {mjtGeom(kind).name}. Use renderer='gl'.")
    unit, normals = _triangles(patches)
    return clustered(unit * half_size, normals / half_size, unit)


def _triangles(patches: list[Patch]) -> tuple[np.ndarray, np.ndarray]:
    """Each quad runs along a row first, anticlockwise from outside, and is cut in two."""
    halves = []
    for positions, normals in patches:
        grid = np.concatenate(np.broadcast_arrays(positions, normals), axis=2)
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
        halves += [np.stack(half, axis=2).reshape(-1, 3, 6) for half in ((a, b, d), (b, c, d))]
    corners = np.concatenate(halves)
    return corners[..., :3], corners[..., 3:]


def _grid(*coordinates: np.ndarray | float) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*coordinates), axis=-1)


def _plane(size: np.ndarray) -> Patch:
    x, y = (_plane_lines(half or _ENDLESS_PLANE_M, size[2]) for half in size[:2])
    return _grid(x, y[:, None], 0.0), np.array([0.0, 0.0, 1.0])


def _plane_lines(half_length: float, spacing: float) -> np.ndarray:
    """An even number of cells, twice `spacing` wide, and what is left over at both ends."""
    spacing = max(spacing, half_length / _MAX_PLANE_CELLS)
    cells = int(half_length / spacing) // 2 * 2
    inner = (2 * np.arange(cells + 1) - cells) * spacing
    return np.concatenate([[-half_length], inner, [half_length]])


def _box_face(axis: int, side: int) -> Patch:
    steps, normal = np.linspace(-1, 1, _QUADS + 1), side * np.eye(3)[axis]
    first, second = np.delete(np.eye(3), axis, axis=0)
    grid = normal + steps[None, :, None] * first + steps[:, None, None] * second
    return grid if np.cross(first, second) @ normal > 0 else grid[::-1], normal


def _ring(side: int = 1) -> tuple[np.ndarray, np.ndarray]:
    angles = side * 2 * np.pi * (np.arange(_SLICES + 1) % _SLICES) / _SLICES
    return np.cos(angles), np.sin(angles)


def _tube(half_height: float) -> Patch:
    x, y = _ring()
    return _grid(x, y, half_height * np.linspace(-1, 1, _STACKS + 1)[:, None]), _grid(x, y, 0.0)


def _disc(side: int) -> Patch:
    (x, y), radii = _ring(side), np.linspace(1, 0, _STACKS // 2 + 1)[:, None]
    return _grid(x * radii, y * radii, float(side)), np.array([0.0, 0.0, side])


def _hemisphere(side: int, centre_z: float) -> Patch:
    (x, y), elevations = _ring(side), np.linspace(0, np.pi / 2, _STACKS // 2 + 1)[:, None]
    radii = np.cos(elevations).round(12)
    normals = _grid(x * radii, y * radii, side * np.sin(elevations))
    return normals + np.array([0, 0, centre_z]), normals
