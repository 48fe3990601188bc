"""Turning parts into MJCF geoms, with the meshes, materials and textures that they need."""

import functools
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from scipy.spatial import ConvexHull

from manipgym.assets.blob import Blob
from manipgym.assets.file_set import LIBERO_ASSETS
from manipgym.assets.models.forms import (
    Cuboid,
    Form,
    Lathe,
    Prism,
    Rod,
    Scan,
    triangles_of,
    vertices_of,
)
from manipgym.assets.models.patterns import pattern_file
from manipgym.assets.models.prop import Paint, Part, Parts
from manipgym.envs.scene.mjcf import Document, numbers

_VISIBLE_GROUP, _HIDDEN_GROUP = 1, 3
_Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
# Any harder, and a thing that lands on two edges at once can be flung away.
CONTACT = {"solref": "0.0085 1", "solimp": "0.95 0.995 0.001"}
NO_CONTACT = {"contype": "0", "conaffinity": "0"}
HARD_SOLIMP = "0.995 0.9998 0.0005"
"""For the arms, so that tens of newtons sink only a fraction of a millimetre into a light thing."""


def add_element(parent: Element, tag: str, **attributes: Any) -> Element:
    """An attribute is text, a number, or a sequence of numbers."""
    texts = {key: str(v) if np.isscalar(v) else numbers(v) for key, v in attributes.items()}
    return SubElement(parent, tag, texts)


class Geoms:
    """Adds to one document, in which equal meshes and materials are shared."""

    def __init__(self, document: Document, is_solid: bool = False) -> None:
        self.document, self.is_solid = document, is_solid
        """`is_solid` is whether bulk collides."""
        self._names: dict[object, str] = {}

    def add(
        self, body: Element, parts: Parts, scale: float = 1.0, mass_kg: float = 0.0, **contact: str
    ) -> None:
        """The solid parts share `mass_kg` by volume, and get `contact` as attributes."""
        volume = sum(_volume(part.form) for part in parts if part.solid) if mass_kg else 0
        for part in parts:
            collides = part.solid or (part.is_bulk and self.is_solid)
            if not (collides or part.paint):
                continue
            attributes = self._shape(part, scale)
            attributes["group"] = _VISIBLE_GROUP if part.paint else _HIDDEN_GROUP
            attributes["mass"] = (
                mass_kg * _volume(part.form) / volume if part.solid and volume else 0
            )
            attributes |= CONTACT | contact if collides else NO_CONTACT
            if part.paint:
                file = part.form.texture_file if isinstance(part.form, Scan) else ""
                attributes["material"] = self.material(part.paint, file)
            add_element(body, "geom", **attributes)

    def material(self, paint: Paint, libero_file: str = "") -> str:
        """Its texture is that file of LIBERO's, or else the paint's pattern."""
        attributes = {"rgba": (*paint.rgb, 1), "specular": paint.shine, "shininess": 0.4}
        if libero_file or paint.pattern:
            blob = LIBERO_ASSETS.blob(libero_file) if libero_file else pattern_file(paint.pattern)
            self.document.files[blob.file_name] = blob
            attributes["texture"] = self._asset("texture", blob, type="2d", file=blob.file_name)
            attributes |= {"texuniform": "true", "texrepeat": [2 * paint.repeats_per_m] * 2}
        return self._asset("material", (paint, libero_file), **attributes)

    def _shape(self, part: Part, scale: float) -> dict[str, Any]:
        form, position, rotation = part.form, part.position, part.rotation
        if isinstance(form, Cuboid):
            shape = {"type": "box", "size": np.multiply(form.size, scale / 2)}
        elif isinstance(form, Rod):
            shape = {"type": "capsule", "size": np.multiply(form, (scale, scale / 2))}
        elif isinstance(form, Scan):
            blob = LIBERO_ASSETS.blob(form.mesh_file)
            self.document.files[blob.file_name] = blob
            upright = _Y_UP_TO_Z_UP if form.y_up else np.eye(3)
            low, high = _scan_bounds(blob)
            stretch = np.abs(upright.T @ form.size) / (high - low)
            rotation = rotation @ upright
            position = position - rotation @ (stretch * (low + high) / 2)
            mesh = self._asset("mesh", (form, scale), file=blob.file_name, scale=stretch * scale)
            shape = {"type": "mesh", "mesh": mesh}
        else:
            repeats_per_m = part.paint.repeats_per_m if part.paint and part.paint.pattern else 0
            inline = _inline_mesh(form, repeats_per_m)
            mesh = self._asset("mesh", (form, repeats_per_m, scale), **inline, scale=[scale] * 3)
            shape = {"type": "mesh", "mesh": mesh}
        return shape | {"pos": position * scale, "xyaxes": rotation.T[:2].ravel()}

    def _asset(self, tag: str, key: object, **attributes: Any) -> str:
        if key not in self._names:
            self._names[key] = name = f"{tag}{len(self._names)}"
            add_element(self.document.section("asset"), tag, **attributes, name=name)
        return self._names[key]


@functools.lru_cache(maxsize=1024)
def _inline_mesh(form: Lathe | Prism, repeats_per_m: float) -> dict[str, str]:
    # MuJoCo keeps edges sharp by itself only on meshes without texture coordinates.
    vertices, faces = triangles_of(form, split_rings=bool(repeats_per_m))
    mesh = {"vertex": numbers(vertices.ravel()), "face": " ".join(map(str, faces.ravel()))}
    if repeats_per_m:  # from above, and on down the sides
        mesh["texcoord"] = numbers((repeats_per_m * (vertices[:, :2] + vertices[:, 2:])).ravel())
    return mesh


@functools.lru_cache(maxsize=4096)
def _volume(form: Form) -> float:
    return float(ConvexHull(vertices_of(form)).volume)


@functools.cache
def _scan_bounds(blob: Blob) -> tuple[np.ndarray, np.ndarray]:
    """A .msh file starts with four counts, and then its vertices."""
    content = blob.read()
    count = np.frombuffer(content, "<i4", 1)[0]
    vertices = np.frombuffer(content, "<f4", 3 * count, offset=16).reshape(-1, 3).astype(float)
    return vertices.min(axis=0), vertices.max(axis=0)
