"""The DINO distance, with the real weights of facebook/dinov2-small."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from manipgym.diagnostics import Broken, CopyLastFrame, Dino
from support.world_models import noisy, rollouts

pytestmark = pytest.mark.peers


@pytest.fixture(scope="module")
def distances():
    dino, window = Dino(), rollouts("libero")[0].window
    short = type(window)(
        **vars(window) | {"frames": window.frames[:3], "actions": window.actions[:3]}
    )

    def distances(spoil):
        futures = np.reshape(spoil(short), (-1, *short.frames.shape))
        return {name: curve[1:].mean() for name, curve in dino.curves(short, futures).items()}

    return distances


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda frames, size: noisy(frames, 8 * size),
        lambda frames, size: gaussian_filter(frames, 0.6 * size, axes=(1, 2)),
        lambda frames, size: np.roll(frames, 2 * size, axis=2),
    ],
    ids=["noise", "blur", "shift"],
)
def test_it_rises_with_each_corruption(distances, corrupt):
    found = [
        distances(lambda window, size=size: corrupt(window.frames, size)) for size in (0, 1, 4)
    ]
    for name in ("dino", "dino_moving", "dino_robot", "dino_objects"):
        none, slight, heavy = (each[name] for each in found)
        assert none < 1e-5 < slight < heavy


def test_it_ranks_good_naive_and_broken(distances):
    good = distances(lambda window: noisy(window.frames, 1))
    naive, broken = (
        distances(lambda window, model=model: model.predict(window.context, window.actions))
        for model in (CopyLastFrame(), Broken(samples=1))
    )
    for name in ("dino", "dino_moving", "dino_robot"):
        assert good[name] < naive[name] < broken[name]


def test_a_mask_says_where_the_fault_is(distances):
    def without_objects(window):
        return np.where(window.segmentation[:3, ..., None] > 1, np.uint8(128), window.frames)

    found = distances(without_objects)
    assert found["dino_objects"] > 1.5 * found["dino"]
    assert found["dino_objects"] > 2 * found["dino_robot"]
