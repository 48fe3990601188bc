"""Joint-space control of the arm: robosuite's JOINT_POSITION, made fit for far targets."""

import math
from typing import Any

import numpy as np

from manipgym.envs.jit.kernels import inner_kernel
from manipgym.envs.sim.osc import JOINTS, inner_product

STIFFNESS = 150.0
"""In 1/s^2, since the mass matrix scales it. It is that of LIBERO's operational-space control."""
DAMPING = 2 * math.sqrt(STIFFNESS)
MAX_OFFSET_RAD = 0.25
"""This holds the speed to 1.5 rad/s, from which the weakest motor can still brake in time."""


@inner_kernel
def compute_torques(arm: Any, targets: np.ndarray, engine: Any) -> None:
    """Pull the joints straight towards their targets, or as near as their ranges allow.

    The pull is cut alike for all joints, until the motors can give it. If each torque were clipped
    by itself, the strong joints would fling the wrist backwards. So would the air's drag.
    """
    offsets, ranges, share = arm.posture, engine.joint_range, 1.0
    for joint in range(JOINTS):
        target = min(max(targets[joint], ranges[joint, 0]), ranges[joint, 1])
        offsets[joint] = target - arm.joints[joint]
        share = min(share, MAX_OFFSET_RAD / max(abs(offsets[joint]), MAX_OFFSET_RAD))
    for joint in range(JOINTS):
        momentum = inner_product(arm.mass[joint], arm.joint_speeds)
        arm.torques[joint] = -DAMPING * momentum - engine.passive_forces[joint]
        pull = STIFFNESS * inner_product(arm.mass[joint], offsets)
        if pull != 0:
            limit = engine.ctrl_range[joint, 1 if pull > 0 else 0]
            share = min(share, (limit - engine.bias_forces[joint] - arm.torques[joint]) / pull)
    for joint in range(JOINTS):
        arm.torques[joint] += max(share, 0.0) * STIFFNESS * inner_product(arm.mass[joint], offsets)
