"""Grey textures that tile, for paints to tint."""

import functools
import io

import numpy as np
from PIL import Image

from manipgym.assets.blob import Blob, sha256

_SIDE = 512
_Y, _X = np.mgrid[0 : 1 : 1 / _SIDE, 0 : 1 : 1 / _SIDE]


def clouds(
    generator: np.random.RandomState, side: int = _SIDE, streak: float = 1, roughness: float = 0.9
) -> np.ndarray:
    """Smooth noise from 0 to 1 that wraps around, drawn out `streak` times along the columns."""
    frequencies = np.fft.fftfreq(side, 1 / side)
    falloff = (4 + (streak * frequencies[:, None]) ** 2 + frequencies**2) ** -roughness
    field = np.fft.ifft2(falloff * np.exp(2j * np.pi * generator.uniform(size=falloff.shape))).real
    return (field - field.min()) / np.ptp(field)


def _wood(generator: np.random.RandomState) -> np.ndarray:
    rings = np.sin(2 * np.pi * (9 * _X + 2.5 * clouds(generator, streak=3, roughness=1.2)))
    return 0.76 + 0.04 * rings + 0.22 * clouds(generator, streak=25, roughness=0.45)


def _planks(generator: np.random.RandomState) -> np.ndarray:
    row = np.floor(8 * _X).astype(int)
    joints = (8 * _X % 1 < 0.03) | ((_Y + generator.uniform(size=8)[row]) % 1 < 0.004)
    return _wood(generator) * generator.uniform(0.82, 1, 8)[row] * np.where(joints, 0.55, 1)


def _marble(generator: np.random.RandomState) -> np.ndarray:
    veins = np.abs(np.sin(np.pi * (2 * _X + _Y + 4 * clouds(generator))))
    return 0.62 + 0.28 * veins**0.22 + 0.1 * clouds(generator)


def _tiles(generator: np.random.RandomState) -> np.ndarray:
    joints = (2 * _X % 1 < 0.015) | (2 * _Y % 1 < 0.015)
    return np.where(joints, 0.6, 0.82 + 0.18 * clouds(generator, roughness=0.7))


def _weave(generator: np.random.RandomState) -> np.ndarray:
    over = np.sin(2 * np.pi * 8 * _X) * np.sin(2 * np.pi * 8 * _Y)
    return 0.7 + 0.2 * over + 0.15 * clouds(generator)


def _mottle(generator: np.random.RandomState) -> np.ndarray:
    return 0.65 + 0.35 * clouds(generator, roughness=0.6)


def _print(generator: np.random.RandomState) -> np.ndarray:
    words = generator.uniform(size=(32, 16))[(32 * _X).astype(int), (16 * _Y).astype(int)] < 0.8
    return np.where(words & (32 * _X % 1 < 0.4), 0.55, 1.0)


def _stripes(_: np.random.RandomState) -> np.ndarray:
    return np.where(6 * _X % 1 < 0.4, 0.55, 1.0)


def _dots(_: np.random.RandomState) -> np.ndarray:
    return np.where(np.hypot(6 * _X % 1 - 0.5, 6 * _Y % 1 - 0.5) < 0.27, 0.45, 1.0)


def _checks(_: np.random.RandomState) -> np.ndarray:
    return 1 - 0.24 * (5 * _X % 1 < 0.5) - 0.24 * (5 * _Y % 1 < 0.5)


def _speckles(generator: np.random.RandomState) -> np.ndarray:
    is_dark = generator.uniform(size=(32, 32)) < 0.2
    return np.where(is_dark[(32 * _X).astype(int), (32 * _Y).astype(int)], 0.55, 1.0)


PATTERNS = {
    "wood": _wood,
    "planks": _planks,
    "marble": _marble,
    "tiles": _tiles,
    "weave": _weave,
    "mottle": _mottle,
    "print": _print,
    "stripes": _stripes,
    "dots": _dots,
    "checks": _checks,
    "speckles": _speckles,
}


@functools.cache
def pattern_file(name: str) -> Blob:
    grey = PATTERNS[name](np.random.RandomState(0)).clip(0, 1)
    file = io.BytesIO()
    Image.fromarray((255 * grey).astype(np.uint8)).convert("RGB").save(
        file, "png", compress_level=1
    )
    content = file.getvalue()
    return Blob(sha256(content), ".png", lambda: content, common=True)
