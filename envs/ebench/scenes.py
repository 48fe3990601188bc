"""Building a task's scene: the room, the robot and the items."""

import dataclasses
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from manipgym._util.locked_cache import locked_cache
from manipgym.assets.models.prop import SURFACE, Link, Paint, Parts
from manipgym.envs.ebench import instances, robot
from manipgym.envs.ebench.geoms import CONTACT, HARD_SOLIMP, Geoms
from manipgym.envs.ebench.room import add_room, surface_paint
from manipgym.envs.scene.mjcf import Document, numbers
from manipgym.envs.scene.scene import Scene
from manipgym.registry.ebench.task import EBenchTask, Item

PHYSICS_HZ = 240
# Without `autoreset`, a state that is no longer finite ends the episode and is not hidden.
_WORLD = f"""<mujoco model="ebench">
  <compiler angle="radian" balanceinertia="true"/>
  <option timestep="{1 / PHYSICS_HZ!r}" cone="elliptic" impratio="10"
          tolerance="1e-7" iterations="30">
    <flag multiccd="enable" autoreset="disable"/>
  </option>
  <size memory="64M"/>
  <statistic extent="2" center="0.6 0 0.6"/>
  <visual>
    <map znear="0.025" zfar="10" shadowclip="1"/>
    <quality shadowsize="2048"/>
    <headlight ambient="0.36 0.36 0.36" diffuse="0.24 0.24 0.24" specular="0.05 0.05 0.05"/>
  </visual>
</mujoco>"""
# In kg m^2. Without it, things as small as beans rock from edge to edge for ever.
_STEADYING_INERTIA = "2e-5"
_OILED = {"priority": "1", "friction": "0.05 0 0", "solimp": HARD_SOLIMP}


def body_name(task: EBenchTask, item: Item) -> str:
    return item.name or f"scenery{task.items.index(item)}"


def link_name(item_name: str, link: str) -> str:
    """Of the link's body and of its joint."""
    return f"{item_name}/{link}"


def scene_for(task: EBenchTask, instance: int, background: int, *, rebuild: bool = False) -> Scene:
    return (_build if rebuild else _build_once)(task, instance, background)


def _build(task: EBenchTask, instance: int, background: int) -> Scene:
    document = Document.parse(_WORLD, "the scene")
    geoms = Geoms(document)
    backdrop = add_room(document, geoms, task.room, background)
    robot.add_robot(document, geoms, task.finger_friction)
    for item in task.items:
        builder = _ItemBuilder(
            document, geoms, item, instance, surface_paint(task.room, background)
        )
        builder.add(body_name(task, item))
    labelled = {item.name: item.name for item in task.items if item.name}
    return Scene(document, {"robot": robot.ROOT_BODY} | labelled, backdrop)


_build_once = locked_cache(most_kept=32)(_build)


@dataclasses.dataclass
class _ItemBuilder:
    document: Document
    geoms: Geoms
    item: Item
    instance: int
    surface: Paint

    def add(self, name: str) -> None:
        prop, is_free = self.item.prop, self.item.role == "object"
        # Not at the origin, or MuJoCo would take the body's frame to be the world's for good.
        body = SubElement(self.document.section("worldbody"), "body", name=name, pos="0 0 1")
        if is_free:
            SubElement(body, "joint", name=name, type="free", armature=_STEADYING_INERTIA)
        else:  # MuJoCo 3.3.2 wants a mass even for what cannot move
            SubElement(body, "inertial", mass="1", pos="0 0 0", diaginertia="1 1 1")
        self._add_parts(body, prop.parts, prop.mass_kg if is_free else 0)
        for link in prop.links:
            if self.item.role == "scenery":
                self._add_parts(body, link.parts, 0)
            else:
                self._add_link(body, link)

    def _add_link(self, parent: Element, link: Link) -> None:
        name = link_name(self.item.name, link.name)
        body = SubElement(parent, "body", name=name, gravcomp=str(int(link.counterweighted)))
        SubElement(
            body,
            "joint",
            {
                f"{key}{use}": value
                for key, value in CONTACT.items()
                for use in ("limit", "friction")
            },
            name=name,
            type="slide" if link.slides else "hinge",
            pos=numbers(np.multiply(link.anchor, instances.scale_of(self.item, self.instance))),
            axis=numbers(link.axis),
            range=numbers(link.limits),
            frictionloss=repr(link.friction),
            damping=repr(link.friction / 2),
        )
        self._add_parts(body, link.parts, link.mass_kg)
        SubElement(self.document.section("contact"), "exclude", body1=self.item.name, body2=name)
        if link.follows:
            leader, ratio = link.follows
            tie = {"joint1": name, "joint2": link_name(self.item.name, leader)}
            SubElement(
                self.document.section("equality"),
                "joint",
                tie | CONTACT,
                polycoef=numbers((0, ratio, 0, 0, 0)),
            )

    def _add_parts(self, body: Element, parts: Parts, mass_kg: float) -> None:
        painted = tuple(
            dataclasses.replace(part, paint=part.paint and self._paint(part.paint))
            for part in parts
        )
        scale = instances.scale_of(self.item, self.instance)
        self.geoms.add(body, painted, scale, mass_kg, **(_OILED if self.item.prop.oiled else {}))

    def _paint(self, paint: Paint) -> Paint:
        return (
            self.surface
            if paint == SURFACE
            else instances.paint_of(self.item, self.instance, paint)
        )
