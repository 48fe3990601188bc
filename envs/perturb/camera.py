"""Moving a camera as LIBERO-plus does."""

from collections.abc import Sequence

import mujoco
import numpy as np

from manipgym.registry.libero.variants import CameraShift

_Y, _Z = np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, 1.0])
_DECIMALS = 4  # upstream rounds after every move, even a move by nothing


def shifted_pose(
    position: Sequence[float],
    quaternion: Sequence[float],
    shift: CameraShift,
    pivot: Sequence[float],
) -> tuple[np.ndarray, np.ndarray]:
    """The position and unit quaternion after `shift`, in the frame of the arguments."""
    place, turn, centre = np.array(position), np.array(quaternion), np.array(pivot)
    orbits = [(_Y, -shift.elevation_deg)] if shift.elevation_deg else []
    # 330 degrees, as upstream has it, and -30 fall on different sides of a rounding tie.
    for axis, degrees in [*orbits, (_Z, shift.azimuth_deg % 360)]:
        offset = np.empty(3)
        mujoco.mju_rotVecQuat(offset, place - centre, _rotation(axis, degrees))
        place, turn = (centre + offset).round(_DECIMALS), _turned(turn, axis, degrees)
    place = centre + (place - centre) * (shift.distance_percent / 100)
    place = np.array([round(x, _DECIMALS) for x in place.tolist()])  # NumPy rounds ties otherwise
    for axis, degrees in ((_Z, shift.yaw_deg), (_Y, -shift.pitch_deg)):
        if degrees:
            turn = _turned(turn, axis, degrees)
    return place, turn / np.linalg.norm(turn)


def _rotation(axis: np.ndarray, degrees: float) -> np.ndarray:
    quaternion = np.empty(4)
    mujoco.mju_axisAngle2Quat(quaternion, axis, np.radians(degrees))
    return quaternion


def _turned(quaternion: np.ndarray, axis: np.ndarray, degrees: float) -> np.ndarray:
    result = np.empty(4)
    mujoco.mju_mulQuat(result, _rotation(axis, degrees), quaternion / np.linalg.norm(quaternion))
    return result.round(_DECIMALS)
