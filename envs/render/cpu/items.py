"""The table of things to draw, read from a model."""

from operator import attrgetter
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco import mjtGeom

from manipgym.assets.cache import Arrays, release_pages
from manipgym.envs.jit.kernels import kernel
from manipgym.envs.render.cpu.meshes import load_mesh
from manipgym.envs.render.cpu.mirror import NO_MIRROR, Mirror
from manipgym.envs.render.cpu.primitives import primitive
from manipgym.envs.render.cpu.records import CUBE, ITEM, MAX_ITEMS, TEXTURE
from manipgym.envs.render.cpu.textures import load_texture, texture_record
from manipgym.envs.render.interface import OPAQUE_FROM_ALPHA
from manipgym.envs.render.looks import SHAPE_FIELDS
from manipgym.envs.scene.decoding import Asset
from manipgym.envs.scene.scene import VISIBLE_GEOM_GROUPS, VISIBLE_SITE_GROUPS, Scene

_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1.0)
_LOOKS = attrgetter(*SHAPE_FIELDS, "geom_quat", "geom_sameframe")  # these two tell a floor
_TURNED_AS_ITS_BODY = mujoco.mjtSameFrame.mjSAMEFRAME_BODY, mujoco.mjtSameFrame.mjSAMEFRAME_BODYROT
_BLACK = np.zeros(1, TEXTURE)
_LEAST_SIZE_M = 1e-9
# Poses are rounded to about a micrometre, so that a resting object is seen not to move.
_POSE_GRID = 2.0**20
_Poses = tuple[np.ndarray, np.ndarray]
"""MuJoCo's rotation matrices and positions."""


class _Shape(NamedTuple):
    """A geom or a site. `index` counts geoms and then sites."""

    index: int  # type: ignore[assignment]
    kind: int
    size: np.ndarray
    rgba: np.ndarray
    material: int
    body: int


def looks_of(model: mujoco.MjModel) -> bytes:
    """Changes whenever the table has to be read again."""
    return b"".join(map(np.ndarray.tobytes, _LOOKS(model)))


class Items:
    def __init__(self, scene: Scene, model: mujoco.MjModel, earlier: "Items | None") -> None:
        self.scene, self.looks = scene, looks_of(model)
        # The records hold addresses into these, which keeps them alive.
        self._assets: dict[Asset, Arrays] = {}
        self._geometries: list[Arrays] = []
        self._reusable = earlier._assets if earlier else {}

        self.shapes = shapes = _visible_shapes(scene, model)
        if len(shapes) > MAX_ITEMS:
            raise ValueError(f"renderer='cpu' draws at most {MAX_ITEMS} geoms, not {len(shapes)}.")
        self.records = np.zeros(len(shapes), ITEM)
        for record, shape in zip(self.records, shapes, strict=True):
            self._describe(record, shape, model)
        self.skies = np.array(
            [texture_record(self._load(scene.sky))] if scene.sky else _BLACK, TEXTURE
        )
        for unused in self._reusable.keys() - self._assets.keys():
            release_pages(self._reusable[unused])
        self._reusable = {}

        self._sources = np.array([shape.index for shape in shapes], int)
        self.labels = np.array([0, *scene.shape_labels[self._sources]], np.uint8)
        is_opaque = self.records["rgba"][:, 3] == 1
        self.opaque, self.translucent = np.flatnonzero(is_opaque), np.flatnonzero(~is_opaque)
        # A floor could only shadow what lies beneath it, and would fill every shadow map.
        self.shadow_casters = np.flatnonzero([not _is_floor(shape, model) for shape in shapes])
        self.mirror = self._first_mirror(shapes, model)

    def move_to(self, data: mujoco.MjData) -> None:
        geoms, sites = (data.geom_xmat, data.geom_xpos), (data.site_xmat, data.site_xpos)
        _read_poses(geoms, sites, self._sources, self.records)

    def _load(self, asset: Asset) -> Arrays:
        if asset not in self._assets:
            load = load_mesh if asset.tag == "mesh" else load_texture
            self._assets[asset] = self._reusable.get(asset) or load(asset)
        return self._assets[asset]

    def _describe(self, record: np.void, shape: _Shape, model: mujoco.MjModel) -> None:
        mesh = self.scene.geom_meshes[shape.index] if shape.kind == mjtGeom.mjGEOM_MESH else None
        geometry = self._load(mesh) if mesh else primitive(shape.kind, tuple(shape.size))
        self._geometries.append(geometry)
        for name in ("bounds", "clusters", "vertices"):
            record[name] = geometry[name].ctypes.data
        record["radius"], record["bounds_count"] = geometry["radius"][0], len(geometry["bounds"])
        record["rgba"] = (
            *shape.rgba[:3],
            1 if shape.rgba[3] >= OPAQUE_FROM_ALPHA else shape.rgba[3],
        )
        record["specular"] = record["shininess"] = 0.5
        if shape.material < 0:
            return
        for name in ("emission", "specular", "shininess"):
            record[name] = getattr(model, f"mat_{name}")[shape.material]
        if texture := self.scene.material_textures.get(shape.material):
            record["texture"] = texture_record(self._load(texture))
            if mesh and geometry["has_uv"][0]:
                record["texture_scale"] = 1
            else:
                _generate_coordinates(record, shape, model, is_mesh=mesh is not None)

    def _first_mirror(self, shapes: list[_Shape], model: mujoco.MjModel) -> Mirror:
        """MuJoCo reflects in one face only: the top of the first shiny box or plane."""
        for item in self.opaque:
            shape = shapes[item]
            is_plane = shape.kind == mjtGeom.mjGEOM_PLANE
            is_box = shape.kind == mjtGeom.mjGEOM_BOX
            reflectance = model.mat_reflectance[shape.material] if shape.material >= 0 else 0
            if (is_plane or is_box) and reflectance > 0:
                extent = np.where(shape.size[:2] > 0, shape.size[:2], np.inf)
                half_size, others = np.append(extent, is_box * shape.size[2]), self.opaque != item
                return Mirror(int(item), half_size, float(reflectance), self.opaque[others])
        return NO_MIRROR


@kernel
def _read_poses(geoms: _Poses, sites: _Poses, sources: np.ndarray, items: np.ndarray) -> None:
    for i, source in enumerate(sources):
        is_geom = source < len(geoms[0])
        rotations, positions = geoms if is_geom else sites
        index = source if is_geom else source - len(geoms[0])
        for row in range(3):
            for column in range(4):
                value = rotations[index, 3 * row + column] if column < 3 else positions[index, row]
                items[i].pose[row, column] = np.rint(value * _POSE_GRID) / _POSE_GRID


def _visible_shapes(scene: Scene, model: mujoco.MjModel) -> list[_Shape]:
    shapes = []
    for prefix, kinds, groups, first in (
        ("geom", scene.drawn_types(model), VISIBLE_GEOM_GROUPS, 0),
        ("site", model.site_type, VISIBLE_SITE_GROUPS, model.ngeom),
    ):
        columns = [
            getattr(model, f"{prefix}_{name}") for name in ("size", "rgba", "matid", "bodyid")
        ]
        is_shown = np.isin(getattr(model, f"{prefix}_group"), groups)
        for index in np.flatnonzero(is_shown).tolist():
            kind, size, rgba, material, body = (column[index] for column in (kinds, *columns))
            if material >= 0 and tuple(rgba) == _DEFAULT_RGBA:
                rgba = model.mat_rgba[material]
            if rgba[3] > 0:
                kind = int(kind)  # later releases' enums are not equal to NumPy's integers
                size = _size_by_axis(kind, size)
                shapes.append(_Shape(first + index, kind, size, rgba, material, body))
    return shapes


def _is_floor(shape: _Shape, model: mujoco.MjModel) -> bool:
    return shape.kind == mjtGeom.mjGEOM_PLANE and (
        int(model.geom_sameframe[shape.index]) in _TURNED_AS_ITS_BODY
        or not model.geom_quat[shape.index, 1:3].any()
    )


def _size_by_axis(kind: int, size: np.ndarray) -> np.ndarray:
    if kind != mjtGeom.mjGEOM_PLANE:  # a geom whose type was edited may lack a size
        size = np.fmax(size, _LEAST_SIZE_M)
    if kind == mjtGeom.mjGEOM_SPHERE:
        return size[[0, 0, 0]]
    return (
        size[[0, 0, 1]]
        if kind in (mjtGeom.mjGEOM_CYLINDER, mjtGeom.mjGEOM_CAPSULE)
        else size.copy()
    )


def _generate_coordinates(
    record: np.void, shape: _Shape, model: mujoco.MjModel, is_mesh: bool
) -> None:
    """MuJoCo's mapping for shapes that bring no texture coordinates."""
    size = np.where(shape.size > 0, shape.size, 1)
    stretch = size if model.mat_texuniform[shape.material] else np.ones(3)
    if record["texture"]["kind"] == CUBE:
        record["texture_scale"] = stretch
        return
    if is_mesh or shape.kind == mjtGeom.mjGEOM_PLANE:  # their coordinates are in metres already
        stretch = stretch / size
    record["texture_scale"][:2] = model.mat_texrepeat[shape.material] * stretch[:2] * (0.5, -0.5)
    record["texture_offset"][:2] = -0.5
