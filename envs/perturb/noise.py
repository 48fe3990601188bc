"""The five families of sensor noise. Sizes are in pixels, whatever the image's size."""

import math
import zlib

import numpy as np

from manipgym.envs.perturb import filters
from manipgym.registry.libero.variants import SensorNoise

# Each row holds one parameter for severities 1 to 10.
_MOTION_RADIUS = (5, 8, 10, 12, 15, 18, 20, 25, 30, 35)
_MOTION_SIGMA = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20)
_ZOOM_STEP = (0.01, 0.01, 0.02, 0.02, 0.03, 0.01, 0.01, 0.02, 0.02, 0.03)
_ZOOM_COUNT = (12, 16, 11, 13, 11, 37, 41, 23, 26, 19)
_FOG_DECAY = (3, 2.8, 2.5, 2.2, 2, 1.8, 1.6, 1.5, 1.4, 1.3)
_GLASS_SIGMA = (0.5, 0.7, 0.9, 1, 1.1, 1.3, 1.5, 1.8, 2.2, 2.5)
_GLASS_REACH = (1, 1, 2, 2, 3, 3, 4, 4, 5, 5)
_GLASS_PASSES = (3, 3, 3, 2, 2, 2, 2, 2, 1, 1)
_FOG_MAP_SIDE = 256


def noise_generator(episode_seed: int, step: int, camera: str) -> np.random.RandomState:
    """A stream for one frame, so that skipping a frame changes no other.

    RandomState, because NumPy promises never to change what its methods return.
    """
    key = np.random.SeedSequence(episode_seed, spawn_key=(step, zlib.crc32(camera.encode())))
    return np.random.RandomState(np.random.PCG64(key))


def add_noise(
    image: np.ndarray, noise: SensorNoise, generator: np.random.RandomState
) -> np.ndarray:
    """`image` is raw (bottom row first). Draws are made in upstream's order."""
    return _FAMILIES[noise.family](np.ascontiguousarray(image), noise.severity - 1, generator)


def _motion_blur(image: np.ndarray, level: int, generator: np.random.RandomState) -> np.ndarray:
    """As ImageMagick's: half a Gaussian along one direction, on whole pixels."""
    angle = math.radians(generator.uniform(-45, 45))
    distances = np.arange(2 * _MOTION_RADIUS[level] + 1)
    offsets = np.ceil(np.outer(distances, (math.sin(angle), math.cos(angle))) - 0.5).astype(int)
    weights = filters.gaussian_weights(distances, _MOTION_SIGMA[level])
    return filters.truncate(filters.sum_shifted(image, offsets, weights))


def _gaussian_blur(image: np.ndarray, level: int, _: np.random.RandomState) -> np.ndarray:
    return filters.gaussian_blur(image, sigma=level + 1)


def _zoom_blur(image: np.ndarray, level: int, _: np.random.RandomState) -> np.ndarray:
    step = (1 + _ZOOM_STEP[level]) - 1  # as rounded by upstream's `arange`, which decides crops
    factors = [1.0] + [1 + index * step for index in range(_ZOOM_COUNT[level])]
    rows, columns = (np.array([_zoomed_positions(n, f) for f in factors]) for n in image.shape[:2])
    return filters.mean_of_resamplings(image, rows, columns)


def _zoomed_positions(size: int, factor: float) -> np.ndarray:
    """Where each pixel comes from when the middle is cropped, enlarged and trimmed to `size`."""
    crop = math.ceil(size / factor)
    enlarged = round(crop * factor)
    spacing = (crop - 1) / max(enlarged - 1, 1)
    return (size - crop) // 2 + (np.arange(size) + (enlarged - size) // 2) * spacing


def _fog(image: np.ndarray, level: int, generator: np.random.RandomState) -> np.ndarray:
    strength, brightest = 255 * (level + 1) / 2, float(image.max())
    # The map wraps around, so it tiles images that are larger than upstream can handle.
    rows, columns = (np.arange(size) % _FOG_MAP_SIDE for size in image.shape[:2])
    fog = _diamond_square(_FOG_DECAY[level], generator)[rows][:, columns]
    foggy = image + (strength * fog).astype(np.float32)[..., None]
    return (foggy * (brightest / (brightest + strength))).astype(np.uint8)


def _diamond_square(decay: float, generator: np.random.RandomState) -> np.ndarray:
    """A wrapping fractal height map from 0 to 1, refined by doubling."""
    corners, roughness = np.zeros((1, 1)), 100.0

    def jitter(*neighbours: np.ndarray) -> np.ndarray:
        return sum(neighbours) / 4 + roughness * generator.uniform(
            -roughness, roughness, corners.shape
        )

    while len(corners) < _FOG_MAP_SIDE:
        below, right = np.roll(corners, -1, 0), np.roll(corners, -1, 1)
        finer = np.empty((2 * len(corners),) * 2)
        finer[::2, ::2] = corners
        finer[1::2, 1::2] = centres = jitter(corners, below, right, np.roll(below, -1, 1))
        finer[::2, 1::2] = jitter(centres, np.roll(centres, 1, 0), corners, right)
        finer[1::2, ::2] = jitter(centres, np.roll(centres, 1, 1), corners, below)
        corners, roughness = finer, roughness / decay
    return (corners - corners.min()) / np.ptp(corners)


def _glass_blur(image: np.ndarray, level: int, generator: np.random.RandomState) -> np.ndarray:
    sigma, reach = _GLASS_SIGMA[level], _GLASS_REACH[level]
    blurred = filters.gaussian_blur(image, sigma)
    visited = [max(size - 2 * reach, 0) for size in image.shape[:2]]
    for _ in range(_GLASS_PASSES[level]):
        filters.copy_neighbours(blurred, generator.randint(-reach, reach, (*visited, 2)), reach)
    return filters.gaussian_blur(blurred, sigma)


_FAMILIES = {
    "motion_blur": _motion_blur,
    "gaussian_blur": _gaussian_blur,
    "zoom_blur": _zoom_blur,
    "fog": _fog,
    "glass_blur": _glass_blur,
}
