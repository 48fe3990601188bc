"""A hint by which threads that step envs take turns at the Python between their kernels.

Without cameras that Python takes about 0.1 ms. NumPy and MuJoCo let go of the GIL many times in it,
and each time may wake a thread that sleeps on the GIL. So a thread that comes out of a physics
kernel spins until the other has gone into one. It soon stops waiting, so no result depends on this.
"""

import numpy as np

from manipgym.envs.kernels import exchange, kernel, peek

TURN = np.zeros(1, np.int64)
"""1 while some thread has it."""
_MOST_SPINS = 50_000  # about a third of a millisecond


@kernel
def take(turn: np.ndarray) -> None:
    for _ in range(_MOST_SPINS):
        if not peek(turn.ctypes.data) and not exchange(turn.ctypes.data, 1):
            return


@kernel
def give_up(turn: np.ndarray) -> None:
    exchange(turn.ctypes.data, 0)


@kernel
def give_up_until(turn: np.ndarray, flag: np.ndarray) -> bool:
    """Whether the flag was raised in time, and the turn taken again."""
    give_up(turn)
    for _ in range(_MOST_SPINS):
        if peek(flag.ctypes.data):
            take(turn)
            return True
    return False
