"""robosuite's `MjSim`, as a view of whichever episode its env is in."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from manipgym.envs import mujoco
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.render.cameras import Cameras, checked_size
from manipgym.envs.render.interface import View
from manipgym.integrations.libero import model_xml
from manipgym.integrations.libero.mujoco_views import DataView, ModelView, element
from manipgym.integrations.libero.sensors import depth_buffer
from manipgym.integrations.libero.unoffered import Partial


class SimState(NamedTuple):
    time: float
    qpos: np.ndarray
    qvel: np.ndarray

    def flatten(self) -> np.ndarray:
        return np.concatenate([[self.time], self.qpos, self.qvel])


class Sim(Partial):
    _upstream_name = "env.sim"

    def __init__(self, episode: Callable[[], LiberoEpisode], cameras: Cameras) -> None:
        self._episode, self._cameras = episode, cameras

    @property
    def model(self) -> ModelView:
        episode = self._episode()
        episode.sim.allow_edits()
        return ModelView(episode.sim.model, functools.partial(model_xml.written, episode))

    @property
    def data(self) -> DataView:
        return DataView(self.model, self._episode().sim.data)

    def forward(self) -> None:
        mujoco.mj_forward(*self._pair())

    def step(self) -> None:
        """One of MuJoCo's steps, under the last torques."""
        mujoco.mj_step(*self._pair())

    def reset(self) -> None:
        mujoco.mj_resetData(*self._pair())

    def get_state(self) -> SimState:
        data = self._episode().sim.data
        return SimState(data.time, data.qpos.copy(), data.qvel.copy())

    def set_state(self, value: SimState) -> None:
        self.set_state_from_flattened(np.concatenate([[value.time], value.qpos, value.qvel]))

    def set_state_from_flattened(self, value: np.ndarray) -> None:
        model, row = self._episode().sim.model, np.asarray(value, float)
        if row.shape != (size := 1 + model.nq + model.nv,) or not np.isfinite(row).all():
            raise ValueError(
                f"A state of this task is {size} finite numbers, not of shape {row.shape}. "
                "Take a row of get_task_init_states for the same task."
            )
        self._episode().load_row(row)

    def render(
        self,
        width: int,
        height: int,
        *,
        camera_name: str | None = None,
        depth: bool = False,
        segmentation: bool = False,
        mode: str = "offscreen",
        device_id: int = -1,
    ) -> Any:
        """Bottom row first, with the poses that `data` holds. With `depth` it is a pair."""
        episode = self._episode()
        if camera_name is None or mode != "offscreen":
            names = self.model.camera_names
            raise ValueError(f"There is no free camera or window. Give camera_name one of {names}.")
        name = element(episode.sim.model, "camera", camera_name).name
        view = View(name, *checked_size((height, width)), depth, segmentation=False)
        (frame,) = self._cameras.draw_clean(episode, [view], data=episode.sim.data)
        picture = frame.image.copy()
        depths = frame.depth is not None and depth_buffer(episode.sim.model, frame.depth)
        picture = self._kinds_and_ids(view) if segmentation else picture
        return (picture, depths) if depth else picture

    def _kinds_and_ids(self, view: View) -> np.ndarray:
        """A label has one byte, so each geom's or site's number takes two pictures."""
        episode, views = self._episode(), [view._replace(segmentation=True)]
        model, numbers = episode.sim.model, np.zeros((view.height, view.width), int)
        for shift in (0, 8):
            scene = episode.scene.relabelled(np.arange(1, 1 + model.ngeom + model.nsite) >> shift)
            (frame,) = self._cameras.draw_clean(episode, views, scene, episode.sim.data)
            numbers += np.asarray(frame.segmentation, int) << shift
        geom, site = int(mujoco.mjtObj.mjOBJ_GEOM), int(mujoco.mjtObj.mjOBJ_SITE)
        shapes = [(geom, i) for i in range(model.ngeom)] + [(site, i) for i in range(model.nsite)]
        return np.array([(-1, -1), *shapes], np.int32)[numbers]

    def _pair(self) -> tuple[mujoco.MjModel, mujoco.MjData]:
        sim = self._episode().sim
        return sim.model, sim.data
