"""The flat observation of `obs_type="state"`: the robot, every object, and the goal."""

import mujoco
import numpy as np

from manipgym.envs.libero import panda
from manipgym.envs.libero.goal import Goal, joints_of, owner_of
from manipgym.envs.libero.scenes import LiberoScene, root_body
from manipgym.envs.sim.simulation import Simulation
from manipgym.envs.spec import Field, VectorSpec
from manipgym.registry.problem import PREDICATES, Problem

OBJECT_SLOTS, GOAL_SLOTS, JOINTS_PER_OBJECT = 16, 3, 3
_LIMIT = 100.0

_MOTION = (
    ("position", 3, "m", "world"),
    ("rotation", 6, "the first two rows of the matrix", "world"),
    ("angular_velocity", 3, "rad/s", "world"),
    ("linear_velocity", 3, "m/s", "world"),
)
_ROBOT = (
    ("joints", 9, "rad, and m for the fingers", "joint"),
    ("joint_velocities", 9, "rad/s, and m/s for the fingers", "joint"),
    ("gripper_command", 1, "-1 is open, 1 is closed", "none"),
)
_OBJECT = (
    ("present", 1, "0 marks padding", "none"),
    ("goal_role", 2, "1 if the goal names it as a subject, as a target", "none"),
    *_MOTION,
    ("from_grip", 3, "m", "world"),
    ("joints", JOINTS_PER_OBJECT, "rad or m", "joint"),
    ("joint_velocities", JOINTS_PER_OBJECT, "rad/s or m/s", "joint"),
)
_GOAL = (
    ("predicate", len(PREDICATES), f"one-hot: {', '.join(PREDICATES)}", "none"),
    ("holds", 1, "0 or 1", "none"),
    ("subject_from_grip", 3, "m", "world"),
    ("target_from_subject", 3, "m", "world"),
)
_BLOCKS = [
    ("grip_", _MOTION),
    ("robot_", _ROBOT),
    *((f"object{slot}_", _OBJECT) for slot in range(OBJECT_SLOTS)),
    *((f"goal{slot}_", _GOAL) for slot in range(GOAL_SLOTS)),
]
SPEC = VectorSpec(
    tuple(
        Field(prefix + name, size, unit, frame, _LIMIT)
        for prefix, fields in _BLOCKS
        for name, size, unit, frame in fields
    )
)
_SLICES = SPEC.slices


class StateObserver:
    """Object slots follow the scene's segmentation labels: objects first, then fixtures."""

    def __init__(self, problem: Problem, scene: LiberoScene, sim: Simulation, goal: Goal) -> None:
        self._sim, self._goal = sim, goal
        model, names = sim.model, list(scene.footprints)
        self._site = model.site(panda.GRIP_SITE).id
        self._bodies = np.array([model.body(root_body(name)).id for name in names])
        self._constants = np.zeros(SPEC.space().shape)
        self._goal_positions = []
        subjects, targets = ({owner_of(problem, p[i]) for p in problem.goal} for i in (1, 2))
        for slot, name in enumerate(names):
            self._constants[_SLICES[f"object{slot}_present"]] = 1
            self._constants[_SLICES[f"object{slot}_goal_role"]] = name in subjects, name in targets
        for slot, predicate in enumerate(problem.goal):
            self._constants[_SLICES[f"goal{slot}_predicate"]] = [
                predicate.name == p for p in PREDICATES
            ]
            ends = (predicate.subject, predicate.target or predicate.subject)
            self._goal_positions.append([goal.position(name, sim.seen) for name in ends])
        self._fixture_joints = {
            slot: joints_of(model, problem, name)
            for slot, name in enumerate(names)
            if name in problem.fixtures
        }

    def observe(self, gripper_command: np.ndarray) -> np.ndarray:
        model, seen = self._sim.model, self._sim.seen
        state, grip = self._constants.copy(), seen.site_xpos[self._site]
        self._write_motion(
            state, "grip", mujoco.mjtObj.mjOBJ_SITE, self._site, grip, seen.site_xmat
        )
        _write(state, "robot_joints", seen.qpos[:9], seen.qvel[:9], gripper_command)
        for slot, body in enumerate(self._bodies):
            position = seen.xpos[body]
            self._write_motion(
                state, f"object{slot}", mujoco.mjtObj.mjOBJ_XBODY, body, position, seen.xmat
            )
            _write(state, f"object{slot}_from_grip", position - grip)
        for slot, joints in self._fixture_joints.items():
            _write(state, f"object{slot}_joints", seen.qpos[model.jnt_qposadr[joints]])
            _write(state, f"object{slot}_joint_velocities", seen.qvel[model.jnt_dofadr[joints]])
        for slot, holds in enumerate(self._goal.verdicts()):
            subject, target = self._goal_positions[slot]
            _write(state, f"goal{slot}_holds", np.array([holds]), subject - grip, target - subject)
        return state.clip(-_LIMIT, _LIMIT).astype(np.float32)

    def _write_motion(
        self,
        state: np.ndarray,
        owner: str,
        kind: mujoco.mjtObj,
        index: int,
        position: np.ndarray,
        rotations: np.ndarray,
    ) -> None:
        velocity = np.empty(6)
        mujoco.mj_objectVelocity(self._sim.model, self._sim.seen, kind, index, velocity, False)
        _write(state, f"{owner}_position", position, rotations[index, :6], velocity)


def _write(state: np.ndarray, first_field: str, *parts: np.ndarray) -> None:
    """Fill the fields from `first_field` on."""
    start = _SLICES[first_field].start
    for part in parts:
        state[start : start + len(part)] = part
        start += len(part)
