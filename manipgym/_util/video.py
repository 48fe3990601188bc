"""Writing and reading MP4 files."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np

_FOR_WATCHING = {"preset": "veryfast"}
# Training fetches frames at random, so key frames are as dense as in LeRobot's own videos.
_FOR_TRAINING = {"g": "2", "preset": "ultrafast", "crf": "18"}


def pixel_format(height: int, width: int) -> str:
    """The usual one needs even sides."""
    return "yuv444p" if height % 2 or width % 2 else "yuv420p"


class VideoWriter:
    """H.264, with the size of the first frame."""

    def __init__(
        self, path: Path, fps: int, *, for_training: bool = False, lossless: bool = False
    ) -> None:
        self._container, self._is_lossless = av.open(str(path), "w", "mp4"), lossless
        self._stream: Any = self._container.add_stream("libx264rgb" if lossless else "libx264", fps)
        options = (_FOR_TRAINING if for_training else _FOR_WATCHING) | {"threads": "1"}
        self._stream.codec_context.options = options | ({"crf": "0"} if lossless else {})
        self._count = 0
        self._error: OSError | None = None

    def add(self, image: np.ndarray) -> None:
        if not self._count:
            codec = self._stream.codec_context
            codec.height, codec.width = size = image.shape[:2]
            codec.pix_fmt = "rgb24" if self._is_lossless else pixel_format(*size)
        frame = av.VideoFrame.from_ndarray(image, "rgb24")
        frame.pts, self._count = self._count, self._count + 1
        self._write(frame)

    def _write(self, frame: av.VideoFrame | None) -> None:
        """FFmpeg crashes the process if it is used again after a failed write."""
        if self._error:
            raise self._error
        try:
            self._container.mux(self._stream.encode(frame))
        except OSError as error:
            self._error = error
            raise

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        with self._container:
            if kind is None:
                self._write(None)


def frames_of(path: Path) -> Iterator[np.ndarray]:
    with av.open(str(path), format="mp4") as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")


def frames_from(
    path: Path, start_s: float, count: int, stride: int, size: tuple[int, int] | None
) -> list[np.ndarray]:
    """Up to `count` of those after `start_s`, a stride apart. `size` is a height and a width."""
    sides: dict[str, Any] = dict(zip(("height", "width"), size or (), strict=False))
    with av.open(str(path), format="mp4") as container:
        container.seek(max(int(start_s * av.time_base), 0))
        later = (frame for frame in container.decode(video=0) if frame.time > start_s)
        chosen = itertools.islice(later, 0, (count - 1) * stride + 1, stride)
        return [frame.to_ndarray(format="rgb24", interpolation="AREA", **sides) for frame in chosen]
