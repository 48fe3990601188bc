"""The Gymnasium env that every task family shares."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import mujoco
import numpy as np
from gymnasium import spaces

import manipgym
from manipgym.envs.cameras import Cameras, Size
from manipgym.envs.episode import Episode
from manipgym.envs.snapshot import Snapshot, checked
from manipgym.envs.spec import RobotSpec, VectorSpec
from manipgym.registry import choices

Observation = dict[str, np.ndarray] | np.ndarray

OBS_TYPES = ("pixels_agent_pos", "pixels", "state")
_EPISODE_OPTIONS = ("task_id", "init_state", "episode", "episode_seed")


class Draws(NamedTuple):
    """What a reset draws for the choices that its options leave open; fractions are in [0, 1)."""

    task_fraction: float
    start_fraction: float
    episode_seed: int


class ManipulationEnv(gym.Env[Observation, np.ndarray], ABC):
    """Spaces, checks on input, seeding, pictures and snapshots. A family supplies episodes."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012 - Gymnasium's convention

    def __init__(
        self,
        robot_spec: RobotSpec,
        state_spec: VectorSpec,
        image_orientation: str,
        *,
        obs_type: str = "pixels_agent_pos",
        image_size: Size | Mapping[str, Size] | None = None,
        cameras: str | Iterable[str] | None = None,
        depth: bool = False,
        segmentation: bool = False,
        renderer: str = "auto",
        render_mode: str | None = None,
        control_mode: str = "relative",
        reward_type: str = "sparse",
        terminate_on_success: bool = True,
        hard_reset: bool = False,
    ) -> None:
        self.obs_type = choices.choose("obs_type", obs_type, OBS_TYPES)
        self.control_mode = choices.choose("control_mode", control_mode, robot_spec.actions)
        choices.choose("reward_type", reward_type, ("sparse",))
        if render_mode is not None:
            self.render_mode = choices.choose("render_mode", render_mode, ("rgb_array",))
        self._terminate_on_success = choices.flag("terminate_on_success", terminate_on_success)
        self._hard_reset = choices.flag("hard_reset", hard_reset)
        extras = choices.flag("depth", depth), choices.flag("segmentation", segmentation)
        if self.obs_type == "state" and any(extras):
            raise ValueError("depth and segmentation need obs_type 'pixels' or 'pixels_agent_pos'.")
        self._cameras = Cameras(
            robot_spec.cameras, cameras, image_size, *extras, image_orientation, renderer
        )
        self._running: Episode | None = None

        self.metadata = dict(self.metadata)  # vector envs write into it
        self.agent_pos_spec = robot_spec.agent_pos
        self.state_spec = state_spec
        self.action_spec = robot_spec.actions[self.control_mode]
        self.action_space = self.action_spec.space()
        self.observation_space = self._observation_space()

    @abstractmethod
    def _start(self, options: Mapping[str, Any], draws: Draws) -> Episode:
        """A settled episode. Nothing of the env may change if this raises."""

    @abstractmethod
    def _resume(self, snapshot: Snapshot, running: Episode | None) -> Episode:
        """The snapshot's episode, in the model of `running` if that is of the same task."""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        given = {name: value for name, value in (options or {}).items() if value is not None}
        seed = None if seed is None else choices.at_least(0, "seed", seed)
        earlier_stream = copy.deepcopy(self._np_random), self._np_random_seed
        super().reset(seed=seed)
        try:
            self._running = self._requested_episode(given, seed)
        except BaseException:  # a refused reset shifts no later one
            self._np_random, self._np_random_seed = earlier_stream
            raise
        if self._hard_reset:
            self._cameras.release()
        return self.observe(), self._episode.info()

    def _requested_episode(self, given: Mapping[str, Any], seed: int | None) -> Episode:
        # The same numbers are drawn whatever the options, so that options shift no later reset.
        task_fraction, start_fraction = self.np_random.random(2)
        drawn_seed = int(self.np_random.integers(2**31))
        if "snapshot" in given:
            return self._resume(_sole_snapshot(given), None)
        episode_seed = given.get("episode_seed", drawn_seed if seed is None else seed)
        episode_seed = choices.at_least(0, "episode_seed", episode_seed)
        return self._start(given, Draws(task_fraction, start_fraction, episode_seed))

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self._advance(action)
        episode, info = self._episode, self._episode.info()
        terminated = episode.has_failed or (info["is_success"] and self._terminate_on_success)
        return self.observe(), float(info["is_success"]), terminated, episode.is_out_of_time, info

    def _advance(self, action: np.ndarray) -> None:
        self._episode.advance(self._checked_action(action), self.control_mode)

    def observe(self) -> Observation:
        """The observation that the last `reset`, `step` or `restore` led to, in new arrays."""
        episode = self._episode
        episode.sim.update_seen()
        if self.obs_type == "state":
            return episode.state_vector()
        observation = self._cameras.observe(episode)
        if self.obs_type == "pixels_agent_pos":
            observation["agent_pos"] = episode.agent_pos()
        return dict(sorted(observation.items()))

    def render(self) -> np.ndarray | None:  # type: ignore[override]
        """The main camera's picture, upright."""
        if self.render_mode is None:
            gym.logger.warn("render() needs gym.make(..., render_mode='rgb_array').")
            return None
        self._episode.sim.update_seen()
        return self._cameras.picture_for_people(self._episode)

    def upright(self, picture: np.ndarray) -> np.ndarray:
        """An observation's image, depth or segmentation as a person would look at it."""
        return self._cameras.upright(picture)

    def set_image_size(self, image_size: Size | Mapping[str, Size]) -> None:
        """As the keyword does. This changes `observation_space`."""
        self._cameras.resize(image_size)
        self.observation_space = self._observation_space()

    def close(self) -> None:
        self._cameras.release()

    def snapshot(self) -> Snapshot:
        versions = {"manipgym": manipgym.__version__, "mujoco": mujoco.__version__}
        return Snapshot(self._episode.info(), self._episode.step, self._episode.save(), versions)

    def restore(self, snapshot: Snapshot) -> None:
        """Go to a saved moment without drawing anything. Wrappers are not told."""
        self._running = self._resume(checked(snapshot), self._running)

    @property
    def model(self) -> mujoco.MjModel:
        """This episode's own physics model. Edits to it last until the next reset."""
        return self._episode.sim.model

    @property
    def data(self) -> mujoco.MjData:
        return self._episode.sim.data

    @property
    def task_description(self) -> str:
        """The instruction, or nothing before the first reset."""
        return self._running.info()["instruction"] if self._running else ""

    @property
    def segmentation_labels(self) -> tuple[str, ...]:
        """What each value in this episode's segmentation images stands for."""
        return self._episode.scene.labels

    @property
    def renderer(self) -> str:
        """`"cpu"` or `"gl"`: what `"auto"` came to."""
        return self._cameras.renderer_name

    def __getstate__(self) -> dict[str, Any]:
        """Compiled loops hold raw addresses, so a copy takes the episode as a snapshot."""
        return self.__dict__ | {"_running": self.snapshot() if self._running else None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _running=None)
        if state["_running"]:
            self.restore(state["_running"])

    @property
    def _episode(self) -> Episode:
        if self._running is None:
            raise NoEpisodeError("There is no episode yet. Call reset() first.")
        return self._running

    def _observation_space(self) -> spaces.Space[Any]:
        if self.obs_type == "state":
            return self.state_spec.space()
        boxes = self._cameras.spaces()
        if self.obs_type == "pixels_agent_pos":
            boxes["agent_pos"] = self.agent_pos_spec.space()
        return spaces.Dict(boxes)

    def _checked_action(self, action: object) -> np.ndarray:
        try:
            values = np.array(np.asarray(action), np.float64)
        except (TypeError, ValueError) as error:
            raise self._action_error(f"{action!r}") from error
        if values.shape != self.action_space.shape:
            raise self._action_error(f"shape {values.shape}")
        if not np.isfinite(values).all():
            raise self._action_error(f"NaN or infinity in {values}")
        return values

    def _action_error(self, received: str) -> ValueError:
        fields = ", ".join(f"{field.name} ({field.size})" for field in self.action_spec.fields)
        return ValueError(
            f"An action is finite numbers of shape {self.action_space.shape}: {fields}. "
            f"Got {received}."
        )


class NoEpisodeError(gym.error.ResetNeeded, AttributeError):
    """Also an AttributeError, since libraries probe envs with `hasattr` before any reset."""


def _sole_snapshot(options: Mapping[str, Any]) -> Snapshot:
    snapshot = checked(options["snapshot"])
    for name in _EPISODE_OPTIONS:
        if name in options and options[name] != snapshot.info.get(name):
            raise ValueError(
                f"The snapshot has {name} {snapshot.info.get(name)}, but the options ask for "
                f"{options[name]}. Leave {name} out."
            )
    return snapshot
