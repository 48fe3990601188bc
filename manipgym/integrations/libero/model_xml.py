"""A scene as MJCF, which is where LIBERO's demonstrations keep their fixtures' poses."""

import warnings
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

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
    if len(xml) > MAX_CHARACTERS:
        raise ValueError(f"The model has over {MAX_CHARACTERS:,} characters.")
    root, model = mjcf.Document.parse(xml, "the model").root, episode.sim.model
    theirs = {joint.get("name", "") for joint in root.iterfind("worldbody//joint")}
    if other := theirs ^ {model.joint(index).name for index in range(model.njnt)}:
        raise ValueError(
            f"The model is not of this env's task: only one of them has {sorted(other)}. Make the "
            "env from the model's own problem. manipgym cannot load other scenes from XML."
        )
    for tag, live in _placed(root, episode):
        quaternion = np.array(mjcf.parse_numbers(tag.get("quat", "1 0 0 0")))
        live.pos = mjcf.parse_numbers(tag.get("pos", "0 0 0"))
        live.quat = quaternion / np.linalg.norm(quaternion)
        if tag.tag == "camera":
            live.fovy = float(tag.get("fovy", 45))
    if xml != written(episode):
        warnings.warn(
            "reset_from_xml_string takes only the fixtures' and cameras' poses from the model. "
            "Make any other change in env.sim.model.",
            stacklevel=4,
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
