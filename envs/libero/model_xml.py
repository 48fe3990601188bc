"""A scene as MJCF, which is where LIBERO's demonstrations keep their fixtures' poses."""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from manipgym._util.arrays import finite_array
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.scenes import fixtures_of, root_body
from manipgym.envs.scene import mjcf

MAX_CHARACTERS = 16 << 20


def written(episode: LiberoEpisode) -> str:
    root = ElementTree.fromstring(episode.scene.full_xml)
    for tag, live in _placed(root, episode):
        tag.attrib.update(pos=mjcf.numbers(live.pos), quat=mjcf.numbers(live.quat))
        if tag.tag == "camera":
            tag.set("fovy", mjcf.numbers(live.fovy))
    return ElementTree.tostring(root, "unicode")


def take_poses(episode: LiberoEpisode, xml: str) -> None:
    """Of the fixtures and cameras. Anything else is as in the task's own scene."""
    root = _parsed(xml)
    _check_names(root, episode)
    for tag, live in _placed(root, episode):
        quaternion = _numbers(tag, "quat", "1 0 0 0")
        if not (length := np.linalg.norm(quaternion)):
            raise ValueError(f"The model's {tag.get('name')} has a quat of zeros.")
        live.pos, live.quat = _numbers(tag, "pos", "0 0 0"), quaternion / length
        if tag.tag == "camera":
            live.fovy = _numbers(tag, "fovy", "45")


def _parsed(xml: str) -> Element:
    if len(xml) > MAX_CHARACTERS:
        raise ValueError(f"The model has over {MAX_CHARACTERS:,} characters.")
    if "<!DOCTYPE" in xml:  # its entities could make it of any size
        raise ValueError("The model has a DOCTYPE, which MuJoCo never writes. Remove that.")
    try:
        return ElementTree.fromstring(xml)
    except ElementTree.ParseError as error:
        raise ValueError(f"The model is not valid XML: {error}.") from error


def _check_names(root: Element, episode: LiberoEpisode) -> None:
    """Some of LIBERO-90's demonstrations have a salad_dressing for today's new_salad_dressing."""
    model, fixtures = episode.sim.model, set(map(root_body, fixtures_of(episode.task)))
    ours = [model.joint(index).name.removeprefix("new_") for index in range(model.njnt)]
    joints = root.iterfind("worldbody//joint")
    theirs = [joint.get("name", "").removeprefix("new_") for joint in joints]
    missing = fixtures - {body.get("name") for body in root.iterfind("worldbody//body")}
    if missing or ours != theirs:
        other = sorted(missing | (set(ours) ^ set(theirs)))[:12]
        fault = f"only one of them has {other}" if other else "their objects' order differs"
        raise ValueError(
            f"The model is not of this env's task, {episode.task.name}: {fault}. Use the model's "
            "own problem. manipgym cannot load other scenes from XML."
        )


def _numbers(tag: Element, name: str, default: str) -> np.ndarray:
    size = len(default.split())
    return finite_array(
        np.array(tag.get(name, default).split(maxsplit=size), object),
        (size,).__eq__,
        lambda fault: f"The model's {tag.get('name')} needs {size} numbers as {name}. Got {fault}.",
    )


def _placed(root: Element, episode: LiberoEpisode) -> Iterator[tuple[Element, Any]]:
    model = episode.sim.model
    names = {
        "body": set(map(root_body, fixtures_of(episode.task))),
        "camera": {model.camera(index).name for index in range(model.ncam)},
    }
    for kind, wanted in names.items():
        for tag in root.iterfind(f"worldbody//{kind}"):
            if tag.get("name") in wanted:
                yield tag, getattr(model, kind)(tag.get("name"))
