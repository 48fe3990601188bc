"""The rollouts that the report shows: the first, and the worst."""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from manipgym.diagnostics.tally import summary_of
from manipgym.reports.pictures import animation_uri
from manipgym.world_models.predictor import Predictor
from manipgym.world_models.scoring import Score

_WORST_SHOWN = 4
_SHOWN_HEIGHT_PX, _CAPTION_PX, _MOST_FRAMES = 192, 16, 64


class Case(NamedTuple):
    number: int
    badness: float
    animation: str


class Cases:
    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self.metric = "latent_error" if predictor.is_latent else "ssim_moving"
        self.first: Case | None = None
        self.worst: list[Case] = []

    def offer(self, number: int, score: Score) -> None:
        summary = float(summary_of(score.curves[self.metric]))
        badness = summary if self._predictor.is_latent else -summary
        least = self.worst[-1].badness if len(self.worst) == _WORST_SHOWN else -np.inf
        if badness > least or not self.first:
            case = Case(number, badness, self._animation(score))
            self.first = self.first or case
            if badness > least:
                self.worst = sorted([*self.worst, case], key=lambda c: -c.badness)[:_WORST_SHOWN]

    def _animation(self, score: Score) -> str:
        truth, predictor = score.window.frames, self._predictor
        if truth.dtype != np.uint8:  # stored latents
            return ""
        panels: dict[str, Any] = {"truth": truth}
        if predictor.can_decode or not predictor.is_latent:
            predicted = predictor.as_frames(score.futures[0], truth.shape[1:])
            error = np.abs(predicted.astype(np.int16) - truth).max(axis=-1, keepdims=True)
            heat = (error * (4, 1.5, 0.3)).clip(0, 255).astype(np.uint8)
            panels = {"prediction": predicted, "truth": truth, "error": heat}
        steps = range(0, len(truth), -(-len(truth) // _MOST_FRAMES))
        return animation_uri([_strip(panels, step) for step in steps])


def _strip(panels: dict[str, np.ndarray], step: int) -> Image.Image:
    height, width = panels["truth"].shape[1:3]
    size = max(round(width * _SHOWN_HEIGHT_PX / height), 1), _SHOWN_HEIGHT_PX
    strip = Image.new("RGB", (size[0] * len(panels), size[1] + _CAPTION_PX), "white")
    for column, (name, frames) in enumerate(panels.items()):
        strip.paste(Image.fromarray(frames[step]).resize(size), (column * size[0], _CAPTION_PX))
        ImageDraw.Draw(strip).text((column * size[0] + 3, 2), f"{name}, step {step + 1}", "black")
    return strip
