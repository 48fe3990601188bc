"""A vector env's batches of observations, and their bounds."""

from typing import Any

import numpy as np
from gymnasium import spaces


def put_row(batch: Any, index: int, observation: Any) -> None:
    if isinstance(batch, dict):
        for key, rows in batch.items():
            rows[index] = observation[key]
    else:
        batch[index] = observation


def shrink_bounds(space: spaces.Space, batch_axes: int = 0) -> None:
    """Make pictures' bounds read-only views of one number. They outweigh the pictures."""
    for box in space.values() if isinstance(space, spaces.Dict) else [space]:
        if isinstance(box, spaces.Box) and len(box.shape) > 1 + batch_axes and box.low.size:
            for name in ("low", "high", "bounded_below", "bounded_above"):
                if (bound := getattr(box, name)).min() == bound.max():
                    setattr(box, name, np.broadcast_to(bound.flat[0], bound.shape))
