"""Observations in the forms that EBench's clients decode."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

_JPEG_QUALITY = 85


def encoded(value: Any, *, as_jpeg: bool) -> Any:
    """With no NumPy objects, whose pickles differ between versions.

    Early clients cannot decode JPEG, so without `as_jpeg` they get the pixels that it would give.
    """
    if isinstance(value, dict):
        return {key: encoded(each, as_jpeg=as_jpeg) for key, each in value.items()}
    if isinstance(value, list):
        return [encoded(each, as_jpeg=as_jpeg) for each in value]
    if not isinstance(value, np.ndarray):
        return value
    layout = {"dtype": value.dtype.name, "shape": value.shape}
    if value.ndim == 3:
        file = io.BytesIO()
        Image.fromarray(value).save(file, "jpeg", quality=_JPEG_QUALITY)
        if as_jpeg:
            return {"type": "jpeg_bytes", **layout, "data": file.getvalue()}
        value = np.array(Image.open(file))
    return {"type": "numpy_array", **layout, "data": base64.b64encode(value.tobytes()).decode()}
