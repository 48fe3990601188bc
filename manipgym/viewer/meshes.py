"""A scene's bodies as glTF files, from the shapes that the `cpu` renderer draws."""

import functools
import io
from typing import NamedTuple

import numpy as np
import trimesh
from PIL import Image

from manipgym.envs import mujoco
from manipgym.envs.jit import rotations
from manipgym.envs.jit.simd import WIDTH
from manipgym.envs.render.cpu.items import Items, looks_of
from manipgym.envs.render.cpu.meshes import load_mesh
from manipgym.envs.render.cpu.primitives import primitive
from manipgym.envs.render.cpu.records import CUBE
from manipgym.envs.render.cpu.textures import load_texture
from manipgym.envs.scene.decoding import Asset
from manipgym.envs.scene.scene import Scene

_MAX_TEXTURE_SIDE = 512
_GAMMA = 2.2
Numbers = tuple[float, ...]


class Part(NamedTuple):
    """A geom or a site, in its body's frame."""

    geometry: Asset | tuple[int, tuple[float, float, float]]
    """A mesh, or the kind and size of a primitive."""
    position: Numbers
    quaternion: Numbers
    rgba: Numbers
    texture: Asset | None
    texture_scale: Numbers
    texture_offset: Numbers


def appearance_of(model: mujoco.MjModel) -> bytes:
    """Changes whenever `parts_by_body` of the same scene does."""
    return looks_of(model) + b"".join(map(np.ndarray.tobytes, _local_poses(model)))


def parts_by_body(scene: Scene, model: mujoco.MjModel) -> dict[int, tuple[Part, ...]]:
    items, (positions, quaternions) = Items(scene, model, None), _local_poses(model)
    bodies: dict[int, tuple[Part, ...]] = {}
    for shape, record in zip(items.shapes, items.records, strict=True):
        is_mesh = shape.kind == mujoco.mjtGeom.mjGEOM_MESH
        part = Part(
            scene.geom_meshes[shape.index] if is_mesh else (shape.kind, tuple(shape.size)),
            tuple(positions[shape.index]),
            tuple(quaternions[shape.index]),
            tuple(record["rgba"]),
            scene.material_textures.get(shape.material),
            tuple(record["texture_scale"]),
            tuple(record["texture_offset"]),
        )
        bodies[int(shape.body)] = (*bodies.get(shape.body, ()), part)
    return bodies


def _local_poses(model: mujoco.MjModel) -> tuple[np.ndarray, np.ndarray]:
    positions = np.vstack([model.geom_pos, model.site_pos])
    return positions, np.vstack([model.geom_quat, model.site_quat])


@functools.lru_cache(maxsize=128)
def glb_of(parts: tuple[Part, ...]) -> bytes:
    """With one mesh for each look, since a browser pays for every mesh that it draws."""
    by_look: dict[tuple[Numbers, Asset | None], list[np.ndarray]] = {}
    for part in parts:
        by_look.setdefault((part.rgba, part.texture), []).append(_corners(part))
    meshes = [_mesh(np.vstack(corners), *look) for look, corners in by_look.items()]
    return trimesh.exchange.gltf.export_glb(trimesh.Scene(meshes), include_normals=True)


def _corners(part: Part) -> np.ndarray:
    """Three rows for each triangle: position, normal and texture coordinates."""
    geometry = part.geometry
    arrays = load_mesh(geometry) if isinstance(geometry, Asset) else primitive(*geometry)
    positions, normals, own = np.split(arrays["vertices"][:-WIDTH].reshape(-1, 9), 3, axis=1)
    coordinates = own * part.texture_scale + part.texture_offset
    if part.texture and load_texture(part.texture)["record"]["kind"][0] == CUBE:
        coordinates = _on_cube(coordinates)
    rotation = rotations.from_quaternion(np.array(part.quaternion))
    placed = positions @ rotation.T + part.position, normals @ rotation.T
    return np.hstack([*placed, coordinates[:, :2]], dtype=np.float32)


def _on_cube(directions: np.ndarray) -> np.ndarray:
    """Each triangle takes the face that its centre points at."""
    axes = np.abs(directions.reshape(-1, 3, 3).sum(axis=1)).argmax(axis=1).repeat(3)
    order = np.array([[2, 1, 0], [0, 2, 1], [0, 1, 2]])[axes]
    turned = np.take_along_axis(directions, order, axis=1)
    return 0.5 + 0.5 * turned[:, :2] / np.maximum(np.abs(turned[:, 2:]), 1e-9)


def _mesh(corners: np.ndarray, rgba: Numbers, texture: Asset | None) -> trimesh.Trimesh:
    rows = corners.view(f"V{corners.strides[0]}").ravel()
    _, firsts, faces = np.unique(rows, return_index=True, return_inverse=True)
    positions, normals, uv = np.split(corners[firsts], [3, 6], axis=1)
    material = trimesh.visual.material.PBRMaterial(
        baseColorFactor=np.clip(rgba, 0, 1) ** [_GAMMA, _GAMMA, _GAMMA, 1],
        baseColorTexture=Image.open(io.BytesIO(_jpeg_of(texture))) if texture else None,
        metallicFactor=0.0,
        roughnessFactor=0.7,
        alphaMode="BLEND" if rgba[3] < 1 else "OPAQUE",
    )
    uv[:, 1] = 1 - uv[:, 1]  # trimesh counts from the picture's bottom
    visual = trimesh.visual.TextureVisuals(uv=uv if texture else None, material=material)
    return trimesh.Trimesh(
        positions, faces.reshape(-1, 3), vertex_normals=normals, visual=visual, process=False
    )


@functools.lru_cache(maxsize=128)
def _jpeg_of(texture: Asset) -> bytes:
    """Of a mipmap that is quick to send; for a cube, of its first face."""
    arrays = load_texture(texture)
    record = arrays["record"][0]
    size = np.array([record["height"], record["width"]])
    level = ((int(size.max()) - 1) // _MAX_TEXTURE_SIDE).bit_length()
    height, width = np.maximum(size >> level, 1)
    texels = arrays["texels"][0, record["level_starts"][level] :][: height * width]
    content = io.BytesIO()
    pixels = texels.view(np.uint8).reshape(height, width, 4)[..., :3]
    Image.fromarray(pixels).save(content, "JPEG", quality=85)
    return content.getvalue()
