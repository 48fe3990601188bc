"""A perceptual distance in the features of a pretrained encoder."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from manipgym.diagnostics.downloads import loading
from manipgym.world_models.scoring import Curves, masks_of
from manipgym.world_models.windows import Window

_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_FRAMES_AT_ONCE = 16


class Dino:
    """The cosine distance between DINOv2's features, patch by patch: 0 is perfect.

    Args:
        model: Its name on the Hugging Face hub, or a folder. Only safetensors are loaded.
        side: Frames are resized to this many pixels square. A patch has 14.
    """

    def __init__(self, model: str = "facebook/dinov2-small", side: int = 224) -> None:
        self._model, self._side = model, side
        self._truth: tuple[Window, np.ndarray] | None = None

    @functools.cached_property
    def network(self) -> Any:
        """DINOv2, loaded when it is first needed."""
        with loading("The DINO distance", "the hub's cache (HF_HOME)"):
            import torch  # noqa: F401 - transformers would only complain later
            from transformers import Dinov2Model

            return Dinov2Model.from_pretrained(self._model, use_safetensors=True).eval()

    def curves(self, window: Window, futures: np.ndarray) -> Curves:
        """`dino`, and the same under each of the window's masks, as the samples' mean."""
        if not self._truth or self._truth[0] is not window:  # the models take turns on a window
            self._truth = window, self._features(window.frames)
        similarities = [(self._features(each) * self._truth[1]).sum(axis=-1) for each in futures]
        distances = np.maximum(1 - np.mean(similarities, axis=0), 0)
        steps = [_masked(each, masks_of(window, step)) for step, each in enumerate(distances)]
        return {f"dino{region}": np.array([step[region] for step in steps]) for region in steps[0]}

    def _features(self, frames: np.ndarray) -> np.ndarray:
        """(frames, rows, columns, features), each of length 1."""
        import torch

        mean, deviation = (
            torch.tensor(v)[:, None, None] for v in (_IMAGENET_MEAN, _IMAGENET_DEVIATION)
        )
        parts, count = [], self._side // self.network.config.patch_size
        for batch in torch.tensor(frames).permute(0, 3, 1, 2).split(_FRAMES_AT_ONCE):
            resized = torch.nn.functional.interpolate(
                batch / 255, self._side, mode="bicubic", antialias=True
            )
            with torch.no_grad():
                patches = self.network((resized - mean) / deviation).last_hidden_state[:, 1:]
            parts.append(torch.nn.functional.normalize(patches, dim=-1).numpy())
        return np.concatenate(parts).reshape(len(frames), count, count, -1)


def _masked(distances: np.ndarray, masks: Mapping[str, np.ndarray]) -> dict[str, float]:
    """A patch counts by the share of it that a mask covers."""
    found = {}
    for region, mask in masks.items():
        shares = Image.fromarray(mask.astype(np.float32)).resize(
            distances.shape, Image.Resampling.BOX
        )
        found[region] = (
            float(np.average(distances, weights=np.array(shares))) if mask.any() else np.nan
        )
    return found
