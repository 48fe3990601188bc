"""MuJoCo 3.3 is the benchmark. This is what it takes to run on later releases, and to say so."""

import functools
import warnings

import mujoco
import numpy as np

_IS_MASS_BY_ROWS = not hasattr(mujoco.MjData, "qM")


def is_comparable(mujoco_version: str) -> bool:
    """Whether scores under this release can stand beside published ones."""
    return mujoco_version.startswith("3.3.")


IS_COMPARABLE = is_comparable(mujoco.__version__)
INFO = {} if IS_COMPARABLE else {"is_comparable": False}
"""Added to every `info`."""


def caveat(mujoco_version: str) -> str:
    return (
        f"Scores under MuJoCo {mujoco_version} are not comparable with published ones, since its "
        "contacts differ from those of MuJoCo 3.3. For that one, use Python 3.13 or older and "
        '`pip install "mujoco<3.4"`.'
    )


@functools.cache
def warn_once() -> None:
    if not IS_COMPARABLE:
        warnings.warn(caveat(mujoco.__version__), stacklevel=1)


def chain_mass(data: mujoco.MjData, joints: int) -> tuple[np.ndarray, np.ndarray]:
    """MuJoCo's live sparse mass matrix, and the place in it of each entry of the first joints'.

    Those joints have to form one chain.
    """
    indices = np.indices((joints, joints))
    row, column = indices.max(0), indices.min(0)
    start = row * (row + 1) // 2
    # The older form has each joint's entry with itself first, and then those with its ancestors.
    return (data.M, start + column) if _IS_MASS_BY_ROWS else (data.qM, start + row - column)
