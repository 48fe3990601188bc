"""Meshes cut into small clusters of triangles, the form in which the kernels read them."""

from collections.abc import Iterator

import mujoco
import numpy as np

from manipgym.assets.cache import Arrays
from manipgym.envs.render.cpu.records import BOUNDS, CLUSTER, CLUSTER_SIZE, TRIANGLE_BITS, VERTEX
from manipgym.envs.scene.decoding import Asset, decode

_FLAT_BELOW_COSINE = 0.8
_NEVER_CULLED = 2.0


def load_mesh(asset: Asset) -> Arrays:
    return decode(asset, _from_model, "clusters1")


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
    """From (triangles, 3, 3) arrays. Triangle `t` of cluster `c` gets the number 64 c + t."""
    vertices, corners = _unique_rows(np.concatenate([positions, normals, coordinates], axis=2))
    points, triangles = _unique_rows(positions)
    face_normals = _face_normals(positions)
    has_area = np.flatnonzero(face_normals.any(axis=1))
    groups = list(_split(has_area, triangles, positions.mean(axis=1), face_normals))
    if len(groups) * CLUSTER_SIZE > 1 << TRIANGLE_BITS:
        raise ValueError(f"A mesh of {len(positions):,} triangles is too large for renderer='cpu'.")

    bounds, clusters = np.zeros(len(groups), BOUNDS), np.zeros(len(groups), CLUSTER)
    cluster_corners = np.zeros((len(groups), CLUSTER_SIZE, 3), np.int32)
    for index, group in enumerate(groups):
        used, local = np.unique(triangles[group], return_inverse=True)
        cluster = clusters[index]
        cluster["point_count"], cluster["triangle_count"] = len(used), len(group)
        cluster["points"][:, : len(used)] = points[used].T
        cluster["triangles"][: len(group)] = local.reshape(-1, 3)
        cluster_corners[index, : len(group)] = corners[group]
        bounds[index] = (*_sphere(points[used]), *_cone(face_normals[group]))
    return {
        "radius": np.array([np.linalg.norm(points, axis=1).max()], np.float64),
        "bounds": bounds,
        "clusters": clusters,
        "corners": cluster_corners,
        "vertices": vertices.view(VERTEX)[:, 0],
    }


def _unique_rows(per_corner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.ascontiguousarray(per_corner, np.float32).reshape(-1, per_corner.shape[2])
    as_bytes = rows.view(f"V{rows.strides[0]}")[:, 0]
    _, first, inverse = np.unique(as_bytes, return_index=True, return_inverse=True)
    return rows[first], inverse.reshape(-1, 3)


def _face_normals(positions: np.ndarray) -> np.ndarray:
    corners = positions.astype(np.float64)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)


def _split(
    group: np.ndarray, triangles: np.ndarray, centres: np.ndarray, normals: np.ndarray
) -> Iterator[np.ndarray]:
    """Halve by position or by facing, whichever varies more, until each part fits a cluster."""
    if len(group) <= CLUSTER_SIZE and len(np.unique(triangles[group])) <= CLUSTER_SIZE:
        yield group
        return
    spread = centres[group].std(axis=0).max()
    features = np.hstack([centres[group], 2.5 * spread * normals[group]])
    order = np.argsort(features[:, features.std(axis=0).argmax()], kind="stable")
    for half in np.array_split(group[order], 2):
        yield from _split(half, triangles, centres, normals)


def _sphere(points: np.ndarray) -> tuple[np.ndarray, float]:
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    return centre, 1.001 * float(np.linalg.norm(points - centre, axis=1).max())


def _cone(normals: np.ndarray) -> tuple[np.ndarray, float]:
    axis = normals.sum(axis=0)
    axis /= max(np.linalg.norm(axis), 1e-9)
    cosine = (normals @ axis).min() - 1e-4
    return axis, np.sqrt(1 - cosine**2) if cosine > 0 else _NEVER_CULLED
