"""The parts of the flat `"state"` observation that all families share: frames, and object slots."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from manipgym.envs.jit.kernels import inner_kernel
from manipgym.envs.jit.vectors import add, cross, store, subtract, vector
from manipgym.envs.sim.simulation import Simulation
from manipgym.envs.spec import Field, VectorSpec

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
MOTION_SIZE = sum(size for _, size, _, _ in MOTION)
_MARKS = 3  # `present` and `goal_role`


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
        Field(prefix + name, size, unit, frame, _LIMIT)
        for prefix, fields in blocks
        for name, size, unit, frame in fields
    )
    return VectorSpec(tuple(named))


class StateBuffer:
    """The whole vector, as views that are filled in place and keep what does not change."""

    def __init__(self, spec: VectorSpec) -> None:
        self.values, self._used = np.zeros(spec.size), 0

    def next_part(self, *shape: int) -> np.ndarray:
        start, self._used = self._used, self._used + math.prod(shape)
        return self.values[start : self._used].reshape(shape)


@inner_kernel
def finish(values: np.ndarray, observation: np.ndarray) -> None:
    """As `within_limits`."""
    for i, value in enumerate(values):
        observation[i] = max(value, -_LIMIT) if value < _LIMIT else _LIMIT


class Trees(NamedTuple):
    """Live views, from which the velocity of any point of a body follows."""

    roots: np.ndarray
    velocities: np.ndarray
    centres: np.ndarray


@inner_kernel
def fill_motion(
    trees: Trees, body: int, position: np.ndarray, rotation: np.ndarray, row: np.ndarray
) -> None:
    """The `MOTION` of a frame that moves with `body`."""
    angular = vector(trees.velocities[body])
    # MuJoCo gives the linear velocity at the centre of mass of the body's tree.
    lever = subtract(vector(position), vector(trees.centres[trees.roots[body]]))
    store(row, vector(position))
    store(row[3:], vector(rotation))
    store(row[6:], vector(rotation[3:]))
    store(row[9:], angular)
    store(row[12:], add(vector(trees.velocities[body, 3:]), cross(angular, lever)))


class ObjectSlots(NamedTuple):
    """A slot's joints are its object's hinges and slides."""

    rows: np.ndarray
    bodies: np.ndarray
    has_joint: np.ndarray
    position_places: np.ndarray
    speed_places: np.ndarray
    trees: Trees
    xpos: np.ndarray
    xmat: np.ndarray
    qpos: np.ndarray
    qvel: np.ndarray

    @classmethod
    def of(
        cls,
        sim: Simulation,
        buffer: StateBuffer,
        grip_count: int,
        bodies: Sequence[int],
        subjects: Collection[int],
        targets: Collection[int],
    ) -> "ObjectSlots":
        """The last three hold root bodies."""
        model, observed = sim.model, sim.observed_data
        width = _MARKS + MOTION_SIZE + 3 * grip_count + 2 * JOINTS_PER_OBJECT
        rows = buffer.next_part(OBJECT_SLOTS, width)
        joints = np.zeros((len(bodies), JOINTS_PER_OBJECT), int)
        has_joint = np.zeros(joints.shape)
        roots = np.where(
            model.jnt_type == mujoco.mjtJoint.mjJNT_FREE, -1, model.body_rootid[model.jnt_bodyid]
        )
        for slot, body in enumerate(bodies):
            own = np.flatnonzero(roots == body)[:JOINTS_PER_OBJECT]
            joints[slot, : len(own)], has_joint[slot, : len(own)] = own, 1
            rows[slot, :_MARKS] = 1, body in subjects, body in targets
        places = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        trees = Trees(model.body_rootid, observed.cvel, observed.subtree_com)
        live = observed.xpos, observed.xmat, observed.qpos, observed.qvel
        return cls(rows, np.array(bodies), has_joint, *places, trees, *live)


@inner_kernel
def fill_slots(slots: ObjectSlots, grip_motions: np.ndarray) -> None:
    for slot, body in enumerate(slots.bodies):
        row = slots.rows[slot, _MARKS:]
        fill_motion(slots.trees, body, slots.xpos[body], slots.xmat[body], row)
        for grip in range(len(grip_motions)):
            store(row[MOTION_SIZE + 3 * grip :], subtract(vector(row), vector(grip_motions[grip])))
        joints, speeds = row[-2 * JOINTS_PER_OBJECT :], row[-JOINTS_PER_OBJECT:]
        for i, is_present in enumerate(slots.has_joint[slot]):
            joints[i] = slots.qpos[slots.position_places[slot, i]] * is_present
            speeds[i] = slots.qvel[slots.speed_places[slot, i]] * is_present
