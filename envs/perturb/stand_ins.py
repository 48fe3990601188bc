"""Our own lights and textures, for when the pack's cannot be had."""

import colorsys
import io

import mujoco
import numpy as np
from PIL import Image

from manipgym.assets.blob import Blob, sha256
from manipgym.assets.models.patterns import clouds

_TEXTURE_SIDE = 256


def generator_for(*names: str) -> np.random.RandomState:
    """A stream that depends on the names alone, in every process and NumPy version."""
    return np.random.RandomState(
        np.frombuffer(bytes.fromhex(sha256("/".join(names).encode())), "<u4")
    )


def relight(model: mujoco.MjModel, generator: np.random.RandomState) -> None:
    """Change what LIBERO-plus changes: colour, direction, highlights and shadows."""
    colour = random_colour(generator, saturation=(0.05, 0.6), value=(0.35, 1.0))
    model.light_diffuse[:] = colour
    model.light_specular[:] = generator.uniform(0, 1)
    model.light_castshadow[:] = generator.uniform() < 0.5
    for direction in model.light_dir:
        direction += (*generator.uniform(-0.35, 0.25, 2), 0)
        direction /= np.linalg.norm(direction)


def random_colour(
    generator: np.random.RandomState,
    saturation: tuple[float, float] = (0.1, 0.8),
    value: tuple[float, float] = (0.2, 0.95),
) -> np.ndarray:
    hsv = generator.uniform(), generator.uniform(*saturation), generator.uniform(*value)
    return np.array(colorsys.hsv_to_rgb(*hsv))


def texture(generator: np.random.RandomState) -> Blob:
    """A PNG that tiles: bricks, plaid, veins or blotches, in two colours, with some grain."""
    y, x = np.mgrid[0 : 1 : 1 / _TEXTURE_SIDE, 0 : 1 : 1 / _TEXTURE_SIDE]
    repeats = 2 * generator.randint(2, 7)
    haze = clouds(generator, _TEXTURE_SIDE)
    courses = np.floor(2 * repeats * y)
    patterns = (
        ((2 * repeats * y % 1 < 0.15) | ((repeats * x + courses / 2) % 1 < 0.08)) * 0.8
        + 0.2 * haze,
        ((repeats * x % 1 < 0.5) * 1.0 + (repeats * y % 1 < 0.5)) / 2,
        0.5 + 0.5 * np.sin(2 * np.pi * (repeats * x + 2 * haze)),
        haze,
    )
    blend = patterns[generator.randint(len(patterns))][..., None]
    first, second = random_colour(generator), random_colour(generator)
    grain = generator.uniform(0.9, 1.0, blend.shape)
    pixels = (255 * grain * (first + blend * (second - first))).astype(np.uint8)
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "png", compress_level=1)
    return Blob.of(content.getvalue(), ".png")
