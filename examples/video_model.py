"""A small world model that predicts both of the Panda's cameras, eight actions at a time.

From the repository's root: `--model examples.video_model:Model --image-size 64`.
`train_video_model.py` made its weights.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

CAMERAS = ("agentview", "wrist")
IMAGE_SIZE, CHUNK, ACTION_SIZE = 64, 8, 7
_FINE, _COARSE, _HIDDEN = 40, 48, 128


def _block(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, int(size == 3), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class View(nn.Module):
    """One camera's U-Net. It warps the last frame, and paints in what no warp can bring."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = _block(6, _FINE, 4, 4)
        self.coarse = nn.Sequential(_block(_FINE, _COARSE, 3, 2), _block(_COARSE, _COARSE))
        self.summary = nn.Sequential(_block(_COARSE, 16, 3, 2), nn.Flatten())
        self.spread, self.film = nn.Linear(_HIDDEN, 8 * 64), nn.Linear(_HIDDEN, 2 * _COARSE)
        self.coarse_up = nn.Sequential(_block(_COARSE + 8, _COARSE), _block(_COARSE, _FINE))
        self.fine_up = nn.Sequential(_block(_FINE, _FINE), nn.Conv2d(_FINE, 6 * 16, 1))
        nn.init.zeros_(self.fine_up[1].weight)

    def paint(self, last: Any, fine: Any, coarse: Any, hidden: Any) -> torch.Tensor:
        scale, shift = self.film(hidden)[..., None, None].chunk(2, dim=1)
        spread = self.spread(hidden).unflatten(1, (8, 8, 8))
        coarse = self.coarse_up(torch.cat([coarse * (1 + scale) + shift, spread], dim=1))
        outputs = self.fine_up(fine + nn.functional.interpolate(coarse, scale_factor=2))
        flow, colour, share = nn.functional.pixel_shuffle(outputs, 4).float().split([2, 3, 1], 1)
        places = (torch.arange(IMAGE_SIZE) * 2 + 1) / IMAGE_SIZE - 1
        grid = torch.stack(torch.meshgrid(places, places, indexing="xy"), -1)
        grid = grid + 0.1 * flow.permute(0, 2, 3, 1)
        warped = nn.functional.grid_sample(last, grid, padding_mode="border", align_corners=False)
        return warped + torch.sigmoid(share - 1) * (colour - warped)


class Network(nn.Module):
    def __init__(self, sees_actions: bool) -> None:
        super().__init__()
        self.register_buffer("action_gain", torch.tensor(float(sees_actions)))
        self.views = nn.ModuleList(View() for _ in CAMERAS)
        inputs = 256 * len(CAMERAS) + (CHUNK + 1) * ACTION_SIZE + CHUNK
        self.mix = nn.Sequential(
            *(nn.Linear(inputs, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _HIDDEN), nn.ReLU())
        )

    def forward(self, pasts: list[Any], actions: Any, ahead: Any) -> list[torch.Tensor]:
        """Each camera's frame after `ahead` of the (batch, chunk, action) `actions`.

        A past is two frames as (batch, 6, height, width), from -1 to 1.
        """
        is_taken = torch.arange(CHUNK) < ahead[:, None]
        taken = actions * is_taken[..., None] * self.action_gain
        inputs, features = [taken.flatten(1), taken.sum(1), is_taken.float()], []
        for view, past in zip(self.views, pasts, strict=True):
            coarse = view.coarse(fine := view.fine(past))
            features.append((past[:, 3:], fine, coarse))
            inputs.append(view.summary(coarse))
        hidden = self.mix(torch.cat(inputs, dim=1))
        return [view.paint(*own, hidden) for view, own in zip(self.views, features, strict=True)]


def as_channels(frames: torch.Tensor) -> torch.Tensor:
    """From (batch, time, height, width, 3) uint8."""
    return frames.permute(0, 2, 3, 1, 4).flatten(3).permute(0, 3, 1, 2) / 127.5 - 1


class Model:
    context_frames, chunk_frames, joint_cameras = 2, CHUNK, CAMERAS
    weights = Path(__file__).with_name("weights") / "video.npz"

    def __init__(self) -> None:
        self.network = Network(sees_actions=True).eval()
        with np.load(self.weights) as file:
            self.network.load_state_dict({name: torch.tensor(file[name]) for name in file})

    @torch.no_grad()
    def predict(self, context: Any, actions: np.ndarray) -> dict[str, np.ndarray]:
        pasts = [as_channels(torch.tensor(context.images[camera][None])) for camera in CAMERAS]
        if pasts[0].shape[2:] != (IMAGE_SIZE, IMAGE_SIZE):
            raise ValueError(f"This model needs an image_size of {IMAGE_SIZE}.")
        futures = self.network(
            [past.expand(CHUNK, -1, -1, -1) for past in pasts],
            torch.tensor(actions[:, 0]).expand(CHUNK, -1, -1),
            torch.arange(1, CHUNK + 1),
        )
        levels = (((each + 1) * 127.5).round().clamp(0, 255).byte() for each in futures)
        return {
            c: each.permute(0, 2, 3, 1).numpy() for c, each in zip(CAMERAS, levels, strict=True)
        }


class WithoutActions(Model):
    """Its twin, which was trained with every action set to 0."""

    weights = Model.weights.with_name("video_without_actions.npz")
