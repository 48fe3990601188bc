"""LPIPS and FVD on their real networks, where the `perceptual` extra is installed.

The networks get seeded random weights in place of the downloads, which still rank distortions.
"""

import pytest

from manipgym.diagnostics import Broken, Fvd, Lpips
from support.world_models import from_truth, noisy, summaries

pytestmark = pytest.mark.peers


@pytest.fixture
def extras(monkeypatch):
    pytest.importorskip("lpips")
    import torch
    from torchvision import models

    def weights(self, **options):
        assert options["weights_only"]
        torch.manual_seed(0)
        return (models.alexnet if "AlexNet" in repr(self) else models.video.r3d_18)().state_dict()

    monkeypatch.setattr(models.WeightsEnum, "get_state_dict", weights)
    return Lpips(), Fvd()


def test_both_notice_noise_and_rank_good_naive_and_broken(extras):
    exact, good, spoilt = (
        from_truth("libero", lambda window, sigma=sigma: noisy(window.frames, sigma))
        for sigma in (0, 1, 30)
    )
    models = (exact, good, "copy-last-frame", Broken(samples=1), spoilt)
    results = [summaries("libero", model, extras) for model in models]
    for name in ("lpips", "fvd"):
        exact, good, naive, broken, spoilt = (result[name] for result in results)
        assert exact < 1e-9 < good < naive < broken
        assert spoilt > 5 * good
