"""Pictures with captions."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_CAPTION_HEIGHT = 24


def captioned(picture: np.ndarray, caption: str) -> np.ndarray:
    strip = Image.new("RGB", (picture.shape[1], _CAPTION_HEIGHT), "white")
    ImageDraw.Draw(strip).text((6, 3), caption, "black", ImageFont.load_default(15))
    return np.vstack([np.asarray(strip), picture])
