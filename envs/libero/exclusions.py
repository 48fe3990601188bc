"""Leaving out the contacts that a fixture's joints can never resolve.

They jam the part. A knob has its mass on its axis, so MuJoCo also makes them infinitely stiff, and
their cost of 1e21 drowns all others in the solver. Unless MuJoCo solves the knob's island of
contacts by itself, which it does from 3.3.6, objects anywhere in the scene are then flung.
"""

import itertools
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement

from manipgym.envs.scene.mjcf import Document
from manipgym.registry.libero.arenas import Arena


def exclude_stuck_contacts(world: Document, fixtures: Mapping[str, str], arena: Arena) -> None:
    """`fixtures` maps root bodies to kinds."""
    parts = {root: _parts(world.find("body", root)) for root in fixtures}
    for root, (_, moving) in parts.items():
        obstacles = [arena.fixtures_sink_into] if arena.fixtures_sink_into else []
        if fixtures[root] == "flat_stove":  # a drawer or door is rightly stopped by a neighbour
            obstacles += [body for other in parts if other != root for body in parts[other][0]]
        for part, obstacle in itertools.product(moving, obstacles):
            SubElement(world.section("contact"), "exclude", body1=part, body2=obstacle)


def _parts(root: Element) -> tuple[list[str], list[str]]:
    """The names of the fixed bodies, and of those that a joint moves."""
    jointed = root.iterfind(".//body[joint]")
    moving = [body.get("name") for top in jointed for body in top.iter("body")]
    names = [name for body in root.iter("body") if (name := body.get("name"))]
    return [n for n in names if n not in moving], [n for n in names if n in moving]
