"""World models: the protocol, the baselines and the metrics. See docs/world_models.md."""

from manipgym.diagnostics.features import Dino
from manipgym.diagnostics.perceptual import Fvd, Lpips
from manipgym.world_models.baselines import Broken, CopyLastFrame, Simulator
from manipgym.world_models.context import Context
from manipgym.world_models.predictor import WorldModel
from manipgym.world_models.scoring import Score
from manipgym.world_models.windows import Window
from manipgym.world_models.worldproof import WorldproofModel

__all__ = [
    "Broken",
    "Context",
    "CopyLastFrame",
    "Dino",
    "Fvd",
    "Lpips",
    "Score",
    "Simulator",
    "Window",
    "WorldModel",
    "WorldproofModel",
]
