"""What a kind's model says of its regions and joints, without compiling it."""

import functools
from typing import NamedTuple
from xml.etree import ElementTree

from manipgym.registry.libero.objects import ObjectKind


class Outline(NamedTuple):
    joints_by_site: dict[str, int]
    """How many joints the body that holds it has."""
    joints: int
    state_size: int
    """The joints' positions and velocities."""


@functools.lru_cache(maxsize=256)
def outline_of(kind: ObjectKind) -> Outline:
    root = ElementTree.fromstring(kind.files.blob(kind.model_file).read())
    if (top := root.find("worldbody//body[@name='object']")) is None:
        raise ValueError(f"{kind.model_file} has no body named object. Lay it out as LIBERO's are.")
    sites = {
        site.get("name", ""): len(body.findall("joint"))
        for body in top.iter("body")
        for site in body.iterfind("site")
    }
    sizes = [7 if joint.get("type") == "ball" else 2 for joint in top.iter("joint")]
    return Outline(sites, len(sizes), sum(sizes))
