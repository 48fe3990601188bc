"""worldproof's models, as ours."""

from typing import Any

import numpy as np

from manipgym.world_models.context import Context


class WorldproofModel:
    """Around a `worldproof.WorldModelAdapter`. With a stride of 1, it gets one action a frame."""

    def __init__(self, adapter: Any, *, samples: int = 2, stride: int | None = None) -> None:
        self._adapter, self._samples, self.stride = adapter, samples, stride
        self.name = adapter.model_id
        if adapter.modality == "latents":
            self.encode = adapter.encode

    def predict(self, context: Context, actions: np.ndarray) -> np.ndarray:
        """The adapter's futures, as `WorldModel.predict` returns them."""
        given = actions[:, 0] if actions.shape[1] == 1 else actions
        rollout = self._adapter.predict(
            context.frames, given, len(actions), self._samples, context.seed
        )
        return np.array(rollout.predictions)
