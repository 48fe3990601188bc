"""The one face that reflects: where an eye sees it, and the eye's image behind it."""

from typing import NamedTuple

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, pointer
from manipgym.envs.jit.vectors import Vector, add, column, dot, scale, store, subtract
from manipgym.envs.render.cpu.records import (
    ID_MASK,
    SAMPLE_OFFSETS_X,
    SAMPLES,
    TRIANGLE_BITS,
    Record,
    Rectangle,
    item_pose_in,
)

_BLOCKED = 0x7F800000 << 32  # nearer than anything, and showing no item


class Mirror(NamedTuple):
    item: int
    half_size: np.ndarray
    reflectance: float
    reflected: np.ndarray
    """The items that show in it."""


NO_MIRROR = Mirror(0, np.zeros(3), 0.0, np.zeros(0, np.int64))


@inner_kernel
def open_mirror(
    mirror: Mirror, item: Record, eye: Record, area: Rectangle, layer: int
) -> Rectangle:
    """Let `layer` take triangles only where the face shows in `area`, and return where that is."""
    pose, half_size = item_pose_in(eye, item), mirror.half_size
    across, along = column(pose, 0), column(pose, 1)
    centre, normal, offset = _plane(mirror, pose)
    if offset <= 0:  # the eye is behind the face
        return 0, 0, 0, 0
    # A ray d meets the face at d * offset / (-normal . d), and hits it if |u . d| and |v . d|
    # are at most w . d.
    u = scale(add(scale(across, offset), scale(normal, dot(across, centre))), 1 / half_size[0])
    v = scale(add(scale(along, offset), scale(normal, dot(along, centre))), 1 / half_size[1])
    w = scale(normal, -1.0)
    middle, focal = (0.5 * eye.width, 0.5 * eye.height), (eye.focal[0], eye.focal[1])
    left, bottom, right, top = eye.width, eye.height, 0, 0
    for row in range(SAMPLES * area[1], SAMPLES * area[3]):
        shift, up = SAMPLE_OFFSETS_X[row & 3], ((row + 0.5) / SAMPLES - middle[1]) / focal[1]
        samples = pointer(eye.samples + 8 * row * eye.stride, np.int64)
        opened, first, end = pointer(layer + 8 * row * eye.stride, np.int64), area[2], area[0]
        for x in range(area[0], area[2]):
            ray = (x + shift - middle[0]) / focal[0], up, 1.0
            shows = (samples[x] & ID_MASK) >> TRIANGLE_BITS == mirror.item + 1
            shows &= max(abs(dot(u, ray)), abs(dot(v, ray))) <= dot(w, ray)
            opened[x] = 0 if shows else _BLOCKED
            first, end = min(first, x if shows else area[2]), max(end, x + 1 if shows else area[0])
        if first < end:
            left, right = min(left, first), max(right, end)
            bottom, top = min(bottom, row // SAMPLES), row // SAMPLES + 1
    return left, bottom, right, top


@inline_kernel
def _plane(mirror: Mirror, pose: Record) -> tuple[Vector, Vector, float]:
    """The face's centre and normal in eye space. Its points p have normal . p + offset = 0."""
    normal = column(pose, 2)
    centre = add(column(pose, 3), scale(normal, mirror.half_size[2]))
    return centre, normal, -dot(normal, centre)


@inner_kernel
def reflect_eye(mirror: Mirror, item: Record, eye: Record) -> None:
    _, normal, offset = _plane(mirror, item_pose_in(eye, item))
    for index in range(4):
        axis = column(eye.from_world, index)
        height = dot(normal, axis) + (offset if index == 3 else 0.0)
        store(eye.from_world[:, index], subtract(axis, scale(normal, 2 * height)))
    store(eye.mirror[:3], scale(normal, -1.0))
    eye.mirror[3], eye.is_mirrored = -offset, True
