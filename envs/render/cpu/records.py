"""The structures that the renderer's kernels work on."""

import mmap
from typing import Any, NamedTuple

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel
from manipgym.envs.jit.simd import WIDTH
from manipgym.envs.jit.vectors import column, dot

Record = Any
"""One element of an array of the dtypes below, which kernels pass by reference."""

SAMPLES = 4
"""Per pixel. Each has a row of its own in a buffer, of samples or of their colours."""
SAMPLE_OFFSETS_X = (0.375, 0.875, 0.125, 0.625)

TRIANGLE_BITS = 21
"""A sample is 32 bits of nearness, then 11 of item number plus one, then these."""
MAX_ITEMS = (1 << (32 - TRIANGLE_BITS)) - 1
ID_MASK = (1 << 32) - 1
MAX_LIGHTS = 8
MAX_LEVELS = 16
BATCH_ROWS = 16
"""So many rows of lanes go through one short loop after another, whose turns can overlap."""
UNTEXTURED, FLAT, CUBE = range(3)

# A patch of a mesh that is culled as a whole, with a triangle in each lane.
CLUSTER = np.dtype([("corners", "f4", (3, 3, WIDTH))])
# With a cluster in each lane. Its normals lie in a cone around `axis`.
BOUNDS = np.dtype(
    [
        ("centre", "f4", (3, WIDTH)),
        ("radius", "f4", WIDTH),
        ("axis", "f4", (3, WIDTH)),
        ("cone_sine", "f4", WIDTH),
    ]
)
VERTEX_NUMBERS = 9
"""Position, normal and texture coordinates, as float32. Each triangle has three of its own."""

TEXTURE = np.dtype(
    [
        ("kind", "i8"),
        ("texels", "i8"),
        ("face_stride", "i8"),
        ("last_level", "i8"),
        ("width", "i8"),
        ("height", "i8"),
        ("level_starts", "i4", MAX_LEVELS),
    ],
    align=True,
)

# A geom or site to draw. `bounds`, `clusters` and `vertices` are addresses.
ITEM = np.dtype(
    [
        ("pose", "f8", (3, 4)),
        ("radius", "f8"),
        ("bounds_count", "i8"),
        ("bounds", "i8"),
        ("clusters", "i8"),
        ("vertices", "i8"),
        ("rgba", "f4", 4),
        ("emission", "f4"),
        ("specular", "f4"),
        ("shininess", "f4"),
        ("texture_scale", "f4", 3),
        ("texture_offset", "f4", 3),
        ("texture", TEXTURE),
    ],
    align=True,
)

# A viewpoint and the buffer that it is drawn into. Eye space has x right, y up and z ahead.
EYE = np.dtype(
    [
        ("from_world", "f8", (3, 4)),
        # Pixels per unit of x / z and y / z or, without perspective, of x and y.
        ("focal", "f8", 2),
        ("width", "i8"),
        ("height", "i8"),
        ("stride", "i8"),  # from one row of a buffer to the next
        ("near", "f8"),
        ("far", "f8"),
        ("perspective", "?"),
        ("is_light", "?"),  # then a sample is a float32 nearness, and there is one per pixel
        ("is_mirrored", "?"),
        ("mirror", "f8", 4),  # only points on this plane's positive side are drawn
        ("samples", "i8"),
    ],
    align=True,
)

LIGHT = np.dtype(
    [
        ("position", "f8", 3),
        ("direction", "f8", 3),
        ("is_spot", "?"),
        ("cutoff_cosine", "f4"),
        ("exponent", "f4"),
        ("attenuation", "f4", 3),
        ("ambient", "f4", 3),
        ("diffuse", "f4", 3),
        ("specular", "f4", 3),
        ("shadow", "i8"),  # 0, or one more than the index of its shadow map
    ],
    align=True,
)


def lined(fields: list[tuple[Any, ...]]) -> np.dtype:
    """A record of whole cache lines, so that the rows of lanes after it begin at one."""
    return np.dtype([*fields, ("padding", "u1", 64 - np.dtype(fields).itemsize % 64)])


Rectangle = tuple[int, int, int, int]
"""Pixels from (x, y) up to but not including (x, y)."""


class Pass(NamedTuple):
    """What shading needs to know."""

    items: np.ndarray
    skies: np.ndarray
    """Empty if what shows no item is to be left alone."""
    eye: Record
    lights: np.ndarray
    """In eye space."""
    shadows: np.ndarray
    brightness: float
    scratch: Record
    colours: int
    """An address."""
    behind: int
    """If not 0, how many bytes from the eye's samples lie others, which are painted already."""


def copied(records: np.ndarray) -> np.ndarray:
    """NumPy's own copy goes field by field, which is slow."""
    return np.frombuffer(bytearray(records.tobytes()), records.dtype)


def paged_zeros(count: int, kind: np.dtype) -> np.ndarray:
    """They begin at a cache line, and unlike NumPy's huge pages take memory only where written."""
    return np.frombuffer(mmap.mmap(-1, count * kind.itemsize, access=mmap.ACCESS_COPY), kind)


@inline_kernel
def from_world(eye: Record) -> Any:
    """As tuples, which a loop reads only once."""
    rows = eye.from_world
    return _row(rows[0]), _row(rows[1]), _row(rows[2])


@inline_kernel
def _row(row: np.ndarray) -> Any:
    return row[0], row[1], row[2], row[3]


@inline_kernel
def item_pose_in(eye: Record, item: Record) -> Any:
    """The 3 x 4 matrix from an item's frame to eye space, as tuples."""
    rows = eye.from_world
    return (
        _row_times(rows[0], item.pose),
        _row_times(rows[1], item.pose),
        _row_times(rows[2], item.pose),
    )


@inline_kernel
def _row_times(row: np.ndarray, pose: np.ndarray) -> Any:
    return (
        dot(row, column(pose, 0)),
        dot(row, column(pose, 1)),
        dot(row, column(pose, 2)),
        dot(row, column(pose, 3)) + row[3],
    )
