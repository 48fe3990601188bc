"""Each step's contacts and motion, boiled down by a kernel to a few flags for each thing.

A thing is a loose object, or a drawer, door or knob. Flags seldom change, so Python has little
to do.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np

from manipgym.envs.events.subjects import Hand
from manipgym.envs.jit.kernels import fixed_kernel, inner_kernel
from manipgym.envs.jit.vectors import Vector, add, dot, length, scale, store, subtract, vector
from manipgym.envs.perturb.physics import is_loose
from manipgym.envs.scene.scene import Scene
from manipgym.envs.sim.simulation import Simulation

NEAR, HELD, RAISED, MOVED, TIPPED = (1 << bit for bit in range(5))
ROBOT_LABEL = 1

_NEAR_M, _RAISED_M, _PUSHED_M, _WORKED_SHARE = 0.03, 0.02, 0.08, 0.1
_NEAR_S, _PINCHED_S, _LET_GO_S = 0.15, 0.1, 0.2
_TIPPED_COSINE = 0.64  # 50 degrees
_SQUEEZING_COSINE = 0.3
_HIT_M_PER_S = 0.1
_STILL_M, _STALLED_S = 0.01, 2.5
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


THING = np.dtype(
    [
        *((name, "i8") for name in ("body", "joint_address", "flags", "fingers", "pressed")),
        *((name, "i8") for name in ("near_steps", "pinched_steps", "touched_step", "hand")),
        *((name, "f8") for name in ("first_value", "travel", "pushed_m", "grasped_z_m")),
        *((name, "f8") for name in ("touched_z_m", "held_opening_m")),
        *((name, "f8", 3) for name in ("centre_m", "half_size_m", "position_m", "up")),
    ]
)
"""`joint_address` is -1 for a loose one. `fingers` has a bit for each that touches it, and
`pressed` for each that squeezes it. Its box and `up` are in its own frame."""
HAND = np.dtype(
    [
        *((name, "i8", 2) for name in ("finger_joints", "finger_addresses")),
        *(("body", "i8"), ("finger_signs", "f8", 2), ("opening_m", "f8")),
        *((name, "f8", 3) for name in ("grip_m", "anchor_m")),
        ("trail_m", "f8", (4, 3)),
    ]
)
"""`trail_m` has the grip's last places, the newest first."""
TOTALS = np.dtype(
    [
        *((name, "i8") for name in ("steps", "still_steps", "is_stalled")),
        *((name, "f8") for name in ("path_m", "jerk_squares_m2", "anchor_opening_m")),
    ]
)


class _Parts(NamedTuple):
    control_hz: float
    things: np.ndarray
    hands: np.ndarray
    totals: np.ndarray
    is_hit: np.ndarray
    geom_things: np.ndarray
    geom_fingers: np.ndarray
    geom_labels: np.ndarray
    is_geom_of_goal: np.ndarray
    qpos: np.ndarray
    xpos: np.ndarray
    xmat: np.ndarray
    xaxis: np.ndarray


class Signals:
    """It only reads the simulation."""

    def __init__(
        self,
        sim: Simulation,
        scene: Scene,
        hands: Sequence[Hand],
        goal_bodies: Sequence[int],
        control_hz: float,
    ) -> None:
        model, data, self._data = sim.model, sim.data, sim.data
        owners = np.where(is_loose(model), model.body_rootid, model.body_weldid)
        owners = np.where(scene.body_labels > ROBOT_LABEL, owners, 0)
        bodies = np.unique(owners[owners > 0])
        self.body_things = np.where(owners > 0, np.searchsorted(bodies, owners), -1)
        geom_things = self.body_things[model.geom_bodyid]
        self.things = np.zeros(len(bodies), THING)
        is_solid = (model.geom_contype | model.geom_conaffinity) > 0
        for index, body in enumerate(bodies):
            _describe(self.things[index], model, data, body, is_solid & (geom_things == index))
            self.stand_upright(index)
        self.hands, geom_fingers = _hands_of(model, hands)
        self.totals = np.zeros(1, TOTALS)
        self.is_hit = np.zeros(len(scene.labels), bool)
        """By label: whether the robot has run into it."""
        self._parts = _Parts(
            *(float(control_hz), self.things, self.hands, self.totals, self.is_hit),
            *(geom_things, geom_fingers, scene.body_labels[model.geom_bodyid].astype(np.int64)),
            (geom_things >= 0) & np.isin(geom_things, self.body_things[list(goal_bodies)]),
            *(data.qpos, data.xpos, data.xmat, data.xaxis),
        )
        self.update()

    def stand_upright(self, index: int) -> None:
        """Tilts are counted from how it stands now."""
        self.things["up"][index] = self._data.xmat[self.things["body"][index], 6:]

    def update(self) -> bool:
        """Call after each step. Returns whether any flag has changed."""
        contacts = self._data.contact
        return _update(self._parts, contacts.geom.copy(), contacts.frame.copy())


def _describe(
    thing: Any, model: mujoco.MjModel, data: mujoco.MjData, body: int, is_its: np.ndarray
) -> None:
    thing["body"], thing["position_m"], joint = body, data.xpos[body], model.body_jntadr[body]
    thing["joint_address"] = -1
    if model.jnt_type[joint] != mujoco.mjtJoint.mjJNT_FREE:
        thing["joint_address"] = address = model.jnt_qposadr[joint]
        thing["first_value"] = data.qpos[address]
        thing["travel"] = np.ptp(model.jnt_range[joint]) or 1
    if is_its.any():
        boxes, turns = model.geom_aabb[is_its, None], data.geom_xmat[is_its].reshape(-1, 3, 3)
        corners = (boxes[..., :3] + boxes[..., 3:] * _CORNERS) @ turns.transpose(0, 2, 1)
        corners = (corners + data.geom_xpos[is_its, None]).reshape(-1, 3) - data.xpos[body]
        corners = corners @ data.xmat[body].reshape(3, 3)
        low, high = corners.min(axis=0), corners.max(axis=0)
        thing["centre_m"], thing["half_size_m"] = (high + low) / 2, (high - low) / 2


def _hands_of(model: mujoco.MjModel, hands: Sequence[Hand]) -> tuple[np.ndarray, np.ndarray]:
    """And the number of each geom's finger, or -1."""
    records, geom_fingers = np.zeros(len(hands), HAND), np.full(model.ngeom, -1)
    for number, hand in enumerate(hands):
        record, fingers = records[number], [model.body(name).id for name in hand.fingers]
        record["body"], record["grip_m"] = model.body(hand.body).id, hand.grip_m
        record["finger_joints"] = joints = model.body_jntadr[fingers]
        record["finger_addresses"] = model.jnt_qposadr[joints]
        record["finger_signs"] = np.sign(model.jnt_range[joints].sum(axis=1))
        for side, finger in enumerate(fingers):
            geom_fingers[model.body_weldid[model.geom_bodyid] == finger] = 2 * number + side
    return records, geom_fingers


@fixed_kernel
def _update(parts: _Parts, geoms: np.ndarray, frames: np.ndarray) -> bool:
    speed_m_per_s = _follow_hands(parts)
    has_changed = _note_stall(parts)
    has_changed |= _read_contacts(parts, geoms, frames, speed_m_per_s > _HIT_M_PER_S)
    nearest = 0
    for hand in range(len(parts.hands)):
        nearest |= _nearest_bit(parts, hand)
    for index in range(len(parts.things)):
        thing = parts.things[index]
        thing.near_steps = thing.near_steps + 1 if nearest >> min(index, 62) & 1 else 0
        flags = _flags_of(parts, thing)
        has_changed |= flags != thing.flags
        thing.flags = flags
    parts.totals[0].steps += 1
    return has_changed


@inner_kernel
def _turned(matrix: np.ndarray, a: Vector) -> Vector:
    return dot(matrix[0:], a), dot(matrix[3:], a), dot(matrix[6:], a)


@inner_kernel
def _follow_hands(parts: _Parts) -> float:
    """Returns the highest speed of a grip in the last two steps."""
    totals, longest_m = parts.totals[0], 0.0
    for hand in parts.hands:
        trail = hand.trail_m
        grip = add(
            vector(parts.xpos[hand.body]), _turned(parts.xmat[hand.body], vector(hand.grip_m))
        )
        for age in range(3, 0, -1):
            store(trail[age], vector(trail[age - 1]) if totals.steps else grip)
        store(trail[0], grip)
        step_m = length(subtract(grip, vector(trail[1])))
        middle = subtract(vector(trail[1]), vector(trail[2]))
        jerk = subtract(subtract(grip, vector(trail[3])), scale(middle, 3.0))
        totals.path_m += step_m
        totals.jerk_squares_m2 += dot(jerk, jerk)
        longest_m = max(longest_m, step_m, length(middle))
        hand.opening_m = 0.0
        for side in range(2):
            hand.opening_m += hand.finger_signs[side] * parts.qpos[hand.finger_addresses[side]]
    return longest_m * parts.control_hz


@inner_kernel
def _note_stall(parts: _Parts) -> bool:
    totals, moved_m, opening_m = parts.totals[0], 0.0, 0.0
    for hand in parts.hands:
        moved_m = max(moved_m, length(subtract(vector(hand.trail_m[0]), vector(hand.anchor_m))))
        opening_m += hand.opening_m
    totals.still_steps += 1
    if max(moved_m, abs(opening_m - totals.anchor_opening_m)) > _STILL_M:
        totals.still_steps, totals.anchor_opening_m = 0, opening_m
        for hand in parts.hands:
            store(hand.anchor_m, vector(hand.trail_m[0]))
    was_stalled = totals.is_stalled
    totals.is_stalled = totals.still_steps >= _STALLED_S * parts.control_hz
    return totals.is_stalled != was_stalled


@inner_kernel
def _read_contacts(parts: _Parts, geoms: np.ndarray, frames: np.ndarray, is_fast: bool) -> bool:
    """Returns whether the robot has run into something new."""
    has_hit = False
    for thing in parts.things:
        thing.fingers = thing.pressed = 0
    for contact in range(len(geoms)):
        for end in range(2):
            own, other = geoms[contact, end], geoms[contact, 1 - end]
            if parts.geom_labels[own] != ROBOT_LABEL:
                continue
            finger, label = parts.geom_fingers[own], parts.geom_labels[other]
            if finger >= 0 and parts.geom_things[other] >= 0:
                # A normal points from the first geom to the second.
                push = scale(vector(frames[contact]), 2.0 * end - 1)
                _note_touch(parts, parts.things[parts.geom_things[other]], finger, push)
            are_one_hands = finger >= 0 and parts.geom_fingers[other] == finger ^ 1
            if is_fast and not (are_one_hands or parts.is_geom_of_goal[other]):
                has_hit |= not parts.is_hit[label]
                parts.is_hit[label] = True
    return has_hit


@inner_kernel
def _note_touch(parts: _Parts, thing: Any, finger: int, push: Vector) -> None:
    """Fingers that press on top of something both touch it, but it does not push them apart."""
    hand, side = parts.hands[finger >> 1], finger & 1
    thing.fingers |= 1 << finger
    opening = scale(vector(parts.xaxis[hand.finger_joints[side]]), hand.finger_signs[side])
    if dot(push, opening) > _SQUEEZING_COSINE:
        thing.pressed |= 1 << finger


@inner_kernel
def _nearest_bit(parts: _Parts, hand: int) -> int:
    """Of the thing that an empty hand is at. The smaller wins, as for a bowl in a drawer."""
    nearest, least_m = 0, np.inf
    for index in range(min(len(parts.things), 62)):
        thing = parts.things[index]
        if thing.flags & HELD and thing.hand == hand:
            return 1 << index
        gap_m = _gap_m(parts, thing, vector(parts.hands[hand].trail_m[0]))
        if thing.fingers >> 2 * hand & 3:
            gap_m = min(gap_m, _NEAR_M)
        rank_m = gap_m + 0.1 * length(vector(thing.half_size_m))
        if gap_m <= _NEAR_M and rank_m < least_m:
            nearest, least_m = 1 << index, rank_m
    return nearest


@inner_kernel
def _gap_m(parts: _Parts, thing: Any, point: Vector) -> float:
    offset, turn, square = (
        subtract(point, vector(parts.xpos[thing.body])),
        parts.xmat[thing.body],
        0.0,
    )
    for axis in range(3):
        along_m = dot(turn[axis::3], offset) - thing.centre_m[axis]
        square += max(abs(along_m) - thing.half_size_m[axis], 0.0) ** 2
    return np.sqrt(square)


@inner_kernel
def _flags_of(parts: _Parts, thing: Any) -> int:
    position = vector(parts.xpos[thing.body])
    flags = NEAR * (thing.near_steps >= _NEAR_S * parts.control_hz) | thing.flags & MOVED
    is_held = _is_held(parts, thing, position[2])
    flags |= HELD * is_held
    if thing.joint_address >= 0:
        change = abs(parts.qpos[thing.joint_address] - thing.first_value)
        return flags | MOVED * (change > _WORKED_SHARE * thing.travel)
    if is_held:
        flags |= thing.flags & RAISED | RAISED * (position[2] > thing.grasped_z_m + _RAISED_M)
    elif dot(parts.xmat[thing.body, 6:], thing.up) < _TIPPED_COSINE:
        flags |= TIPPED
    if thing.fingers and not flags & RAISED:
        x_m, y_m, _ = subtract(position, vector(thing.position_m))
        thing.pushed_m += np.hypot(x_m, y_m)
    store(thing.position_m, position)
    return flags | MOVED * (thing.pushed_m > _PUSHED_M)


@inner_kernel
def _is_held(parts: _Parts, thing: Any, height_m: float) -> bool:
    """From a pinch until no finger touches it, so that a handover is one hold."""
    is_pinched, steps = False, parts.totals[0].steps
    for hand in range(len(parts.hands)):
        if thing.pressed >> 2 * hand & 3 == 3:
            is_pinched, thing.hand = True, hand
            thing.held_opening_m = parts.hands[hand].opening_m
    thing.pinched_steps = thing.pinched_steps + 1 if is_pinched else 0
    if thing.fingers:
        thing.touched_step = steps
    if is_pinched:
        thing.touched_z_m = height_m
    if thing.flags & HELD:
        return steps - thing.touched_step < _LET_GO_S * parts.control_hz
    if thing.pinched_steps == 1:
        thing.grasped_z_m = height_m
    return thing.pinched_steps >= _PINCHED_S * parts.control_hz
