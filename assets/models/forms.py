"""The bare shapes that models are made of. Lengths are in metres."""

import functools
from typing import NamedTuple

import numpy as np

Vector = tuple[float, float, float]
Points = tuple[tuple[float, float], ...]


class Cuboid(NamedTuple):
    """Around the origin."""

    size: Vector


class Rod(NamedTuple):
    """Along z and around the origin, with a half ball beyond each end."""

    radius: float
    length: float


class Lathe(NamedTuple):
    """(radius, z) points turned about z, from the middle of the bottom outwards and up."""

    profile: Points
    sides: int
    stretch: tuple[float, float] = (1.0, 1.0)


class Prism(NamedTuple):
    """An anticlockwise outline, all of it in sight of its mean, raised from z = 0."""

    outline: Points
    height: float


class Scan(NamedTuple):
    """One of LIBERO's meshes with its texture, fitted into a box around the origin."""

    mesh_file: str
    texture_file: str
    size: Vector
    y_up: bool


Form = Cuboid | Rod | Lathe | Prism | Scan


@functools.lru_cache(maxsize=4096)
def vertices_of(form: Form) -> np.ndarray:
    """For a scan or a rod, those of its box."""
    if isinstance(form, Rod):
        form = Cuboid((2 * form.radius, 2 * form.radius, form.length + 2 * form.radius))
    if isinstance(form, Cuboid | Scan):
        return (np.array(list(np.ndindex(2, 2, 2))) - 0.5) * form.size
    return np.unique(_rings(form).reshape(-1, 3), axis=0)


def triangles_of(form: Lathe | Prism, *, split_rings: bool) -> tuple[np.ndarray, np.ndarray]:
    """Vertices, and the faces' indices into them. Split rings share no vertex between bands."""
    rings = _rings(form)
    bands = np.stack([rings[:-1], rings[1:]])
    numbered = np.insert(bands, 3, split_rings * np.arange(len(rings) - 1)[:, None], axis=3)
    vertices, indices = np.unique(numbered.reshape(-1, 4), axis=0, return_inverse=True)
    lower, upper = indices.reshape(bands.shape[:3])
    next_lower, next_upper = np.roll(lower, -1, axis=1), np.roll(upper, -1, axis=1)
    halves = ((lower, next_lower, next_upper), (lower, next_upper, upper))
    faces = np.concatenate([np.stack(half, axis=2).reshape(-1, 3) for half in halves])
    return vertices[:, :3], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _rings(form: Lathe | Prism) -> np.ndarray:
    if isinstance(form, Lathe):
        # Half a side round, so that flats face the axes.
        angles = 2 * np.pi * (np.arange(form.sides) + 0.5) / form.sides
        unit = np.column_stack([np.cos(angles), np.sin(angles)]) * form.stretch
        levels = [(radius * unit, z) for radius, z in form.profile]
    else:
        outline = np.array(form.outline)
        middle = np.broadcast_to(outline.mean(axis=0), outline.shape)
        # A step between middle and edge, since light is worked out at vertices.
        top = [(middle + share * (outline - middle), form.height) for share in (1, 0.6, 0)]
        levels = [(middle, 0.0), (outline, 0.0), *top]
    rings = [np.column_stack([xy, np.full(len(xy), z)]) for xy, z in levels]
    return np.array(rings).round(7) + 0.0  # the sum turns -0 into 0
