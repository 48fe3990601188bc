"""World models: the protocol, the baselines and the metrics. See docs/world_models.md."""

from manipgym.diagnostics.perceptual import Fvd, Lpips
from manipgym.wrappers.prediction.baselines import Broken, CopyLastFrame, Simulator
from manipgym.wrappers.prediction.context import Context
from manipgym.wrappers.prediction.predictor import WorldModel
from manipgym.wrappers.prediction.scoring import Score
from manipgym.wrappers.prediction.windows import Window
from manipgym.wrappers.prediction.worldproof import WorldproofModel

__all__ = [
    "Broken",
    "Context",
    "CopyLastFrame",
    "Fvd",
    "Lpips",
    "Score",
    "Simulator",
    "Window",
    "WorldModel",
    "WorldproofModel",
]
