"""What the page shows of an env: the scene in 3D, the cameras' pictures and the goal."""

import html
from typing import Any, NamedTuple

import numpy as np
import viser

from manipgym.envs import mujoco
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.episode import Episode
from manipgym.viewer.meshes import Part, appearance_of, glb_of, parts_by_body

_PICTURE_KINDS = ("image", "depth", "segmentation")
_FACTS = ("task_id", "episode_seed", "init_state", "episode", "perturb", "end_reason")
_MAX_TEXT = 2000
_EYE_DISTANCE_M, _EYE_UP_M, _EYE_ASIDE_RAD = 1.45, 0.9, 0.6
_SAME_PLACE_M = 0.4
_LABEL_COLOURS = np.random.default_rng(0).integers(40, 256, (256, 3), np.uint8)
_LABEL_COLOURS[0] = 0


class Sight(NamedTuple):
    """One moment of an env, which stays as it is while the env goes on."""

    episode: Episode
    poses: np.ndarray
    """A position and a quaternion for each body."""
    pictures: dict[str, np.ndarray]
    """Upright, by their keys in the observation."""
    goals: list[tuple[str, bool]]
    info: dict[str, Any]

    @classmethod
    def of(cls, env: ManipulationEnv, observation: Any) -> "Sight":
        episode, seen = env.episode, observation if isinstance(observation, dict) else {}
        data = episode.sim.observed_data
        pictures = {key: env.upright(seen[key]) for key in seen if key.startswith(_PICTURE_KINDS)}
        info = episode.info() | {"step": episode.step}
        return cls(episode, np.hstack([data.xpos, data.xquat]), pictures, episode.goals(), info)


def plain(text: object) -> str:
    """Short, and fit for UTF-8, which a file's name need not be."""
    return str(text)[:_MAX_TEXT].encode(errors="replace").decode()


def paragraph(text: object, style: str = "") -> str:
    """The one way for text into the page's HTML. viser's Markdown would run what is in braces."""
    style = f"padding: 1px 0.75em; font-size: 0.8em; overflow-wrap: anywhere; {style}"
    return f'<div style="{style}">{html.escape(plain(text))}</div>'


class Display:
    """Text that changes has a panel of its own, so that no button moves under the pointer."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._server = server
        server.gui.main_panel.dock_right()
        panel = server.gui.add_panel()
        self._tab = panel.add_tab("Goal and cameras")
        with self._tab:
            self._note, self._goal = server.gui.add_html(""), server.gui.add_html("")
        panel.dock_left()
        panel.set_width(260)
        self._pictures: dict[str, viser.GuiImageHandle] = {}
        self._bodies: dict[int, tuple[tuple[Part, ...], viser.GlbHandle]] = {}
        self._dressed_as: tuple[object, ...] = ()
        self._eye: np.ndarray | None = None
        # Plain lights keep the page usable in a browser that has no GPU.
        scene = server.scene
        scene.configure_environment_map(None)
        scene.configure_default_lights(False, cast_shadow=False)
        scene.add_light_ambient("/ambient", intensity=1.6)
        scene.add_light_directional("/sun", intensity=1.8, position=(1.0, 0.6, 2.0))

    def say(self, note: str) -> None:
        self._note.content = note and paragraph(note, "color: #d9480f; margin-bottom: 0.6em")

    def show(self, sight: Sight) -> None:
        self._dress(sight)
        with self._server.atomic():
            for body, (_, node) in self._bodies.items():
                node.position, node.wxyz = np.split(sight.poses[body], [3])
            self._show_pictures(sight.pictures)
            self._goal.content = _goal_html(sight)

    def _dress(self, sight: Sight) -> None:
        """Send the bodies whose looks have changed."""
        scene, model = sight.episode.scene, sight.episode.sim.model
        if self._dressed_as == (looks := (scene, appearance_of(model))):
            return
        wanted = parts_by_body(scene, model)
        for body in [b for b, (parts, _) in self._bodies.items() if wanted.get(b) != parts]:
            self._bodies.pop(body)[1].remove()
        for body in wanted.keys() - self._bodies.keys():
            node = self._server.scene.add_glb(
                f"/bodies/{body}",
                glb_of(wanted[body]),
                position=sight.poses[body, :3],
                wxyz=sight.poses[body, 3:],
                cast_shadow=False,
                receive_shadow=False,
            )
            self._bodies[body] = wanted[body], node
        self._dressed_as = looks
        self._aim_cameras(sight)

    def _aim_cameras(self, sight: Sight) -> None:
        """At the things to be handled. A tab keeps its view unless those are somewhere else."""
        scene, model = sight.episode.scene, sight.episode.sim.model
        movable = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]
        things = movable if len(movable) else np.flatnonzero(scene.body_labels)
        centre = np.median(sight.poses[things, :3], axis=0) + np.array([0, 0, 0.15])
        x, y, _ = sight.episode.sim.observed_data.cam_xpos[0] - centre
        yaw = np.arctan2(y, x) + _EYE_ASIDE_RAD
        if model.cam_bodyid[0]:  # the first camera rides on the robot, which would be in the way
            centre, yaw = centre + np.array([x, y, 0]) / 2, np.arctan2(y, x) + np.pi / 2
        eye = centre + np.append(_EYE_DISTANCE_M * np.array([np.cos(yaw), np.sin(yaw)]), _EYE_UP_M)
        if self._eye is None or np.linalg.norm(eye - self._eye) > _SAME_PLACE_M:
            self._eye = eye
            views = [tab.camera for tab in self._server.get_clients().values()]
            for view in (self._server.initial_camera, *views):
                view.position, view.look_at, view.fov = eye, centre, 0.9

    def _show_pictures(self, pictures: dict[str, np.ndarray]) -> None:
        for key in self._pictures.keys() - pictures.keys():
            self._pictures.pop(key).remove()
        for key in sorted(pictures, key=lambda key: not key.startswith("image")):
            image = _coloured(key, pictures[key])
            if key in self._pictures:
                self._pictures[key].image = image
            else:
                with self._tab:
                    self._pictures[key] = self._server.gui.add_image(
                        image, label=plain(key), format="jpeg", jpeg_quality=90
                    )


def _coloured(key: str, picture: np.ndarray) -> np.ndarray:
    if key.startswith("depth"):  # nearer is brighter
        return (255 / (1 + picture[..., None])).astype(np.uint8).repeat(3, axis=2)
    return _LABEL_COLOURS[picture] if key.startswith("segmentation") else picture


def _goal_html(sight: Sight) -> str:
    info = sight.info
    facts = [f"{name} {info[name]}" for name in _FACTS if info.get(name, "") != ""]
    facts += [] if info.get("exact_assets", True) else ["stand-in assets"]
    goals = [
        paragraph(f"✓ {text}", "color: #2b8a3e") if holds else paragraph(f"✗ {text}")
        for text, holds in sight.goals
    ]
    return "".join(
        [
            paragraph(info["instruction"], "font-weight: 600"),
            *goals,
            paragraph(f"step {info['step']}, score {info['score']:.2f}"),
            paragraph(" · ".join(facts), "opacity: 0.6; margin-bottom: 0.6em"),
        ]
    )
