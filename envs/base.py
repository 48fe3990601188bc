"""The Gymnasium env that every task family shares."""

import contextlib
import functools
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from gymnasium import spaces

from manipgym._util import choices
from manipgym._util.arrays import finite_array
from manipgym._util.imports import load
from manipgym.envs.episode import Episode
from manipgym.envs.hooks import Observation, Outcome, StepHook
from manipgym.envs.observations import OBS_TYPES, Lag, observation_of, space_of
from manipgym.envs.perturb.perturbations import (
    VISUAL,
    PerturbationRequest,
    Perturbations,
    read_request,
)
from manipgym.envs.render.camera_matrices import CameraMatrices
from manipgym.envs.render.cameras import Cameras, Size
from manipgym.envs.render.interface import Mount
from manipgym.envs.render.own_cameras import CameraRequest
from manipgym.envs.render.point_cloud import PointCloud
from manipgym.envs.sim import releases
from manipgym.envs.sim.model_edits import Edits, edits_between
from manipgym.envs.snapshot import Snapshot, checked
from manipgym.envs.spec import RobotSpec, VectorSpec
from manipgym.envs.starts import Draws, Start, perturbed, sole_snapshot
from manipgym.registry.benchmark import Benchmark
from manipgym.registry.ids import benchmark_of
from manipgym.registry.selection import task_with_id

RENDER_MODES = ["rgb_array", "human"]
_VIEWER = "manipgym.viewer.human:HumanView"


class ManipulationEnv(gym.Env[Observation, np.ndarray], ABC):
    """The env that every benchmark builds on: spaces, checks, seeding, pictures and snapshots.

    A benchmark's env sets `tasks`, and supplies its episodes through `_start` and `_resume`.

    Args:
        obs_type: "pixels_agent_pos", "pixels", "state", which draws nothing, or "pixels_state",
            which has the pictures, `agent_pos` and `state`.
        image_size: One number, (height, width), or a dictionary of those by camera.
        cameras: Those to observe, by default the robot's. Each is a name, such as "birdview", or
            describes your own: a dictionary of `name`, `position`, `look_at` or `quaternion`, and
            maybe `up`, `fovy_deg` and the `body` that it rides on.
        depth, segmentation: Add these pictures for each camera.
        renderer: "cpu" is ours and "gl" is MuJoCo's. "auto" takes "gl" where it runs on a GPU.
        render_mode: With "rgb_array", `render` gives the main camera's picture. "human" shows
            every step in the browser.
        control_mode: "relative", "absolute", or "joint". `action_spec` names the numbers.
        reward_type: "sparse" gives 1 on success. "dense" adds the step's change in progress.
        terminate_on_success: Whether success ends the episode.
        hard_reset: Rebuild the scene and the renderer at each reset. Slower, with the same bits.
        perturb: Perturbations to lay over every task, such as "camera,mass=2" or "all".
            See docs/perturbations.md.
    """

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES}  # noqa: RUF012 - Gymnasium's convention
    dimensions: tuple[str, ...] = VISUAL
    """Those that `perturb` can name."""
    arena_cameras: Mapping[str, str | Mount] = {}
    """Those that `cameras` can name beside the robot's: each is in the model, or is placed."""
    tasks: tuple[Any, ...]
    _viewer: Any = None

    def __init__(
        self,
        env_id: str,
        robot_spec: RobotSpec,
        state_spec: VectorSpec,
        image_orientation: str,
        *,
        obs_type: str = "pixels_agent_pos",
        image_size: Size | Mapping[str, Size] | None = None,
        cameras: CameraRequest | None = None,
        depth: bool = False,
        segmentation: bool = False,
        renderer: str = "cpu",
        render_mode: str | None = None,
        control_mode: str = "relative",
        reward_type: str = "sparse",
        terminate_on_success: bool = True,
        hard_reset: bool = False,
        perturb: PerturbationRequest | None = None,
    ) -> None:
        releases.warn_once()
        self.env_id = env_id
        self._perturb = read_request(perturb, self.dimensions)
        self.obs_type = choices.choose("obs_type", obs_type, OBS_TYPES)
        self.control_mode = choices.choose("control_mode", control_mode, robot_spec.actions)
        self.reward_type = choices.choose("reward_type", reward_type, ("sparse", "dense"))
        if render_mode is not None:
            self.render_mode = choices.choose("render_mode", render_mode, RENDER_MODES)
        self._terminate_on_success = choices.flag("terminate_on_success", terminate_on_success)
        self._hard_reset = choices.flag("hard_reset", hard_reset)
        extras = choices.flag("depth", depth), choices.flag("segmentation", segmentation)
        if self.obs_type == "state" and any(extras):
            raise ValueError("depth and segmentation need obs_type 'pixels' or 'pixels_agent_pos'.")
        self.rig = Cameras(
            robot_spec.cameras,
            cameras,
            image_size,
            *extras,
            image_orientation,
            renderer,
            self.arena_cameras,
        )
        self._running: Episode | None = None
        self._is_observed = True
        self._lag = Lag()
        self._viewer = load(_VIEWER)(self) if self.render_mode == "human" else None
        self._hooks: tuple[StepHook, ...] = (self._viewer,) if self._viewer else ()

        self.metadata = dict(self.metadata)  # vector envs write into it
        if not _has_viser():  # Gymnasium's checker tries every mode that an env lists
            self.metadata["render_modes"] = ["rgb_array"]
        self.agent_pos_spec = robot_spec.agent_pos
        self.state_spec = state_spec
        self.action_spec = robot_spec.actions[self.control_mode]
        self.action_space = self.action_spec.space()
        self.observation_space = self._observation_space()

    def _choose_task(self, options: Mapping[str, Any], fraction: float) -> Any:
        if "task_id" in options:
            return task_with_id(self.env_id, self.tasks, options["task_id"])
        return self.tasks[int(fraction * len(self.tasks))]

    def _choose_number(
        self, task: Any, options: Mapping[str, Any], draws: Draws, perturbations: Perturbations
    ) -> int:
        """Which of the task's stored starts, for a family that has any."""
        return 0

    @abstractmethod
    def _start(self, start: Start) -> Episode:
        """A settled episode. Nothing of the env may change if this raises."""

    def _start_from_state(self, start: Start, state: object) -> Episode:
        raise ValueError(
            f"{self.env_id} has no option state, which is LIBERO's. Start from a snapshot."
        )

    @abstractmethod
    def _resume(self, snapshot: Snapshot, running: Episode | None) -> Episode:
        """The snapshot's episode, in the model of `running` if that is of the same task."""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Place and settle a new episode, and return its first observation and `info`.

        Args:
            seed: Decides all that the options leave open, in this reset and the later ones.
            options: Any of `task_id`, `episode_seed`, `perturb`, LIBERO's `init_state` and EBench's
                `episode`; `state`, a row of LIBERO's flat state, to start from without settling;
                or `snapshot`, to start from a saved moment. Other keys are ignored, so an
                episode's `info` recreates that episode.

        Raises:
            ValueError: If an option is wrong. The env then stays as it was.
        """
        given = {name: value for name, value in (options or {}).items() if value is not None}
        seed = None if seed is None else choices.at_least(0, "seed", seed)
        stream, stream_seed = self._np_random, self._np_random_seed
        stream_state = stream and stream.bit_generator.state
        super().reset(seed=seed)
        # The same numbers are drawn whatever the options, so that options shift no later reset.
        draws = Draws.of(self.np_random)
        try:
            observation = self._begin(
                given, draws if seed is None else draws._replace(episode_seed=seed)
            )
        except BaseException:  # a refused reset shifts no later one
            self._np_random, self._np_random_seed = stream, stream_seed
            if stream and stream_state:
                stream.bit_generator.state = stream_state
            raise
        for hook in self._hooks:
            hook.after_reset(observation)
        return observation, self._info(self.episode)

    def _begin(self, given: Mapping[str, Any], draws: Draws) -> Observation:
        for hook in self._hooks:
            given, draws = hook.before_reset(given, draws)
        if "snapshot" in given:
            return self._enter(self._resume(self._requested_snapshot(given), None))
        start = self._requested_start(given, draws)
        if "state" in given:
            return self._enter(self._start_from_state(start, given["state"]))
        for hook in self._hooks:
            if stored := hook.stored_start(start):
                return self._enter(self._resume(stored.snapshot, None), stored.observation)
        observation = self._enter(self._start(start))
        for hook in self._hooks:
            hook.after_settling(start, observation)
        return observation

    def _enter(self, episode: Episode, observation: Observation | None = None) -> Observation:
        self.rig.check_bodies(episode)
        self._running = episode
        if self._hard_reset:
            self.rig.release()
        episode.sim.update_observed()
        if observation is None and self._must_observe():
            return self._observation_of(episode)
        return observation  # type: ignore[return-value]

    def _requested_start(self, given: Mapping[str, Any], draws: Draws) -> Start:
        seed = choices.at_least(0, "episode_seed", given.get("episode_seed", draws.episode_seed))
        request = (
            read_request(given["perturb"], self.dimensions) if "perturb" in given else self._perturb
        )
        perturbations = Perturbations().overlaid(request, seed)
        task = self._choose_task(given, draws.task_fraction)
        number = self._choose_number(task, given, draws._replace(episode_seed=seed), perturbations)
        return Start(task, number, seed, perturbations)

    def _requested_snapshot(self, given: Mapping[str, Any]) -> Snapshot:
        request = read_request(given.get("perturb"), self.dimensions)
        return perturbed(sole_snapshot(given), request)

    def step(self, action: np.ndarray) -> Outcome:
        """Take one control step.

        Args:
            action: Finite numbers in the shape of `action_space`, as `action_spec` names them.

        Returns:
            The observation, the reward, `terminated` (by success or an invalid state), `truncated`
            (by the task's own budget of steps), and `info` with `is_success` and `score`.

        Raises:
            ValueError: If the action has another shape, NaN or infinity. Nothing has then moved.
        """
        episode, action = self.episode, self._checked_action(action)
        for hook in self._hooks:
            hook.before_step()
        episode.sim.follow_edits()
        earlier_progress = 0.0
        if self.reward_type == "dense":
            episode.sim.judge_again()
            earlier_progress = episode.progress()
        self._advance(episode, action)
        episode.sim.note_state()
        info = self._info(episode)
        reward = info["is_success"] + (info.get("progress", 0.0) - earlier_progress)
        terminated = episode.has_failed or (info["is_success"] and self._terminate_on_success)
        observation: Any = self._observation_of(episode) if self._must_observe() else None
        outcome = observation, reward, terminated, episode.is_out_of_time, info
        for hook in self._hooks:
            hook.after_step(action, outcome)
        return outcome

    def _advance(self, episode: Episode, action: Any) -> None:
        for hook in self._hooks:
            if moment := hook.stored_step(action):
                episode.jump(moment)
                episode.step += 1
                for each in self._hooks:
                    each.after_jump(moment)
                return
        episode.act(action, self.control_mode)

    def _must_observe(self) -> bool:
        return self._is_observed or any(hook.needs_observations for hook in self._hooks)

    def _info(self, episode: Episode) -> dict[str, Any]:
        info = episode.reported_info()
        if self.reward_type == "dense":
            info["progress"] = float(episode.progress())
        return info

    @contextlib.contextmanager
    def unobserved(self) -> Iterator[None]:
        """Meanwhile `step` and `reset` draw nothing and observe None, unless a hook needs it."""
        earlier, self._is_observed = self._is_observed, False
        try:
            yield
        finally:
            self._is_observed = earlier

    @contextlib.contextmanager
    def with_hook(self, hook: StepHook) -> Iterator[None]:
        """Meanwhile `reset` and `step` call the hook."""
        earlier, self._hooks = self._hooks, (*self._hooks, hook)
        try:
            yield
        finally:
            self._hooks = earlier

    def numbered_start(self, task: Any, number: int) -> dict[str, Any]:
        """The options of `reset`, beside the task and the seed, for an evaluation's episode."""
        return {}

    def asset_keywords(self, tasks: Iterable[Any]) -> dict[str, Any]:
        """The keywords that fix which assets an evaluation of these tasks uses."""
        return {}

    def prefetch(self, tasks: Iterable[Any]) -> None:
        """Fetch all that these tasks need, so that a long run never waits for the network."""

    @property
    def benchmark(self) -> Benchmark:
        """The record of the benchmark that this env belongs to."""
        if found := benchmark_of(self.env_id, *type(self).__mro__):
            return found
        raise ValueError(f"No benchmark has {type(self).__name__} as its env. Register one.")

    def action_as_vector(self, action: Any) -> np.ndarray:
        """The action that has just been taken, as `action_space` would hold it."""
        return np.asarray(action)

    def keywords(self) -> dict[str, Any]:
        """Plain data for `gym.make(env_id)`, with which a snapshot has the same future."""
        keywords = {
            "obs_type": self.obs_type,
            "control_mode": self.control_mode,
            "reward_type": self.reward_type,
            "terminate_on_success": self._terminate_on_success,
        }
        return keywords if self.obs_type == "state" else keywords | self.rig.keywords()

    def observe(self) -> Observation:
        """What the last `reset`, `step`, `restore` or edit led to, in new arrays."""
        return self._observation_of(self._present())

    @property
    def observed_episode(self) -> Episode:
        """For wrappers: the episode as observations show it, under an `observation_delay` too."""
        return self.as_observed(self.episode)

    @property
    def is_observed(self) -> bool:
        """For wrappers: False within `unobserved`."""
        return self._is_observed

    def as_observed(self, episode: Episode) -> Episode:
        """For wrappers: as `observed_episode`, of a fork."""
        return self._lag.shown(episode, self.fork)

    def _present(self) -> Episode:
        episode = self.episode
        episode.sim.follow_edits()
        episode.sim.update_observed()
        return episode

    def _observation_of(self, episode: Episode) -> Observation:
        return observation_of(self.obs_type, self.rig, self.as_observed(episode))

    def render(self) -> np.ndarray | None:  # type: ignore[override]
        """The main camera's picture, upright. In "human" mode the browser shows the env instead."""
        if self.render_mode == "human":
            if self._viewer:
                self._viewer.show(self.observe())
            return None
        if self.render_mode is None:
            gym.logger.warn("render() needs gym.make(..., render_mode='rgb_array').")
            return None
        return self.rig.picture_for_people(self._present())

    def upright(self, picture: np.ndarray) -> np.ndarray:
        """An observation's image, depth or segmentation as a person would look at it."""
        return self.rig.upright(picture)

    def set_image_size(self, image_size: Size | Mapping[str, Size]) -> None:
        """As the keyword does. This changes `observation_space`."""
        self.rig.resize(image_size)
        self.observation_space = self._observation_space()

    def camera_matrices(self, camera: str | None = None) -> CameraMatrices:
        """For the present observation, in its size and orientation."""
        return self.rig.matrices(self.as_observed(self._present()), self.rig.named(camera))

    def point_cloud(self, cameras: str | Iterable[str] | None = None) -> PointCloud:
        """The `points` in the world's frame that cameras see now, with `colors` and `labels`.

        It draws what it needs, at the cameras' `image_size`, whatever the env observes.

        Args:
            cameras: Their names. By default those of the keyword `cameras`.
        """
        return self.rig.point_cloud(self.as_observed(self._present()), cameras)

    def close(self) -> None:
        """Free the renderer's memory. The env can still be used, and then makes a new one."""
        self.rig.release()
        if self._viewer:
            self._viewer.close()

    def snapshot(self) -> Snapshot:
        """Save the present moment, for `restore` or for the option `snapshot` of `reset`."""
        self.episode.sim.follow_edits()
        return self.episode.snapshot()

    def get_sim_state(self) -> np.ndarray:
        """Time, `qpos` and `qvel` in one row, which on LIBERO suits the option `state` of `reset`.

        Unlike a snapshot, it holds neither the controller nor the fixtures' poses.
        """
        return self.episode.flat_state()

    def fork(self, snapshot: Snapshot, model: mujoco.MjModel | Edits | None = None) -> Episode:
        """An episode of its own at a saved moment, with these edits, or those that `model` has."""
        episode = self._resume(snapshot, None)
        edits = (
            edits_between(episode.sim.model, model) if isinstance(model, mujoco.MjModel) else model
        )
        if edits:
            episode.sim.edit(edits)
            episode.load(snapshot)
        return episode

    def restore(self, snapshot: Snapshot) -> None:
        """Go to a saved moment without drawing anything. Wrappers are not told.

        Edits to `model` stay, unless the moment is in another scene, which has a new model.
        """
        self._running = self._resume(checked(snapshot), self._running)

    @property
    def model(self) -> mujoco.MjModel:
        """This episode's own physics model.

        An edit takes effect at once and lasts until the next reset. Copies of the env and
        recordings hold it; snapshots do not, and `restore` leaves it. Meshes and textures are
        drawn from their files, and cannot be edited here.
        """
        self.episode.sim.allow_edits()
        return self.episode.sim.model

    @property
    def data(self) -> mujoco.MjData:
        """This episode's own MuJoCo state. Each reset makes a new one.

        An edit takes effect at once. Snapshots hold it, and `restore` replaces it.
        """
        self.episode.sim.allow_edits()
        return self.episode.sim.data

    @property
    def task_description(self) -> str:
        """The instruction, or nothing before the first reset."""
        return self._running.info()["instruction"] if self._running else ""

    @property
    def segmentation_labels(self) -> tuple[str, ...]:
        """What each value in this episode's segmentation images stands for."""
        return self.episode.scene.labels

    @property
    def renderer(self) -> str:
        """`"cpu"` or `"gl"`: what `"auto"` came to."""
        return self.rig.renderer_name

    def __getstate__(self) -> dict[str, Any]:
        """Compiled loops hold raw addresses, so a copy takes the episode as a snapshot."""
        running = self.snapshot() if self._running else None
        edits = self._running.sim.edits() if self._running else {}
        fresh = {"_hooks": (), "_viewer": None, "_lag": None, "_is_observed": True}
        return self.__dict__ | fresh | {"_running": running, "_edits": edits}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _running=None, _lag=Lag())
        edits = self.__dict__.pop("_edits", None)
        if state["_running"]:
            self._running = self.fork(checked(state["_running"]), edits)

    @property
    def episode(self) -> Episode:
        """The running episode, for wrappers and experts. It is not part of the public surface."""
        if self._running is None:
            raise NoEpisodeError("There is no episode yet. Call reset() first.")
        return self._running

    def _observation_space(self) -> spaces.Space[Any]:
        return space_of(self.obs_type, self.rig, self.agent_pos_spec, self.state_spec)

    def _checked_action(self, action: object) -> Any:
        return finite_array(action, self.action_space.shape.__eq__, self._action_complaint)

    def _action_complaint(self, fault: str) -> str:
        fields = ", ".join(f"{field.name} ({field.size})" for field in self.action_spec.fields)
        shape = self.action_space.shape
        return f"An action is finite numbers of shape {shape}: {fields}. Got {fault}."


class NoEpisodeError(gym.error.ResetNeeded, AttributeError):
    """Also an AttributeError, since libraries probe envs with `hasattr` before any reset."""


@functools.cache
def _has_viser() -> bool:
    return importlib.util.find_spec("viser") is not None


def base_of(env: gym.Env, user: str) -> ManipulationEnv:
    base = getattr(env, "unwrapped", None)
    if not isinstance(base, ManipulationEnv):
        raise ValueError(
            f"{user} needs one env that gym.make made from a manipgym id, not {env!r}. "
            "For a vector env, apply it to each member, as with make_vec's wrappers=."
        )
    return base
