"""Meshes cut into small clusters of triangles, the form in which the kernels read them."""

import mujoco
import numpy as np

from manipgym.assets.cache import Arrays
from manipgym.envs.jit.simd import WIDTH
from manipgym.envs.render.cpu.records import BOUNDS, CLUSTER, TRIANGLE_BITS
from manipgym.envs.scene.decoding import Asset, decode

_FLAT_BELOW_COSINE = 0.8
_NEVER_CULLED = 2.0
_FACING_WEIGHT = 2.5


def load_mesh(asset: Asset) -> Arrays:
    return decode(asset, _from_model, "clusters3")


def _from_model(model: mujoco.MjModel) -> Arrays:
    positions, normals = model.mesh_vert[model.mesh_face], model.mesh_normal[model.mesh_facenormal]
    has_uv = model.mesh_texcoordadr[0] >= 0
    if has_uv:
        coordinates = np.pad(model.mesh_texcoord, ((0, 0), (0, 1)))[model.mesh_facetexcoord]
    else:
        # Without texture coordinates, MuJoCo shades corners flat that lean far from their face.
        coordinates, flat = positions, _face_normals(positions)[:, None]
        leaning = (normals * flat).sum(axis=2, keepdims=True) < _FLAT_BELOW_COSINE
        normals = np.where(leaning, flat, normals)
    return clustered(positions, normals, coordinates) | {"has_uv": np.array([has_uv])}


def clustered(positions: np.ndarray, normals: np.ndarray, coordinates: np.ndarray) -> Arrays:
    """From (triangles, 3, 3) arrays. Triangle `t` of cluster `c` gets the number 16 c + t."""
    vertices = np.concatenate([positions, normals, coordinates], axis=2, dtype=np.float32)
    face_normals = _face_normals(positions)
    order = np.flatnonzero(face_normals.any(axis=1))
    if len(order) > 1 << TRIANGLE_BITS:
        raise ValueError(f"A mesh of {len(positions):,} triangles is too large for renderer='cpu'.")
    order = order[_neighbours_together(positions[order].mean(axis=1), face_normals[order])]
    members = np.pad(order, (0, -len(order) % WIDTH), "edge").reshape(-1, WIDTH)
    points = positions[members].astype(np.float32)
    bounds = _bounds(points.reshape(len(members), -1, 3), face_normals[members])
    points.reshape(-1, 3, 3)[len(order) :] = points[-1, -1, 0]  # the padding has no area
    clusters = np.zeros(len(members), CLUSTER)
    clusters["corners"] = points.transpose(0, 2, 3, 1)
    return {
        "radius": np.array([np.linalg.norm(positions, axis=2).max()], np.float64),
        "bounds": bounds,
        "clusters": clusters,
        "vertices": np.pad(vertices[order].ravel(), (0, WIDTH)),  # kernels read whole lanes
    }


def _face_normals(positions: np.ndarray) -> np.ndarray:
    corners = positions.astype(np.float64)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)


def _neighbours_together(centres: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """An order of the triangles, from halving by position or facing, whichever varies more."""
    features = np.hstack([centres, normals])
    order, starts = np.arange(len(features)), np.zeros(1, int)
    while (sizes := np.diff(starts, append=len(order))).max() > WIDTH:
        values, part = features[order], np.repeat(np.arange(len(starts)), sizes)
        means = np.add.reduceat(values, starts) / sizes[:, None]
        spreads = np.sqrt(np.add.reduceat((values - means[part]) ** 2, starts) / sizes[:, None])
        spreads[:, 3:] *= _FACING_WEIGHT * spreads[:, :3].max(axis=1, keepdims=True)
        order = order[
            np.lexsort((values[np.arange(len(part)), spreads.argmax(axis=1)[part]], part))
        ]
        middles = starts + -(-sizes // (2 * WIDTH)) * WIDTH  # so that clusters are full
        starts = np.union1d(starts, middles[sizes > WIDTH])
    return order


def _bounds(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    centres = (points.min(axis=1) + points.max(axis=1)) / 2
    axes = normals.sum(axis=1)
    axes /= np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-9)
    cosines = (normals * axes[:, None]).sum(axis=2).min(axis=1) - 1e-4
    fields = {
        "centre": centres,
        "radius": 1.001 * np.linalg.norm(points - centres[:, None], axis=2).max(axis=1),
        "axis": axes,
        "cone_sine": np.where(cosines > 0, np.sqrt(1 - cosines.clip(0) ** 2), _NEVER_CULLED),
    }
    bounds = np.zeros(-(-len(points) // WIDTH), BOUNDS)
    for name, values in fields.items():
        padded = np.full((len(bounds) * WIDTH, *values.shape[1:]), np.nan)  # NaN is never in view
        padded[: len(values)] = values
        bounds[name] = np.moveaxis(padded.reshape(len(bounds), WIDTH, *values.shape[1:]), 1, -1)
    return bounds
