"""Letting a policy act on a world model's frames, while the simulator follows along."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from manipgym._util import choices
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.hooks import Bookmark, Outcome, StepHook
from manipgym.world_models.context import Context, Moment, context_seed
from manipgym.world_models.predictor import STATE, Predictor
from manipgym.wrappers.base import HookWrapper, Info, StepResult

Images = dict[str, np.ndarray]


class Imagine(HookWrapper):
    """After the reset, each camera's image is the model's, predicted from its earlier ones.

    Observations hold only those, any state that it predicts, and `true_keys`. Rewards, endings and
    `info` are the simulator's, with `info["drift"]`, the images' mean error in levels. Every
    `reground_every` steps, the policy and the model get real frames again.
    """

    _hook: "_Imagination"

    def __init__(
        self,
        env: gym.Env,
        model: Any,
        *,
        reground_every: int | None = None,
        true_keys: str | Iterable[str] = (),
        stride: int | None = None,
    ) -> None:
        true_keys = choices.names(true_keys)
        super().__init__(
            env,
            _disable_deepcopy=True,
            model=model,
            reground_every=reground_every,
            true_keys=true_keys,
            stride=stride,
        )
        predictor = Predictor(model, stride)
        space = env.observation_space
        if space is not self._base.observation_space or not isinstance(space, spaces.Dict):
            raise ValueError(
                "Imagine needs cameras, and goes inside wrappers that change the spaces."
            )
        if predictor.is_latent and not predictor.can_decode:
            raise ValueError(f"A policy needs frames, so the model {predictor.name} needs decode.")
        stride = predictor.stride
        if (
            reground_every is not None
            and choices.at_least(1, "reground_every", reground_every) % stride
        ):
            raise ValueError(f"reground_every must be a multiple of the stride, {stride}.")
        observed = self._base.rig.observed
        if predictor.first_camera and set(predictor.joint_cameras) != set(observed):
            raise ValueError(
                f"{predictor.name} predicts {predictor.joint_cameras}, and the env observes "
                f"{observed}. Give the env the model's cameras."
            )
        others = [key for key in space if not key.startswith("image_")]
        self._true_keys = [choices.choose("key in true_keys", key, others) for key in true_keys]
        self._keys = {*self._true_keys, *[STATE] * (predictor.predicts_state and STATE in others)}
        self.takes_chunks = bool(predictor.chunk_frames)
        """Whether it leaves the steps that nobody observes to one later call of the model."""
        self._hook = _Imagination(self._base, predictor, reground_every, self._true_keys)

    @property  # type: ignore[misc]
    def observation_space(self) -> spaces.Dict:  # type: ignore[override]
        """Worked out anew, since a wrapper outside may resize the cameras."""
        boxes: Any = self._base.observation_space
        return spaces.Dict(
            {k: b for k, b in boxes.items() if k.startswith("image_") or k in self._keys}
        )

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """As the env's own. The first images are real."""
        observation, info = super().reset(seed=seed, options=options)
        return self.observation(observation), info | self._hook.info

    def step(self, action: Any) -> StepResult:
        """Step the simulator, and return the model's images of that, with `info["drift"]`."""
        self._hook.defers = self.takes_chunks and not self._base.is_observed
        with self._base.with_hook(self._hook):
            real, reward, terminated, truncated, info = self.env.step(action)
        observation = None if self._hook.defers else self.observation(real)
        return observation, reward, terminated, truncated, info | self._hook.info

    def observation(self, real: Any) -> Images:
        """The model's, in place of the unwrapped env's present observation."""
        self._hook.before_step()
        self._hook.catch_up(real)
        shown = _images(self._hook.frames[-1])
        if STATE in self._keys:
            shown[STATE] = np.array(self._hook.agent_pos, np.float32)
        return dict(sorted((shown | {key: real[key] for key in self._true_keys}).items()))

    @property
    def latest_info(self) -> Info:
        """`drift` and `is_imagined`, of the last observation."""
        return self._hook.info


class _Imagination(StepHook):
    """Between a model's frames, the last one and its drift are repeated."""

    defers = False

    def __init__(
        self, env: ManipulationEnv, predictor: Predictor, period: int | None, true_keys: list[str]
    ) -> None:
        self._env, self._predictor, self._reground_every = env, predictor, period
        self._knows_agent_pos = "agent_pos" in true_keys
        self._bookmark: Bookmark | None = None

    @property
    def needs_observations(self) -> bool:  # type: ignore[override]
        return not self.defers or bool(self._reground_every)

    def after_reset(self, observation: Any) -> None:
        count, stride = self._predictor.context_frames, self._predictor.stride
        still = np.zeros((stride, self._env.action_spec.size), np.float32)
        self._real_frames = deque([_images(observation)] * count, count)
        self._past_actions = deque([still] * (count - 1), count - 1)
        self._pending: list[np.ndarray] = []
        self._bookmark, self._steps = Bookmark(self._env), 0
        self._ground()

    def before_step(self) -> None:
        if not (self._bookmark and self._bookmark.is_current()):
            self.after_reset(self._env.observe())

    def after_step(self, action: Any, outcome: Outcome) -> None:
        self._pending.append(self._env.action_as_vector(action))
        self._bookmark, self._steps = Bookmark(self._env), self._steps + 1
        if len(self._pending) < self._predictor.stride:
            return
        self._waiting.append(np.array(self._pending, float))
        self._pending = []
        if self._reground_every:
            self._real_frames.append(_images(outcome[0]))
            if self._steps % self._reground_every == 0:
                self._past_actions += self._waiting
                self._ground()
        if not self.defers:
            self.catch_up(outcome[0])

    def _ground(self) -> None:
        self.frames, self._moment = self._real_frames.copy(), Moment.now(self._env)
        self._actions_since: list[np.ndarray] = []
        self._waiting: list[np.ndarray] = []
        self.agent_pos: np.ndarray | None = self._env.observed_episode.agent_pos()
        self._matrices = {
            key: self._env.camera_matrices(_camera_of(key)) for key in self.frames[-1]
        }
        self.info = {"drift": 0.0, "is_imagined": False}

    def catch_up(self, real: Any) -> None:
        """Predict the frames that the actions so far have led to."""
        if not self._waiting:
            return
        actions, self._waiting, predictor = np.array(self._waiting), [], self._predictor
        keys = list(self.frames[-1])
        contexts = [self._context(key, actions.shape[1:]) for key in keys]
        contexts = contexts[:1] if predictor.joint_cameras else contexts
        predictions = predictor.predictions(contexts, [actions] * len(contexts))
        futures = {name: each[0] for one in predictions[::-1] for name, each in one.items()}
        films = [predictor.as_frames(futures[_camera_of(key)], real[key].shape) for key in keys]
        self.frames += (dict(zip(keys, each, strict=True)) for each in zip(*films, strict=True))
        self._past_actions.extend(actions)
        self._actions_since += list(actions)
        self.agent_pos, self._matrices = futures[STATE][-1] if STATE in futures else None, {}
        if self._knows_agent_pos:
            self.agent_pos = self._env.observed_episode.agent_pos()
        errors = [np.abs(self.frames[-1][key] - real[key].astype(float)).mean() for key in keys]
        self.info = {"drift": float(np.mean(errors)), "is_imagined": True}

    def _context(self, key: str, group_shape: tuple[int, ...]) -> Context:
        snapshot = self._moment.snapshot
        past, since = (
            np.array(groups, float).reshape(-1, *group_shape)
            for groups in (self._past_actions, self._actions_since)
        )
        joint = self.frames[-1] if self._predictor.joint_cameras else ()
        return Context(
            np.array([images[key] for images in self.frames]),
            past,
            _camera_of(key),
            str(snapshot.info["instruction"]),
            context_seed(snapshot, snapshot.step + since[..., 0].size),
            self.agent_pos,
            self._matrices.get(key),
            self._moment,
            since,
            {
                _camera_of(each): np.array([images[each] for images in self.frames])
                for each in joint
            },
        )


def _camera_of(key: str) -> str:
    return key.removeprefix("image_")


def _images(observation: Any) -> Images:
    return {key: image.copy() for key, image in observation.items() if key.startswith("image_")}
