"""A compiled scene: a small model for physics, and the meshes and textures that dress it."""

import copy
import weakref
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np

from manipgym.assets.blob import Blob, sha256
from manipgym.envs.scene.decoding import Asset, contents_for, mesh_box
from manipgym.envs.scene.mjcf import Document, numbers

VISIBLE_GEOM_GROUPS = (1, 2)
VISIBLE_SITE_GROUPS = (0, 1, 2)
_POSE_ATTRIBUTES = ("pos", "quat", "euler", "axisangle", "xyaxes", "zaxis")
SomeScene = TypeVar("SomeScene", bound="Scene")


class Scene:
    """What it describes never changes once built, so that envs can share it.

    The physics model has the full model's bodies, geoms and materials under the same ids. It has
    no textures, and a box stands in for each mesh that is only looked at.
    """

    def __init__(
        self, document: Document, instances: Mapping[str, str], backdrop_materials: Sequence[str]
    ) -> None:
        """`instances` maps each segmentation label, from 1 up, to its root body."""
        self.backdrop_materials = tuple(dict.fromkeys(backdrop_materials))
        """Those of the floor, the walls and the work surface."""
        self.once_plain_materials: set[int] = set()
        """Those that had no texture until `retextured` gave them one."""
        self._files = document.files
        _name_geoms(document.root)
        self.full_xml = ElementTree.tostring(document.root, "unicode")
        root = copy.deepcopy(document.root)
        meshes = self._box_visual_meshes(root)
        textures, self.sky = self._remove_textures(root)
        self._physics = model = self._compile(root)
        self._spare_data: deque[mujoco.MjData] = deque(maxlen=2)

        self.geom_meshes = {model.geom(name).id: mesh for name, mesh in meshes.items()}
        self._types = model.geom_type.copy()
        self._types[list(self.geom_meshes)] = mujoco.mjtGeom.mjGEOM_MESH
        self.extent_m, self.far_m = model.stat.extent, model.vis.map.zfar * model.stat.extent
        self.material_textures = {model.mat(name).id: tex for name, tex in textures.items()}
        self.labels = ("background", *instances)
        body_labels = np.zeros(model.nbody, np.uint8)
        body_labels[[model.body(body).id for body in instances.values()]] = range(
            1, len(self.labels)
        )
        self.body_labels: np.ndarray = body_labels[model.body_rootid]
        self.shape_labels = self.body_labels[np.concatenate([model.geom_bodyid, model.site_bodyid])]
        """What segmentation shows of each geom, and then of each site."""

    def relabelled(self: SomeScene, shape_labels: np.ndarray) -> SomeScene:
        scene = copy.copy(self)
        scene.shape_labels = shape_labels.astype(np.uint8)
        return scene

    def retextured(self: SomeScene, pictures: Mapping[str, Blob]) -> SomeScene:
        """With other pictures on some materials, by name. The physics model is the same one."""
        scene, root = copy.copy(self), ElementTree.fromstring(self.full_xml)
        scene._files = self._files | {blob.file_name: blob for blob in pictures.values()}
        scene.material_textures, scene.once_plain_materials = dict(self.material_textures), set()
        for section in root.iterfind("asset"):
            for material in section.findall("material"):
                if blob := pictures.get(name := material.attrib["name"]):
                    material.set("texture", f"new_{name}")
                    index = self._physics.mat(name).id
                    if earlier := self.material_textures.get(index):
                        kind = earlier.get("type", "cube")
                    else:
                        kind = "2d"
                        scene.once_plain_materials.add(index)
                    texture = SubElement(
                        section, "texture", name=f"new_{name}", type=kind, file=blob.file_name
                    )
                    scene.material_textures[index] = Asset.of(texture, scene._files)
        scene.full_xml = ElementTree.tostring(root, "unicode")
        return scene

    def physics_model(self) -> mujoco.MjModel:
        return copy.copy(self._physics)

    def drawn_types(self, model: mujoco.MjModel) -> np.ndarray:
        """Each geom's type in the full model, unless it has been edited in `model`."""
        return np.where(model.geom_type == self._physics.geom_type, self._types, model.geom_type)

    def lend_data(self, borrower: object) -> mujoco.MjData:
        """As new, for as long as `borrower` lives. Making one is a fifth of a soft reset."""
        try:
            data = self._spare_data.pop()
            mujoco.mj_resetData(self._physics, data)
        except IndexError:
            data = mujoco.MjData(self._physics)
        weakref.finalize(borrower, self._spare_data.append, data)
        return data

    def full_model(self) -> mujoco.MjModel:
        """With every mesh and texture: hundreds of megabytes, which only OpenGL needs."""
        return self._compile(ElementTree.fromstring(self.full_xml))

    def texture_model(self, ids: Collection[int]) -> mujoco.MjModel:
        """Only these textures, under the ids that they have in the full model."""
        root = Element("mujoco")
        section = SubElement(root, "asset")
        for index, texture in enumerate(self._texture_elements()):
            blank = {"name": f"blank{index}", "builtin": "flat", "width": "1", "height": "1"}
            section.append(texture if index in ids else Element("texture", blank, type="2d"))
        return self._compile(root)

    def textures(self) -> list[Asset]:
        """By their ids in the full model."""
        return [Asset.of(texture, self._files) for texture in self._texture_elements()]

    def shapes_digest(self) -> str:
        """Equal for scenes that differ only in their lights' settings and their textures' files."""
        root = ElementTree.fromstring(self.full_xml)
        for light in root.iter("light"):
            light.attrib.clear()
        for texture in root.iterfind("asset/texture"):
            texture.attrib.pop("file", None)
        return sha256(ElementTree.tostring(root))

    def _texture_elements(self) -> list[Element]:
        return ElementTree.fromstring(self.full_xml).findall("asset/texture")

    def _compile(self, root: Element) -> mujoco.MjModel:
        _state_old_defaults(root)
        contents = contents_for(root, self._files)
        return mujoco.MjModel.from_xml_string(ElementTree.tostring(root, "unicode"), contents)

    def _box_visual_meshes(self, root: Element) -> dict[str, Asset]:
        """Returns the mesh of each mesh geom, by the geom's name."""
        assets = {m.get("name"): Asset.of(m, self._files) for m in root.iterfind("asset/mesh")}
        meshes = {}
        for parent in list(root.iterfind(".//geom/..")):
            for position, geom in enumerate(parent):
                if geom.get("type") == "mesh":
                    meshes[geom.attrib["name"]] = mesh = assets[geom.get("mesh")]
                    is_visible = int(geom.get("group", 0)) in VISIBLE_GEOM_GROUPS
                    if is_visible and geom.get("contype") == geom.get("conaffinity") == "0":
                        parent[position] = _as_box(geom, mesh)
        needed = {geom.get("mesh") for geom in root.iter("geom")}
        _remove_assets(
            root, [m for m in root.iterfind("asset/mesh") if m.get("name") not in needed]
        )
        return meshes

    def _remove_textures(self, root: Element) -> tuple[dict[str, Asset], Asset | None]:
        """Returns each material's texture, by the material's name, and the sky."""
        elements = root.findall("asset/texture")
        assets = {texture.get("name"): Asset.of(texture, self._files) for texture in elements}
        _remove_assets(root, elements)
        by_material = {
            material.attrib["name"]: assets[material.attrib.pop("texture")]
            for material in root.findall("asset/material[@texture]")
        }
        skies = (asset for asset in assets.values() if asset.get("type", "") == "skybox")
        return by_material, next(skies, None)


def _state_old_defaults(root: Element) -> None:
    """Those of MuJoCo 3.3.2 that later releases have changed."""
    if hasattr(mujoco, "mjtColorSpace"):  # from 3.3.3, sRGB-tagged files come out darker
        for texture in root.iterfind("asset/texture"):
            texture.set("colorspace", "linear")
    root.insert(0, ElementTree.fromstring('<option><flag multiccd="disable"/></option>'))
    root.insert(0, ElementTree.fromstring('<visual><headlight active="1"/></visual>'))


def _name_geoms(root: Element) -> None:
    for number, geom in enumerate(root.iter("geom")):
        geom.attrib.setdefault("name", f"geom{number}")


def _as_box(geom: Element, mesh: Asset) -> Element:
    """A frame with the geom's pose, around a box with the pose and size of its mesh."""
    frame = Element("frame", {a: geom.attrib.pop(a) for a in _POSE_ATTRIBUTES if a in geom.attrib})
    box = mesh_box(mesh)
    del geom.attrib["mesh"]
    half_sizes = np.maximum(box[7:], 1e-9)  # MuJoCo allows a flat mesh, but no flat box
    geom.attrib.update(
        type="box", pos=numbers(box[:3]), quat=numbers(box[3:7]), size=numbers(half_sizes)
    )
    frame.append(geom)
    return frame


def _remove_assets(root: Element, unwanted: list[Element]) -> None:
    for section in root.iterfind("asset"):
        section[:] = [asset for asset in section if asset not in unwanted]
