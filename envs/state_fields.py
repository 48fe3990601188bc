"""The parts of the flat `"state"` observation that all families share: frames, and object slots."""

from collections.abc import Collection, Sequence

import mujoco
import numpy as np

from manipgym.envs.kernels import kernel
from manipgym.envs.spec import Field, VectorSpec, within_limits
from manipgym.envs.vectors import add, cross, store, subtract, vector

OBJECT_SLOTS, JOINTS_PER_OBJECT = 16, 3
_LIMIT = 100.0

Fields = tuple[tuple[str, int, str, str], ...]
"""Each field's name, size, unit and frame."""

MOTION: Fields = (
    ("position", 3, "m", "world"),
    ("rotation", 6, "the first two rows of the matrix", "world"),
    ("angular_velocity", 3, "rad/s", "world"),
    ("linear_velocity", 3, "m/s", "world"),
)
_MOTION_SIZE = sum(size for _, size, _, _ in MOTION)


def object_blocks(grips: Sequence[str]) -> list[tuple[str, Fields]]:
    fields = (
        ("present", 1, "0 marks padding", "none"),
        ("goal_role", 2, "1 if the goal names it as a subject, as a target", "none"),
        *MOTION,
        *((f"from_{grip}", 3, "m", "world") for grip in grips),
        ("joints", JOINTS_PER_OBJECT, "rad or m", "joint"),
        ("joint_velocities", JOINTS_PER_OBJECT, "rad/s or m/s", "joint"),
    )
    return [(f"object{slot}_", fields) for slot in range(OBJECT_SLOTS)]


def spec_of(blocks: Sequence[tuple[str, Fields]]) -> VectorSpec:
    """From blocks of fields, each with a prefix for their names."""
    named = (
        (prefix + name, size, unit, frame)
        for prefix, fields in blocks
        for name, size, unit, frame in fields
    )
    return VectorSpec(tuple(Field(*field, _LIMIT) for field in named))


def as_state(*parts: np.ndarray | Sequence[float]) -> np.ndarray:
    return within_limits(np.concatenate(parts, axis=None), _LIMIT)


def motion_of(
    model: mujoco.MjModel,
    data: mujoco.MjData,
    bodies: np.ndarray,
    positions: np.ndarray,
    rotations: np.ndarray,
) -> np.ndarray:
    """A row of `MOTION` for each of some frames that move with `bodies`."""
    rows = np.empty((len(bodies), _MOTION_SIZE))
    _fill_motion(bodies, model.body_rootid, positions, rotations, data.cvel, data.subtree_com, rows)
    return rows


@kernel
def _fill_motion(
    bodies: np.ndarray,
    roots: np.ndarray,
    positions: np.ndarray,
    rotations: np.ndarray,
    velocities: np.ndarray,
    tree_centres: np.ndarray,
    rows: np.ndarray,
) -> None:
    for index, body in enumerate(bodies):
        row, position, angular = rows[index], vector(positions[index]), vector(velocities[body])
        # MuJoCo gives the linear velocity at the centre of mass of the body's tree.
        lever = subtract(position, vector(tree_centres[roots[body]]))
        store(row, position)
        store(row[3:], vector(rotations[index]))
        store(row[6:], vector(rotations[index, 3:]))
        store(row[9:], angular)
        store(row[12:], add(vector(velocities[body, 3:]), cross(angular, lever)))


class ObjectSlots:
    def __init__(
        self,
        model: mujoco.MjModel,
        bodies: Sequence[int],
        subjects: Collection[int],
        targets: Collection[int],
    ) -> None:
        """All three hold root bodies. A slot's joints are its object's hinges and slides."""
        self._model, self._bodies = model, np.array(bodies)
        self._marks = np.array([(1, body in subjects, body in targets) for body in bodies], float)
        self._joints = np.zeros((len(bodies), JOINTS_PER_OBJECT), int)
        self._has_joint = np.zeros(self._joints.shape)
        roots = np.where(
            model.jnt_type == mujoco.mjtJoint.mjJNT_FREE, -1, model.body_rootid[model.jnt_bodyid]
        )
        for slot, body in enumerate(bodies):
            joints = np.flatnonzero(roots == body)
            self._joints[slot, : len(joints)], self._has_joint[slot, : len(joints)] = joints, 1
        self._position_places = model.jnt_qposadr[self._joints]
        self._speed_places = model.jnt_dofadr[self._joints]

    def observe(self, data: mujoco.MjData, grip_positions: np.ndarray) -> np.ndarray:
        bodies, positions = self._bodies, data.xpos[self._bodies]
        parts = (
            self._marks,
            motion_of(self._model, data, bodies, positions, data.xmat[bodies]),
            (positions[:, None] - grip_positions).reshape(len(bodies), -1),
            data.qpos[self._position_places] * self._has_joint,
            data.qvel[self._speed_places] * self._has_joint,
        )
        rows = np.zeros((OBJECT_SLOTS, sum(part.shape[1] for part in parts)))
        np.concatenate(parts, axis=1, out=rows[: len(bodies)])
        return rows
