"""Upstream's envs: raw keys and orientation, and no settling of their own."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from manipgym._util import choices
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.pack_policy import PackPolicy
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.render.cameras import Cameras
from manipgym.envs.spec import CameraSpec
from manipgym.integrations.libero import parts
from manipgym.integrations.libero.benchmark import task_at
from manipgym.integrations.libero.robosuite_env import RobosuiteEnv
from manipgym.integrations.libero.sensors import Readings
from manipgym.integrations.libero.unoffered import Partial
from manipgym.integrations.libero.vector import DummyVectorEnv, SubprocVectorEnv
from manipgym.registry.libero.tasks import LiberoTask

__all__ = ["DummyVectorEnv", "OffScreenRenderEnv", "SegmentationRenderEnv", "SubprocVectorEnv"]

_CAMERAS = (
    *("agentview", "robot0_eye_in_hand"),
    *("frontview", "birdview", "sideview", "robot0_robotview"),
)
# Upstream's keywords that would change the benchmark, and the one value that each may have.
_FIXED = {
    **{"robots": ["Panda"], "controller": "OSC_POSE", "gripper_types": "default"},
    **{"control_freq": 20, "initialization_noise": None, "use_object_obs": True},
    **{"render_collision_mesh": False, "render_visual_mesh": True, "reward_shaping": False},
}
_WITHOUT_EFFECT = (
    *("horizon", "ignore_done", "has_offscreen_renderer", "has_renderer"),
    *("render_gpu_device_id", "render_camera", "renderer_config"),
)


class OffScreenRenderEnv(Partial):
    """Upstream's env, for the problem in the file `bddl_file_name`.

    It takes upstream's keywords for the cameras, each once for all or once for each, and our
    `renderer` and `pack`. Keywords that would change the benchmark, such as another robot, are
    refused. docs/integrations.md lists what `env`, `sim` and `robots` offer.
    """

    def __init__(
        self,
        bddl_file_name: str | os.PathLike[str],
        *,
        camera_names: str | Sequence[str] = _CAMERAS[:2],
        camera_heights: int | Sequence[int] = 128,
        camera_widths: int | Sequence[int] = 128,
        camera_depths: bool | Sequence[bool] = False,
        camera_segmentations: str | Sequence[str | None] | None = None,
        use_camera_obs: bool = True,
        hard_reset: bool = True,
        renderer: str = "cpu",
        pack: str = "auto",
        **others: Any,
    ) -> None:
        for name, value in others.items():
            if name not in _WITHOUT_EFFECT and (name not in _FIXED or value != _FIXED[name]):
                raise ValueError(f"{name}={value!r} is not supported. Leave it out.")
        names = [choices.choose("camera", name, _CAMERAS) for name in choices.names(camera_names)]
        heights = _for_each(names, "camera_heights", camera_heights)
        widths = _for_each(names, "camera_widths", camera_widths)
        wanted = {
            "image": dict.fromkeys(names, True),
            "depth": _for_each(names, "camera_depths", camera_depths),
            "segmentation": _for_each(names, "camera_segmentations", camera_segmentations),
        }
        for level in filter(None, wanted["segmentation"].values()):
            choices.choose("segmentation", level, ["instance"])
        cameras = Cameras(
            {name: CameraSpec(name, (128, 128)) for name in names},
            names,
            {name: (heights[name], widths[name]) for name in names},
            any(wanted["depth"].values()),
            any(wanted["segmentation"].values()),
            "raw",
            "cpu" if renderer == "mujoco" else renderer,  # upstream's default
        )
        pictures = [f"{kind}_{name}" for name in names for kind in wanted if wanted[kind][name]]
        task = task_at(Path(bddl_file_name))
        self.env = RobosuiteEnv(
            functools.partial(_episode, task, self._pack_policy(pack), self._rounds_camera(task)),
            cameras,
            pictures if use_camera_obs else [],
            bool(hard_reset),
            self._first_seed(task),
        )
        self.sim, self.robots = self.env.sim, self.env.robots
        self.problem_name, self.domain_name = task.problem().name, "robosuite"
        self.language_instruction = self.env.language_instruction
        self.obj_of_interest = self.env.obj_of_interest
        self.exact_assets = self.env.episode.exact_assets

    def seed(self, seed: int | None) -> None:
        """Of this env's own generator, which starts at 0. Upstream seeds NumPy's global one."""
        self.env.seed(seed)

    def reset(self) -> Readings:
        """Place everything anew, without settling, and return the observation."""
        return self.env.reset()

    def reset_from_xml_string(self, xml_string: str) -> None:
        """Start anew with the fixtures and cameras where a model has them, and no object placed."""
        self.env.reset_from_xml_string(xml_string)

    def set_init_state(self, init_state: np.ndarray) -> Readings:
        """Go to a row of `get_task_init_states`, and return the observation."""
        self.sim.set_state_from_flattened(init_state)
        self._post_process()
        episode = self.env.episode
        noise, episode.noise = episode.noise, {}  # upstream leaves this frame clean
        try:
            return self.env._get_observations(force_update=True)
        finally:
            episode.noise = noise

    regenerate_obs_from_state = set_init_state

    def set_state(self, mujoco_state: np.ndarray) -> None:
        """Go to a flat state, as `get_sim_state` gives it, without drawing."""
        self.sim.set_state_from_flattened(mujoco_state)
        self.env.episode.sim.observe_present()

    def get_sim_state(self) -> np.ndarray:
        """The time, the positions and the velocities, as one row."""
        return self.sim.get_state().flatten()

    def step(self, action: Any) -> tuple[Readings, float, bool, dict[str, Any]]:
        """Take 7 numbers of control. Returns the observation, reward, success and {}."""
        return self.env.step(action)

    def check_success(self) -> bool:
        """Whether every predicate of the goal holds."""
        return self.env._check_success()

    def close(self) -> None:
        """Free the renderer's memory."""
        self.env.close()

    def _post_process(self) -> None:
        self.env._post_process()

    def _update_observables(self, force: bool = False) -> None:
        self.env._update_observables(force)

    def _pack_policy(self, pack: str) -> PackPolicy:
        return PackPolicy(pack)

    def _first_seed(self, task: LiberoTask) -> int:
        return 0

    def _rounds_camera(self, task: LiberoTask) -> bool:
        """As in the id that has the task."""
        return task.name != task.base_name or task.suite == "libero_90"


class SegmentationRenderEnv(OffScreenRenderEnv):
    """Its observations also have `<camera>_segmentation_instance`, in which 0 is the background."""

    def __init__(self, bddl_file_name: str | os.PathLike[str], **keywords: Any) -> None:
        keywords.setdefault("camera_segmentations", "instance")
        super().__init__(bddl_file_name, **keywords)
        self.instance_to_id = {
            name: number
            for number, name in enumerate(parts.instances(self.env.episode), start=1)
            if name not in ("RethinkMount0", "PandaGripper0")
        }
        self.segmentation_id_mapping = {n - 1: name for name, n in self.instance_to_id.items()}

    def get_segmentation_of_interest(self, segmentation_image: np.ndarray) -> np.ndarray:
        """1 on the objects of interest, -1 on the background, and 0 on all else."""
        ids = [self.instance_to_id.get(name, -1) for name in self.obj_of_interest]
        is_of_interest = np.isin(segmentation_image, ids).astype(segmentation_image.dtype)
        return is_of_interest - (segmentation_image == 0)


def _episode(task: LiberoTask, pack: PackPolicy, rounded_camera: bool) -> LiberoEpisode:
    return LiberoEpisode(
        task,
        Perturbations(),
        pack,
        upstream_instruction=True,
        rounded_camera=rounded_camera,
        rebuild=False,
    )


def _for_each(cameras: list[str], what: str, given: Any) -> dict[str, Any]:
    values = list(given) if np.ndim(given) else [given]
    if len(values) not in (1, len(cameras)):
        raise ValueError(f"{what} is {given!r}. Give one value, or one for each of {cameras}.")
    return dict(zip(cameras, values * len(cameras), strict=False))
