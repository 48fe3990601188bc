"""One camera's frames as an MP4 that LeRobot can seek in."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

# Training fetches frames at random, so key frames are as dense as in LeRobot's own videos.
_SHARED_OPTIONS = {"g": "2", "preset": "ultrafast", "threads": "1"}
_HISTOGRAM_SIDE = 64


def video_info(height: int, width: int, fps: int, lossless: bool) -> dict[str, Any]:
    subsampled = "yuv444p" if height % 2 or width % 2 else "yuv420p"
    return {
        "video.height": height,
        "video.width": width,
        "video.codec": "h264",
        "video.pix_fmt": "gbrp" if lossless else subsampled,
        "video.is_depth_map": False,
        "video.fps": fps,
        "video.channels": 3,
        "has_audio": False,
    }


def is_lossless(info: dict[str, Any]) -> bool:
    return bool(info["video.pix_fmt"] == "gbrp")


class VideoWriter:
    def __init__(self, path: Path, info: dict[str, Any]) -> None:
        self._container = av.open(str(path), "w")
        codec, quality = ("libx264rgb", "0") if is_lossless(info) else ("libx264", "18")
        stream: Any = self._container.add_stream(codec, info["video.fps"])
        stream.options = _SHARED_OPTIONS | {"crf": quality}
        stream.height, stream.width = info["video.height"], info["video.width"]
        stream.pix_fmt = "rgb24" if is_lossless(info) else info["video.pix_fmt"]
        self._stream, self._count = stream, 0
        self.histogram = np.zeros((3, 256), np.int64)
        """Of each channel, over a grid of pixels."""

    def add(self, image: np.ndarray) -> None:
        frame = av.VideoFrame.from_ndarray(image, "rgb24")
        frame.pts, self._count = self._count, self._count + 1
        self._container.mux(self._stream.encode(frame))
        stride = -(-max(image.shape) // _HISTOGRAM_SIDE)
        for channel, counts in enumerate(self.histogram):
            counts += np.bincount(image[::stride, ::stride, channel].ravel(), minlength=256)

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        with self._container:
            if kind is None:
                self._container.mux(self._stream.encode())


def frames_of(path: Path) -> Iterator[np.ndarray]:
    with av.open(str(path), format="mp4") as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")
