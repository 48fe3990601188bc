"""Pictures as addresses that hold their own data."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

COLOURS = (
    *("#1f5fa8", "#d9730d", "#2b8a3e", "#c2255c", "#7048e8"),
    *("#0c8599", "#8a5a2b", "#5b636d", "#a08c00"),
)


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def figure_uri(figure: Figure) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=130)
    return data_uri("image/png", file.getvalue())


def picture_uri(picture: np.ndarray) -> str:
    Image.fromarray(picture).save(file := io.BytesIO(), "jpeg", quality=88)
    return data_uri("image/jpeg", file.getvalue())


def animation_uri(frames: Sequence[Image.Image]) -> str:
    file = io.BytesIO()
    frames[0].save(
        file, "webp", save_all=True, append_images=frames[1:], duration=120, quality=80, method=0
    )
    return data_uri("image/webp", file.getvalue())
