"""Which kinds of prop come in further shapes, and the textures of those."""

import dataclasses
import functools

from manipgym.assets.models.prop import Prop
from manipgym.assets.models.shapes import containers, solids

SHAPE_COUNT = 4
"""Shape 0 is the prop itself."""

_PRINTED, _GROWN = ("stripes", "dots", "checks"), ("speckles", "stripes", "marble")
# What builds the further shapes, and the pattern of each.
KINDS = {
    "apple": (solids.apples, _GROWN),
    "basket": (containers.baskets, ("stripes", "checks", "planks")),
    "bean": (solids.beans, _GROWN),
    "bookmark": (solids.slabs_across, _PRINTED),
    "bottle": (solids.bottles, _PRINTED),
    "bowl": (containers.bowls, _PRINTED),
    "cookie": (solids.cookies, ("dots", "checks", "speckles")),
    "cup": (containers.cups, _PRINTED),
    "pen": (solids.pens, _PRINTED),
    "pen holder": (containers.pen_holders, _PRINTED),
    "perfume": (solids.perfumes, _PRINTED),
    "plate": (containers.plates, _PRINTED),
    "remote": (solids.remotes, ("speckles", "stripes", "checks")),
    "shaker": (solids.bottles, _PRINTED),
    "soap": (solids.slabs, _GROWN),
    "spoon": (solids.spoons, ("stripes", "wood", "dots")),
    "spray bottle": (solids.spray_bottles, _PRINTED),
    "tart": (solids.tarts, _GROWN),
    "upturned cup": (containers.upturned_cups, _PRINTED),
}


@functools.cache
def shapes_of(prop: Prop) -> tuple[Prop, ...]:
    """By number. A prop of no kind has the same shape under every number."""
    if not prop.kind:
        return (prop,) * SHAPE_COUNT
    name, size, paint = prop.kind
    build, patterns = KINDS[name]
    repeats_per_m = round(0.7 / max(size), 1)  # so that a pattern looks alike on large and small
    first, second, third = (
        paint._replace(pattern=p, repeats_per_m=repeats_per_m) for p in patterns
    )
    others = build(size, (first, second, third))
    return prop, *(dataclasses.replace(prop, parts=o.parts, grips=o.grips) for o in others)
