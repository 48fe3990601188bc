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
from manipgym.world_models.predictor import Predictor
from manipgym.wrappers.base import HookWrapper, Info, StepResult

Images = dict[str, np.ndarray]


class Imagine(HookWrapper):
    """After the reset, each camera's image is the model's, predicted from its own earlier ones.

    Observations hold only those and `true_keys`, such as `"agent_pos"`. Rewards, endings and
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
        others = [key for key in space if not key.startswith("image_")]
        self._true_keys = [choices.choose("key in true_keys", key, others) for key in true_keys]
        self._hook = _Imagination(self._base, predictor, reground_every, self._true_keys)

    @property  # type: ignore[misc]
    def observation_space(self) -> spaces.Dict:  # type: ignore[override]
        """Worked out anew, since a wrapper outside may resize the cameras."""
        boxes: Any = self._base.observation_space
        return spaces.Dict(
            {k: b for k, b in boxes.items() if k.startswith("image_") or k in self._true_keys}
        )

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """As the env's own. The first images are real."""
        observation, info = super().reset(seed=seed, options=options)
        return self._imagined(observation), info | self._hook.info

    def step(self, action: Any) -> StepResult:
        """Step the simulator, and return the model's images of that, with `info["drift"]`."""
        with self._base.with_hook(self._hook):
            observation, reward, terminated, truncated, info = self.env.step(action)
        return self._imagined(observation), reward, terminated, truncated, info | self._hook.info

    def _imagined(self, real: Images) -> Images:
        shown = _images(self._hook.frames[-1]) | {key: real[key] for key in self._true_keys}
        return dict(sorted(shown.items()))


class _Imagination(StepHook):
    """Between a model's frames, the last one and its drift are repeated."""

    def __init__(
        self, env: ManipulationEnv, predictor: Predictor, period: int | None, true_keys: list[str]
    ) -> None:
        self._env, self._predictor, self._reground_every = env, predictor, period
        self._knows_agent_pos = "agent_pos" in true_keys
        self._bookmark: Bookmark | None = None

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
        actions, self._pending = np.array(self._pending, np.float32), []
        self._real_frames.append(real := _images(outcome[0]))
        if self._reground_every and self._steps % self._reground_every == 0:
            self._ground()
        else:
            self._predict(actions, real)
        self._past_actions.append(actions)

    def _ground(self) -> None:
        self.frames, self._moment = self._real_frames.copy(), Moment.now(self._env)
        self._actions_since: list[np.ndarray] = []
        self._agent_pos: np.ndarray | None = self._env.observed_episode.agent_pos()
        self._matrices = {
            key: self._env.camera_matrices(key.removeprefix("image_")) for key in self.frames[-1]
        }
        self.info = {"drift": 0.0, "is_imagined": False}

    def _predict(self, actions: np.ndarray, real: Images) -> None:
        images = {}
        for key, image in real.items():
            future = self._predictor.futures(self._context(key, actions.shape), actions[None])[0]
            (images[key],) = self._predictor.as_frames(future, image.shape)
        self.frames.append(images)
        self._actions_since.append(actions)
        self._agent_pos = self._env.observed_episode.agent_pos() if self._knows_agent_pos else None
        self._matrices = {}
        drift = np.mean([np.abs(images[key] - real[key].astype(float)).mean() for key in real])
        self.info = {"drift": float(drift), "is_imagined": True}

    def _context(self, key: str, group_shape: tuple[int, ...]) -> Context:
        snapshot = self._moment.snapshot
        past, since = (
            np.array(groups, np.float32).reshape(-1, *group_shape)
            for groups in (self._past_actions, self._actions_since)
        )
        return Context(
            np.array([images[key] for images in self.frames]),
            past,
            key.removeprefix("image_"),
            str(snapshot.info["instruction"]),
            context_seed(snapshot, snapshot.step + since[..., 0].size),
            self._agent_pos,
            self._matrices.get(key),
            self._moment,
            since,
        )


def _images(observation: Any) -> Images:
    return {key: image.copy() for key, image in observation.items() if key.startswith("image_")}
