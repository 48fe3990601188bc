"""Drawing as an earlier release did, so that its recordings' pictures can still be checked."""

import numpy as np

from manipgym.envs.base import ManipulationEnv
from manipgym.envs.libero.episode import LiberoEpisode, main_camera_pose
from manipgym.envs.libero.perturbing import composed


def draw_as_release(env: ManipulationEnv, version: str) -> list[str]:
    """Until the next reset. Returns what that changes in this episode's pictures."""
    release = tuple(map(int, version.split(".")[:2]))
    if env.obs_type == "state":
        return []
    return [what for since, undo, what in _CHANGES if release < since and undo(env)]


def _round_camera(env: ManipulationEnv) -> bool:
    episode = env.episode
    if not isinstance(episode, LiberoEpisode) or "agentview" not in env.keywords()["cameras"]:
        return False
    camera = episode.sim.model.camera("agentview")
    today = camera.quat.copy()
    camera.pos, camera.quat = main_camera_pose(composed(episode.task, episode.perturbations))
    return not np.array_equal(camera.quat, today)


def _stretch_textures(env: ManipulationEnv) -> bool:
    scene, model = env.episode.scene, env.episode.sim.model
    if env.renderer != "gl" or not scene.once_plain_materials:
        return False
    compiled = scene.physics_model()
    model.mat_texuniform, model.mat_texrepeat = compiled.mat_texuniform, compiled.mat_texrepeat
    return True


_CHANGES = (
    ((0, 3), _round_camera, "rounded the main camera's pose"),
    ((0, 3), _stretch_textures, "stretched the background's textures with gl"),
)
"""The release that changed the drawing, how to undo that, and what the earlier ones did."""
