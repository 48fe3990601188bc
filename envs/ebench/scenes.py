"""Building a task's scene: the room, the robot and the items."""

import dataclasses
from xml.etree.ElementTree import Element

import numpy as np

from manipgym._util.locked_cache import locked_cache
from manipgym.assets.models.prop import SURFACE, Link, Paint, Part, Parts
from manipgym.envs.ebench import instances, robot
from manipgym.envs.ebench.geoms import CONTACT, HARD_SOLIMP, Geoms, add_element
from manipgym.envs.ebench.room import add_room, surface_paint
from manipgym.envs.perturb.distractors import add_distractors
from manipgym.envs.scene.mjcf import Document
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


def scene_for(
    task: EBenchTask, instance: int, background: int, *, distractors: int = 0, rebuild: bool = False
) -> Scene:
    return (_build if rebuild else _build_once)(task, instance, background, distractors)


def _build(task: EBenchTask, instance: int, background: int, distractors: int) -> Scene:
    geoms = Geoms(Document.parse(_WORLD, "the scene"), task.version.is_solid)
    backdrop = add_room(geoms, task.room, background)
    robot.add_robot(geoms, task.finger_friction)
    for item in instances.items_of(task, instance):
        _add_item(
            geoms, body_name(task, item), item, instance, surface_paint(task.room, background)
        )
    labelled = {item.name: item.name for item in task.items if item.name}
    labelled |= add_distractors(geoms.document, distractors)
    return Scene(geoms.document, {"robot": robot.ROOT_BODY} | labelled, backdrop)


_build_once = locked_cache(most_kept=32)(_build)


def _add_item(geoms: Geoms, name: str, item: Item, instance: int, surface: Paint) -> None:
    prop, scale, is_free = item.prop, instances.scale_of(item, instance), item.role == "object"

    def painted(part: Part) -> Part:
        paint = part.paint and instances.paint_of(item, instance, part.paint)
        return dataclasses.replace(part, paint=surface if paint == SURFACE else paint)

    def add_parts(body: Element, parts: Parts, mass_kg: float) -> None:
        geoms.add(body, tuple(map(painted, parts)), scale, mass_kg, **_OILED if prop.oiled else {})

    # Not at the origin, or MuJoCo would take the body's frame to be the world's for good.
    body = add_element(geoms.document.section("worldbody"), "body", name=name, pos="0 0 1")
    if is_free:
        add_element(body, "joint", name=name, type="free", armature=_STEADYING_INERTIA)
    else:  # MuJoCo 3.3.2 wants a mass even for what cannot move
        add_element(body, "inertial", mass=1, pos="0 0 0", diaginertia="1 1 1")
    add_parts(body, prop.parts, prop.mass_kg if is_free else 0)
    for link in prop.links:
        if item.role == "scenery":
            add_parts(body, link.parts, 0)
        else:
            add_parts(_add_link(geoms.document, body, name, link, scale), link.parts, link.mass_kg)


def _add_link(document: Document, parent: Element, owner: str, link: Link, scale: float) -> Element:
    name = link_name(owner, link.name)
    body = add_element(parent, "body", name=name, gravcomp=int(link.counterweighted))
    add_element(
        body,
        "joint",
        **{key + use: value for key, value in CONTACT.items() for use in ("limit", "friction")},
        name=name,
        type="slide" if link.slides else "hinge",
        pos=np.multiply(link.anchor, scale),
        axis=link.axis,
        range=link.limits,
        frictionloss=link.friction,
        damping=link.friction / 2,
    )
    add_element(document.section("contact"), "exclude", body1=owner, body2=name)
    if link.follows:
        leader, ratio = link.follows
        tie = {"joint1": name, "joint2": link_name(owner, leader)} | CONTACT
        add_element(document.section("equality"), "joint", **tie, polycoef=(0, ratio, 0, 0, 0))
    return body
