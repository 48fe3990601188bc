"""Textures with their mipmaps, packed as one 0x00BBGGRR word per texel."""

import mujoco
import numpy as np

from manipgym.assets.cache import Arrays
from manipgym.envs.jit.kernels import kernel
from manipgym.envs.jit.simd import WIDTH, convert, lane_numbers, spread
from manipgym.envs.jit.simd_memory import save
from manipgym.envs.jit.vectors import vector
from manipgym.envs.render.cpu.records import CUBE, FLAT, MAX_LEVELS, TEXTURE
from manipgym.envs.render.cpu.sampling import blend, footprint, unit_range
from manipgym.envs.scene.decoding import Asset, decode


def load_texture(asset: Asset) -> Arrays:
    return decode(asset, _from_model, "mipmaps2")


def texture_record(texture: Arrays) -> np.ndarray:
    """It points into `texture`, which has to outlive it."""
    record = texture["record"].copy()
    record["texels"] = texture["texels"].ctypes.data
    return record[0]


def _from_model(model: mujoco.MjModel) -> Arrays:
    width = int(model.tex_width[0])
    height = int(model.tex_height[0])
    channels = model.tex_nchannel[0]
    is_flat = model.tex_type[0] == mujoco.mjtTexture.mjTEXTURE_2D
    faces = 1 if is_flat else height // width  # a square picture serves all six faces of a cube
    levels = _levels(width, height // faces)
    texels = np.zeros((faces, levels[-1, 0] + 1), np.int32)
    pixels = model.tex_data.reshape(faces, -1, channels)[..., :3]
    texels.view(np.uint8).reshape(faces, -1, 4)[:, : pixels.shape[1], :3] = pixels
    for face in texels:
        _fill_mipmaps(face, levels, np.zeros(WIDTH, np.int32))

    record = np.zeros(1, TEXTURE)
    record["kind"], record["last_level"] = FLAT if is_flat else CUBE, len(levels) - 1
    record["face_stride"] = texels.shape[1] if faces > 1 else 0
    record["width"], record["height"] = levels[0, 1:]
    record["level_starts"][0, : len(levels)] = levels[:, 0]
    return {"record": record, "texels": texels}


def _levels(width: int, height: int) -> np.ndarray:
    count = max(width, height).bit_length()
    if count > MAX_LEVELS:
        raise ValueError(f"A texture of {width} x {height} is too large for renderer='cpu'.")
    sizes = np.maximum(np.array([width, height]) >> np.arange(count)[:, None], 1)
    areas = sizes.prod(axis=1)
    return np.column_stack([areas.cumsum() - areas, sizes]).astype(np.int32)


@kernel
def _fill_mipmaps(texels: np.ndarray, levels: np.ndarray, colours: np.ndarray) -> None:
    """As Mesa makes them: each texel is a bilinear sample of the level before."""
    for level in range(1, len(levels)):
        first, width, height = vector(levels[level])
        address = np.int64(texels.ctypes.data) + 4 * levels[level - 1, 0]
        size = spread(levels[level - 1, 1], np.int32), spread(levels[level - 1, 2], np.int32)
        for y in range(height):
            v = spread((y + 0.5) / height, np.float32)
            for x in range(0, width, WIDTH):
                u = unit_range((convert(lane_numbers() + x, np.float32) + 0.5) / width)
                save(colours, 0, blend(address, footprint(spread(0, np.int32), size, u, v, False)))
                for i in range(min(WIDTH, width - x)):
                    texels[first + y * width + x + i] = colours[i]
