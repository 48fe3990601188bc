"""A task's floor, walls and lights, for the training background or an unseen one."""

from xml.etree.ElementTree import Element

from manipgym.assets.models.prop import Paint
from manipgym.envs.ebench.geoms import CONTACT, NO_CONTACT, Geoms, add_element
from manipgym.registry.ebench import decor
from manipgym.registry.ebench.task import Room

_HALF_SIDE_M, _HEIGHT_M = 2.6, 2.6
_PICTURED = Paint((1, 1, 1), repeats_per_m=0.6, shine=0)
# By background: the main light's colour and direction. Each leans along one axis, mostly, since
# OpenGL speckles the floor under a light that leans along both.
_LIGHTS = (
    ((0.36, 0.36, 0.35), (0.06, -0.3, -1)),
    ((0.55, 0.4, 0.24), (0.6, 0.1, -1)),
    ((0.22, 0.3, 0.45), (-0.08, -0.55, -1)),
    ((0.6, 0.6, 0.57), (0.03, 0.15, -1)),
    ((0.12, 0.12, 0.12), (0.6, -0.1, -1)),
    ((0.5, 0.3, 0.34), (0.1, 0.6, -1)),
    ((0.3, 0.44, 0.3), (0.4, -0.06, -1)),
)


def surface_paint(room: Room, background: int) -> Paint:
    return decor.UNSEEN_SURFACES[background - 1] if background else room.surface


def add_room(geoms: Geoms, room: Room, background: int) -> list[str]:
    """Returns the materials of the floor, the walls and the work surface."""
    world = geoms.document.section("worldbody")
    floor = geoms.material(room.floor)
    if background:
        floor = geoms.material(_PICTURED, f"textures/{decor.UNSEEN_FLOORS[background - 1]}.png")
    size = (_HALF_SIDE_M, _HALF_SIDE_M, 0.25)
    add_element(world, "geom", **CONTACT, type="plane", size=size, material=floor, group=1)

    wall = geoms.material(_PICTURED, f"textures/{decor.WALLS[background]}.png")
    for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        distance_m = room.wall_x_m if x > 0 else _HALF_SIDE_M
        add_element(
            world,
            "geom",
            **NO_CONTACT,  # as in EBench, walls stop nothing
            group=1,
            type="plane",
            size=(_HALF_SIDE_M, _HEIGHT_M / 2, 0.25),
            pos=(x * distance_m, y * distance_m, _HEIGHT_M / 2),
            xyaxes=(y, -x, 0, 0, 0, 1),
            material=wall,
        )

    _add_lights(world, background)
    return [floor, wall, geoms.material(surface_paint(room, background))]


def _add_lights(world: Element, background: int) -> None:
    colour, (x, y, z) = _LIGHTS[background]
    # Nothing behind a light casts a shadow, so from this low the walls cast next to none.
    position = (0.6 - 1.1 * x, -1.1 * y, 0.6 - 1.1 * z)
    sun = {"pos": position, "dir": (x, y, z), "diffuse": colour, "specular": "0.15 0.15 0.15"}
    add_element(world, "light", **sun, directional="true", castshadow="true")
    fill = {"dir": "0.7 0.5 -0.5", "diffuse": "0.15 0.15 0.15", "specular": "0 0 0"}
    add_element(world, "light", **fill, directional="true", castshadow="false")
