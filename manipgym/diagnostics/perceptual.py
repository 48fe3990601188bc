"""LPIPS and FVD. They need torch and pretrained weights, which are loaded at first use."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from manipgym._util import choices
from manipgym.diagnostics.downloads import loading
from manipgym.diagnostics.features import Dino

_CLIP_SIDE = 112
_KINETICS_MEAN, _KINETICS_DEVIATION = (0.43216, 0.394666, 0.37645), (0.22803, 0.22145, 0.216989)


class Lpips:
    """`network` takes two batches of frames from -1 to 1; by default the AlexNet of `lpips`."""

    def __init__(self, network: Any = None) -> None:
        self._given = network

    @functools.cached_property
    def network(self) -> Any:
        """The one given, or LPIPS on AlexNet, loaded when it is first needed."""
        return _alexnet_lpips() if self._given is None else self._given

    def __call__(self, predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
        import torch

        batches = (
            torch.tensor(frames).permute(0, 3, 1, 2) / 127.5 - 1 for frames in (predicted, true)
        )
        with torch.no_grad():
            return self.network(*batches).reshape(len(true)).double().numpy()


class Fvd:
    """`network` takes a clip of uint8 frames to a vector; by default torchvision's R3D-18.

    A weak reference: it is not the papers' I3D, and tens of clips are too few for it.
    """

    def __init__(self, network: Callable[[np.ndarray], np.ndarray] | None = None) -> None:
        self._given = network

    @functools.cached_property
    def network(self) -> Callable[[np.ndarray], np.ndarray]:
        """The one given, or one trained on Kinetics, loaded when it is first needed."""
        return _kinetics_features() if self._given is None else self._given


class Extras(NamedTuple):
    """The metrics that need a network."""

    lpips: Lpips | None = None
    fvd: Fvd | None = None
    dino: Dino | None = None

    @classmethod
    def named(cls, given: str | Iterable[Any]) -> "Extras":
        kinds: dict[str, Any] = {"lpips": Lpips, "fvd": Fvd, "dino": Dino}
        made = {}
        for extra in list[Any](choices.names(given)):
            name = next((name for name, kind in kinds.items() if isinstance(extra, kind)), None)
            if not name:
                extra = kinds[name := choices.choose("extra", extra, kinds)]()
            extra.network  # noqa: B018 - loaded now, so that a fault shows before the rollouts
            made[name] = extra
        return cls(**made)


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Between Gaussians fitted to two sets of rows, without forming their large covariances."""
    a, b = (
        (rows - rows.mean(axis=0)) / np.sqrt(len(rows) - 1)
        for rows in (first.astype(float), second.astype(float))
    )
    shift = first.mean(axis=0, dtype=float) - second.mean(axis=0, dtype=float)
    overlap = np.linalg.svd(a @ b.T, compute_uv=False).sum()
    return max(float(shift @ shift + (a**2).sum() + (b**2).sum() - 2 * overlap), 0.0)


def _alexnet_lpips() -> Any:
    with loading("LPIPS"):
        import lpips
        from torchvision.models import AlexNet_Weights

        # lpips would unpickle the download freely, so we load the backbone ourselves.
        weights = AlexNet_Weights.IMAGENET1K_V1.get_state_dict(check_hash=True, weights_only=True)
        network = lpips.LPIPS(net="alex", pnet_rand=True, verbose=False)
    names = network.net.state_dict()
    network.net.load_state_dict(
        {name: weights[f"features.{name.partition('.')[2]}"] for name in names}
    )
    return network


def _kinetics_features() -> Callable[[np.ndarray], np.ndarray]:
    with loading("FVD"):
        import torch
        from torchvision.models.video import R3D_18_Weights, r3d_18

        network = r3d_18().eval()
        network.load_state_dict(
            R3D_18_Weights.KINETICS400_V1.get_state_dict(check_hash=True, weights_only=True)
        )
    network.fc = torch.nn.Identity()
    mean, deviation = (
        torch.tensor(v)[:, None, None] for v in (_KINETICS_MEAN, _KINETICS_DEVIATION)
    )

    def features(clip: np.ndarray) -> np.ndarray:
        frames = torch.tensor(clip).permute(0, 3, 1, 2) / 255
        frames = torch.nn.functional.interpolate(frames, _CLIP_SIDE, mode="bilinear")
        with torch.no_grad():
            return network(((frames - mean) / deviation).transpose(0, 1)[None])[0].numpy()

    return features
