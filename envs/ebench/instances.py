"""How a prop's instances differ: in size, in colour and, from version 1, in shape."""

import colorsys
import dataclasses
import functools

from manipgym.assets.models.prop import Paint
from manipgym.assets.models.shapes.kinds import shapes_of
from manipgym.registry.ebench.task import EBenchTask, Item

# Size, shift of hue as a share of the prop's range, and brightness. Training has the first four.
_INSTANCES = (
    (1.0, 0.0, 1.0),
    (0.96, 0.25, 0.9),
    (1.03, -0.25, 1.1),
    (0.98, 0.5, 0.8),
    (0.92, -0.6, 0.7),
    (1.06, 0.8, 1.25),
    (0.94, -0.9, 1.15),
    (1.05, 1.0, 0.6),
)
SHAPES = (0, 1, 0, 1, 2, 3, 2, 3)
"""By instance."""


@functools.cache
def items_of(task: EBenchTask, instance: int) -> tuple[Item, ...]:
    """The task's, each with its prop in that instance's shape."""
    return tuple(
        dataclasses.replace(item, prop=shapes_of(item.prop)[SHAPES[instance]])
        if task.version.has_shapes and _varies(item)
        else item
        for item in task.items
    )


def scale_of(item: Item, instance: int) -> float:
    return _INSTANCES[instance][0] if _varies(item) else 1.0


def paint_of(item: Item, instance: int, paint: Paint) -> Paint:
    if not (instance and paint.varies and _varies(item)):
        return paint
    _, shift, brightness = _INSTANCES[instance]
    hue, saturation, value = colorsys.rgb_to_hsv(*paint.rgb)
    # Whites and blacks have no hue to shift, so they take on a little colour.
    saturation = max(saturation, 0.3 * abs(shift))
    value = min(max(value * brightness, 0.3 * abs(shift)), 1)
    return paint._replace(
        rgb=colorsys.hsv_to_rgb((hue + shift * item.prop.hue_range) % 1, saturation, value)
    )


def _varies(item: Item) -> bool:
    return item.role in ("object", "fixture")
