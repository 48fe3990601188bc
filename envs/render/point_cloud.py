"""What some cameras see, as points in the world."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from manipgym.envs.render.camera_matrices import CameraMatrices
from manipgym.envs.render.interface import MAX_DEPTH_M, Frame


class PointCloud(NamedTuple):
    """A row for each pixel that shows a surface, one camera after another."""

    points: np.ndarray
    """(N, 3) float32, in metres in the world's frame."""
    colors: np.ndarray
    """(N, 3) uint8 RGB, without sensor noise."""
    labels: np.ndarray
    """(N,) uint8 indices into `segmentation_labels`."""

    @classmethod
    def of(cls, sights: Iterable[tuple[Frame, CameraMatrices]]) -> "PointCloud":
        """From frames with depth and segmentation, and matrices in the same orientation."""
        parts = []
        for (image, depth, labels), matrices in sights:
            assert depth is not None and labels is not None
            is_seen = depth < MAX_DEPTH_M
            parts.append((matrices.unproject(depth)[is_seen], image[is_seen], labels[is_seen]))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))
