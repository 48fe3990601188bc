"""A small policy that sees two cameras and the instruction, and nothing of the robot's state.

From the repository's root: `--policy examples.pixel_policy:Policy --image-size 64`.
`train_pixel_policy.py` made its weights.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

ENV_ID, TASK_IDS = "Libero-Goal-v0", (0, 1, 2, 4, 7, 8)
CAMERAS = ("image_agentview", "image_wrist")
IMAGE_SIZE, CROP_SIZE = 64, 60
CHUNK, ACTION_SIZE = 8, 7
_WIDTH = 256


def words_of(instruction: str) -> list[str]:
    return re.findall("[a-z]+", instruction.lower())


def _encoder() -> nn.Module:
    """The first layer's stride of 4 is what makes training on a CPU quick."""
    layers: list[nn.Module] = []
    for shape in ((3, 32, 4, 4, 0), (32, 64, 3, 2, 1), (64, 64, 3, 1, 1), (64, 64, 3, 2, 1)):
        layers += [nn.Conv2d(*shape, bias=False), nn.BatchNorm2d(shape[1]), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(1024, 128), nn.LayerNorm(128))


class Network(nn.Module):
    """A bag of the instruction's words scales and shifts the hidden layers (FiLM)."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self.vocabulary = list(vocabulary)
        self.encoders = nn.ModuleList(_encoder() for _ in CAMERAS)
        self.hidden = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in range(2))
        self.films = nn.ModuleList(nn.Linear(len(vocabulary), 2 * _WIDTH) for _ in self.hidden)
        self.head = nn.Linear(_WIDTH, CHUNK * ACTION_SIZE)

    def bag_of(self, instruction: str) -> torch.Tensor:
        """Words that it was not trained on are passed over."""
        words = words_of(instruction)
        return torch.tensor([float(word in words) for word in self.vocabulary])

    def forward(self, crops: Sequence[torch.Tensor], bags: torch.Tensor) -> torch.Tensor:
        """From each camera's (batch, 3, 60, 60) values of 0 to 255, to (batch, chunk, action)."""
        seen = [encode(crop / 64 - 2) for encode, crop in zip(self.encoders, crops, strict=True)]
        features = torch.cat(seen, dim=1)
        for layer, film in zip(self.hidden, self.films, strict=True):
            scale, shift = film(bags).chunk(2, dim=1)
            features = torch.relu(layer(features) * (1 + scale) + shift)
        return self.head(features).unflatten(1, (CHUNK, ACTION_SIZE))

    def save(self, path: Path) -> None:
        arrays = {name: value.half().numpy() for name, value in self.state_dict().items()}
        np.savez_compressed(path, vocabulary=self.vocabulary, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Network":
        with np.load(path) as file:
            arrays = dict(file)
        network = cls(arrays.pop("vocabulary").tolist())
        network.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})
        return network.eval()


class Policy:
    """`weights` is "plain" or "redrawn", which lie beside this file, or the path of your own."""

    def __init__(self, weights: str = "plain") -> None:
        shipped = Path(__file__).with_name("weights") / f"{weights}.npz"
        self.network = Network.load(shipped if weights in ("plain", "redrawn") else Path(weights))

    def act_batch(self, batch: dict[str, Any]) -> list[np.ndarray]:
        # Row by row, since a batch's size changes the rounding, and so the episode.
        rows = zip(batch["instruction"], *(batch[camera] for camera in CAMERAS), strict=True)
        return [self._act(instruction, images) for instruction, *images in rows]

    @torch.no_grad()
    def _act(self, instruction: str, images: list[np.ndarray]) -> np.ndarray:
        crops = [_centre_of(image) for image in images]
        chunk = self.network(crops, self.network.bag_of(instruction)[None])[0].clamp(-1, 1)
        chunk[:, -1].round_()  # only the gripper's sign counts, and the expert's 0 holds it
        return chunk.numpy()


def _centre_of(image: np.ndarray) -> torch.Tensor:
    pixels = torch.tensor(np.array(image, np.float32)).permute(2, 0, 1)[None]
    margin = (IMAGE_SIZE - CROP_SIZE) // 2
    shrunk = nn.functional.adaptive_avg_pool2d(pixels, IMAGE_SIZE)
    return shrunk[..., margin:-margin, margin:-margin]
