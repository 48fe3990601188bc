"""Upstream's env: raw keys and orientation, and no settling of its own."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from manipgym._util import choices
from manipgym._util.arrays import finite_array
from manipgym.envs.libero import panda
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.pack_policy import PackPolicy
from manipgym.envs.libero.placement import PlacementStream
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.render.cameras import Cameras
from manipgym.integrations.libero import sensors
from manipgym.integrations.libero.benchmark import task_at

_CAMERAS = {spec.model_name: spec for spec in panda.SPEC.cameras.values()}
# Upstream's keywords that would change the benchmark, and the one value that each may have.
_FIXED = {
    **{"robots": ["Panda"], "controller": "OSC_POSE", "gripper_types": "default"},
    **{"control_freq": 20, "initialization_noise": None, "camera_segmentations": None},
}
_WITHOUT_EFFECT = (
    *("horizon", "ignore_done", "hard_reset", "has_offscreen_renderer", "has_renderer"),
    *("render_gpu_device_id", "render_camera"),
)


class OffScreenRenderEnv:
    """Upstream's env, for the task whose file `bddl_file_name` names.

    It takes upstream's keywords for the cameras, and our `renderer` and `pack`. Keywords that
    would change the benchmark, such as another robot, are refused. The main camera is that of the
    id that has the task: the original LIBERO's for the 40 base tasks, and else LIBERO-plus's.
    """

    def __init__(
        self,
        bddl_file_name: str | os.PathLike[str],
        *,
        camera_names: str | Sequence[str] = tuple(_CAMERAS),
        camera_heights: int | Sequence[int] = 128,
        camera_widths: int | Sequence[int] = 128,
        camera_depths: bool = False,
        use_camera_obs: bool = True,
        renderer: str = "cpu",
        pack: str = "auto",
        **others: Any,
    ) -> None:
        for name, value in others.items():
            if name not in _WITHOUT_EFFECT and (name not in _FIXED or value != _FIXED[name]):
                raise ValueError(f"{name}={value!r} is not supported. Leave it out.")
        names = choices.names(camera_names)
        sides = (np.broadcast_to(each, len(names)) for each in (camera_heights, camera_widths))
        sizes = dict(zip(names, zip(*sides, strict=True), strict=True))
        renderer = "cpu" if renderer == "mujoco" else renderer  # upstream's default
        cameras = Cameras(_CAMERAS, names, sizes, camera_depths, False, "raw", renderer)
        self._cameras = cameras if use_camera_obs else None
        self._task, self._pack = task_at(Path(bddl_file_name)), PackPolicy(pack)
        problem = self._task.problem()
        self.problem_name, rewording = problem.name, self._task.language
        self.language_instruction = rewording.text if rewording else problem.language
        self.obj_of_interest = list(problem.of_interest)
        self._seed, self._resets, self._stream = 0, 0, PlacementStream(0)
        self._episode = self._placed(PlacementStream(0))
        self.exact_assets = self._episode.exact_assets

    def seed(self, seed: int) -> None:
        """Of this env's own generator, which starts at 0. Upstream seeds NumPy's global one."""
        self._seed, self._resets = choices.at_least(0, "seed", seed), 0
        self._stream.seed(self._seed)

    def reset(self) -> dict[str, np.ndarray]:
        """Place everything anew, without settling, and return the observation."""
        self._episode = self._placed(self._stream)
        self._resets += 1
        return self._observation(has_stepped=False)

    def set_init_state(self, init_state: np.ndarray) -> dict[str, np.ndarray]:
        """Go to a row of `get_task_init_states`, and return the observation."""
        self.set_state(init_state)
        noise, self._episode.noise = self._episode.noise, {}  # upstream leaves this frame clean
        try:
            return self._observation(has_stepped=False)
        finally:
            self._episode.noise = noise

    regenerate_obs_from_state = set_init_state

    def set_state(self, mujoco_state: np.ndarray) -> None:
        """Go to a flat state, as `get_sim_state` gives it, without drawing."""
        row, size = np.asarray(mujoco_state, float), len(self.get_sim_state())
        if row.shape != (size,) or not np.isfinite(row).all():
            raise ValueError(
                f"A state of this task is {size} finite numbers, not of shape {row.shape}. "
                "Take a row of get_task_init_states for the same task."
            )
        self._episode.load_row(row)
        self._episode.sim.observe_present()

    def get_sim_state(self) -> np.ndarray:
        """The time, the positions and the velocities, as one row."""
        data = self._episode.sim.data
        return np.concatenate([[data.time], data.qpos, data.qvel])

    def step(self, action: Any) -> tuple[dict[str, np.ndarray], float, bool, dict[str, Any]]:
        """Take 7 numbers of relative control. Returns the observation, reward, success and {}."""
        values = finite_array(action, (7,).__eq__, "An action is 7 finite numbers. Got {}.".format)
        self._episode.advance(values, "relative")
        if self._episode.has_failed:
            raise ValueError("The simulation has become unstable. Reset the env.")
        is_success = self.check_success()
        return self._observation(has_stepped=True), float(is_success), is_success, {}

    def check_success(self) -> bool:
        """Whether every predicate of the goal holds."""
        return all(self._episode.goal.verdicts())

    def close(self) -> None:
        """Free the renderer's memory."""
        if self._cameras:
            self._cameras.release()

    def _placed(self, stream: PlacementStream) -> LiberoEpisode:
        task = self._task
        episode = LiberoEpisode(
            task,
            Perturbations(),
            self._pack,
            upstream_instruction=True,
            rounded_camera=task.name != task.base_name or task.suite == "libero_90",
            rebuild=False,
        )
        episode.arrange(self._seed + self._resets, stream)
        episode.sim.observe_present()
        return episode

    def _observation(self, *, has_stepped: bool) -> dict[str, np.ndarray]:
        self._episode.sim.update_observed()
        pictures = self._cameras.observe(self._episode) if self._cameras else {}
        return sensors.readings(self._episode, pictures, has_stepped=has_stepped)
