"""The room's cameras, and moving lift2's chassis cameras as LIBERO-plus moves its main one."""

import dataclasses

import mujoco
import numpy as np

from manipgym.envs.jit import rotations
from manipgym.envs.perturb.camera import shifted_pose
from manipgym.envs.render.own_cameras import mount_looking_at
from manipgym.registry.libero.variants import CameraShift

ROOM_CAMERAS = {
    "birdview": mount_looking_at((0.5, 0, 3.5), (0.5, 0, 0)),
    "sideview": mount_looking_at((0.2, 2, 1.8), (0.5, 0, 0.7)),
}
"""Ours, since EBench has none. A view from the front would be behind the wall in some rooms."""
# LIBERO's camera faces backwards along x, and these forwards, so we work half a turn round.
_HALF_TURN = np.diag([-1.0, -1.0, 1.0])
_PIVOT_DISTANCES_M = {"top": 0.4, "overlook": 0.9}
"""Along each camera's axis, to about the height of the work."""


def shift_cameras(model: mujoco.MjModel, shift: CameraShift) -> None:
    # The robot's own head is right behind the top camera.
    shifts = {"overlook": shift, "top": dataclasses.replace(shift, distance_percent=100)}
    for name, shift in shifts.items():
        camera = model.camera(name)
        place, turn = _HALF_TURN @ camera.pos, _HALF_TURN @ rotations.from_quaternion(camera.quat)
        pivot = place - _PIVOT_DISTANCES_M[name] * turn[:, 2]
        place, quaternion = shifted_pose(
            place.tolist(), rotations.quaternion_of(turn).tolist(), shift, pivot.tolist()
        )
        camera.pos = _HALF_TURN @ place
        camera.quat = rotations.quaternion_of(_HALF_TURN @ rotations.from_quaternion(quaternion))
