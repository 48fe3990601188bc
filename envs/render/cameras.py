"""An env's cameras: which pictures its observations hold, and drawing them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np
from gymnasium import spaces

from manipgym._util import choices
from manipgym.envs.episode import Episode
from manipgym.envs.jit.kernels import kernel
from manipgym.envs.perturb.pictures import degraded
from manipgym.envs.render.camera_matrices import CameraMatrices
from manipgym.envs.render.choice import RENDERERS, open_renderer, resolve_renderer
from manipgym.envs.render.interface import MAX_DEPTH_M, Frame, Mount, Renderer, View
from manipgym.envs.render.looks import check_looks
from manipgym.envs.render.own_cameras import (
    EXAMPLE,
    CameraRequest,
    OwnCamera,
    on_its_body,
    read_cameras,
)
from manipgym.envs.render.point_cloud import PointCloud
from manipgym.envs.scene.scene import Scene
from manipgym.envs.spec import CameraSpec

Size = int | Sequence[int]
MAX_IMAGE_SIDE = 4096
# Row and column steps from OpenGL's order, in which the first row is the bottom one.
ORIENTATIONS = {"dataset": (-1, -1), "upright": (-1, 1), "raw": (1, 1)}
# Datasets and UnifiedSpec give these names to the robots' cameras.
_TAKEN_NAMES = ("image", "image2", "eye_in_hand", "main", "wrist", "second_wrist", "overlook")


class Shot(NamedTuple):
    image: np.ndarray
    """As in an observation."""
    clean_image: np.ndarray
    """Without noise, occlusion or other brightness."""
    segmentation: np.ndarray


class Cameras:
    """The robot's are observed by default, and the arena's, of the same size, if they are named."""

    _own: Mapping[str, OwnCamera] = {}

    def __init__(
        self,
        specs: Mapping[str, CameraSpec],
        names: CameraRequest | None,
        image_size: Size | Mapping[str, Size] | None,
        depth: bool,
        segmentation: bool,
        orientation: str,
        renderer: str,
        of_arena: Mapping[str, str | Mount] | None = None,
    ) -> None:
        self._views = {
            name: View(spec.model_name, *spec.default_size, depth, segmentation)
            for name, spec in specs.items()
        }
        entries = list(specs) if names is None else read_cameras(names)
        main = next(iter(self._views.values()))
        self._views |= {name: main._replace(camera=at) for name, at in (of_arena or {}).items()}
        for own in dict.fromkeys(each for each in entries if isinstance(each, OwnCamera)):
            if choices.plain(own.name) in map(choices.plain, (*self._views, *_TAKEN_NAMES)):
                raise ValueError(f"The name {own.name!r} is taken. Give your camera another.")
            self._views[own.name] = main._replace(camera=own.mount)
            self._own = {**self._own, own.name: own}
        self.given_size: tuple[int, int] | None = None
        """Of the first camera that was given one."""
        if image_size is not None:
            self.resize(image_size)
        given = (each.name if isinstance(each, OwnCamera) else each for each in entries)
        try:
            self._observed = self._chosen(given)
        except ValueError as error:
            raise ValueError(f"{error} Or describe your own, as in {EXAMPLE}.") from None
        if not self._observed:
            raise ValueError(
                f"cameras is empty. Choose from {list(specs)}, or use obs_type='state'."
            )
        self.orientation = choices.choose("image_orientation", orientation, ORIENTATIONS)
        self._requested_renderer = choices.choose("renderer", renderer, RENDERERS)
        self._renderer_name: str | None = None
        self._renderer: Renderer | None = None

    @property
    def renderer_name(self) -> str:
        if self._renderer_name is None:
            self._renderer_name = resolve_renderer(self._requested_renderer).name
        return self._renderer_name

    def keywords(self) -> dict[str, Any]:
        """Those of the env that would give the same pictures."""
        views = {name: self._views[name] for name in self._observed}
        first = views[self._observed[0]]
        return {
            "cameras": [self._own[name].text if name in self._own else name for name in views],
            "image_size": {name: [view.height, view.width] for name, view in views.items()},
            "depth": first.depth,
            "segmentation": first.segmentation,
            "renderer": self.renderer_name,
        }

    def resize(self, given: Size | Mapping[str, Size]) -> None:
        per_camera = given if isinstance(given, Mapping) else dict.fromkeys(self._views, given)
        sizes = {
            choices.choose("camera", n, self._views): checked_size(s) for n, s in per_camera.items()
        }
        self.given_size = next(iter(sizes.values()), self.given_size)
        for name, (height, width) in sizes.items():
            self._views[name] = self._views[name]._replace(height=height, width=width)

    def spaces(self) -> dict[str, spaces.Space[Any]]:
        boxes: dict[str, spaces.Space[Any]] = {}
        for name in self._observed:
            view = self._views[name]
            shape = (view.height, view.width)
            boxes[f"image_{name}"] = spaces.Box(0, 255, (*shape, 3), np.uint8)
            if view.depth:
                boxes[f"depth_{name}"] = spaces.Box(0, MAX_DEPTH_M, shape, np.float32)
            if view.segmentation:
                boxes[f"segmentation_{name}"] = spaces.Box(0, 255, shape, np.uint8)
        return boxes

    def observe(self, episode: Episode) -> dict[str, np.ndarray]:
        return {
            f"{kind}_{name}": _oriented(picture, self.orientation)
            for name, frame in zip(self._observed, self._draw(episode, self._observed), strict=True)
            for kind, picture in frame._asdict().items()
            if picture is not None
        }

    def picture_for_people(self, episode: Episode) -> np.ndarray:
        (frame,) = self._draw(episode, list(self._views)[:1])
        return _oriented(frame.image, "upright")

    @property
    def observed(self) -> list[str]:
        return list(self._observed)

    def named(self, name: str | None) -> str:
        """By default the first that is observed."""
        return self._observed[0] if name is None else choices.choose("camera", name, self._views)

    def _chosen(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(choices.choose("camera", name, self._views) for name in names))

    def check_bodies(self, episode: Episode) -> None:
        for own in self._own.values():
            on_its_body(own.mount, episode)

    def size_of(self, name: str) -> tuple[int, int]:
        return self._views[name].height, self._views[name].width

    def shoot(self, episode: Episode, name: str) -> Shot:
        episode.sim.update_observed()
        (frame,) = self.draw_clean(episode, [self._views[name]._replace(segmentation=True)])
        pictures = degraded(frame.image, episode, name), frame.image, frame.segmentation
        return Shot(*(_oriented(np.asarray(picture), self.orientation) for picture in pictures))

    def matrices(self, episode: Episode, name: str) -> CameraMatrices:
        episode.sim.update_observed()
        return _matrices(episode, self._views[name], self.orientation)

    def point_cloud(self, episode: Episode, names: str | Iterable[str] | None) -> PointCloud:
        chosen = self._observed if names is None else self._chosen(choices.names(names))
        if not chosen:
            raise ValueError(f"cameras is empty. Choose from {list(self._views)}.")
        views = [self._views[name]._replace(depth=True, segmentation=True) for name in chosen]
        matrices = (_matrices(episode, view, "raw") for view in views)
        return PointCloud.of(zip(self.draw_clean(episode, views), matrices, strict=True))

    def upright(self, picture: np.ndarray) -> np.ndarray:
        raw = _oriented(picture, self.orientation)  # each orientation undoes itself
        return _oriented(raw, "upright")

    def release(self) -> None:
        """Free the renderer. The next picture opens a new one."""
        self._renderer = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_renderer": None}

    def _draw(self, episode: Episode, names: list[str]) -> list[Frame]:
        frames = self.draw_clean(episode, [self._views[name] for name in names])
        return [
            frame._replace(image=degraded(frame.image, episode, name))
            for name, frame in zip(names, frames, strict=True)
        ]

    def draw_clean(
        self,
        episode: Episode,
        views: list[View],
        scene: Scene | None = None,
        data: mujoco.MjData | None = None,
    ) -> list[Frame]:
        """Without noise, occlusion or other brightness. By default the scene as it is observed."""
        if episode.sim.may_be_edited:
            check_looks(episode.sim.model, episode.sim.unedited_model)
        if self._renderer is None:
            self._renderer = open_renderer(self.renderer_name)
        data, views = data or episode.sim.observed_data, [_placed(view, episode) for view in views]
        return self._renderer.draw(scene or episode.scene, episode.sim.model, data, views)


def _placed(view: View, episode: Episode) -> View:
    if isinstance(view.camera, str):
        return view
    return view._replace(camera=on_its_body(view.camera, episode))


def _matrices(episode: Episode, view: View, orientation: str) -> CameraMatrices:
    sim, steps = episode.sim, ORIENTATIONS[orientation]
    return CameraMatrices.of(sim.model, sim.observed_data, _placed(view, episode), steps)


def _oriented(picture: np.ndarray, orientation: str) -> np.ndarray:
    rows, columns = ORIENTATIONS[orientation]
    if columns == -1 and picture.dtype == np.uint8 and picture.shape[2:] == (3,):
        turned = np.empty(picture.shape, np.uint8)
        _reverse_pixels(picture.ravel(), turned.ravel())
        return turned
    return picture[::rows, ::columns].copy()


@kernel
def _reverse_pixels(source: np.ndarray, destination: np.ndarray) -> None:
    """Many times quicker than NumPy, which copies three bytes at a time."""
    for first in range(0, len(source), 3):
        mirrored = len(source) - 3 - first
        for channel in range(3):
            destination[np.uint64(first + channel)] = source[np.uint64(mirrored + channel)]


def checked_size(given: Size) -> tuple[int, int]:
    listed = list(given) if np.ndim(given) == 1 else [given, given]  # type: ignore[arg-type]
    sides = [choices.integer("image_size", side) for side in listed]
    if len(sides) != 2 or not all(1 <= side <= MAX_IMAGE_SIDE for side in sides):
        raise ValueError(
            f"image_size is {given!r}. Give one number or (height, width), "
            f"from 1 to {MAX_IMAGE_SIDE}."
        )
    return sides[0], sides[1]
