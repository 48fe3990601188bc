"""What an episode's perturbations do to a camera's image once it is drawn."""

import math

import numpy as np

from manipgym.envs.episode import Episode
from manipgym.envs.perturb.noise import add_noise, noise_generator

_PATCH_GREY = 64


def degraded(image: np.ndarray, episode: Episode, camera: str) -> np.ndarray:
    """In the order in which light meets them: a patch, the exposure, and sensor noise."""
    perturbations = episode.perturbations
    if perturbations.occlusion:
        image = _occluded(image, perturbations.occlusion, episode.stream(f"occlusion/{camera}"))
    if perturbations.brightness is not None:
        levels = (np.arange(256) * perturbations.brightness).round().clip(0, 255)
        image = levels.astype(np.uint8).take(image)
    if noise := episode.noise.get(camera):
        image = add_noise(image, noise, noise_generator(episode.seed, episode.step, camera))
    return image


def _occluded(image: np.ndarray, share: float, generator: np.random.RandomState) -> np.ndarray:
    """The patch has the image's shape, and a larger one covers all that a smaller one does."""
    patch = []
    for size in image.shape[:2]:
        length = round(size * math.sqrt(share))
        first = round(generator.uniform() * (size - length))
        patch.append(slice(first, first + length))
    image = image.copy()
    image[tuple(patch)] = _PATCH_GREY
    return image
