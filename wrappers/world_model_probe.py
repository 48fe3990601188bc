"""Scoring a world model against what really happens, while any policy runs."""

import functools
import math
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym._util import choices
from manipgym._util.arrays import finite_array
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.hooks import Bookmark, Observation, Outcome, StepHook
from manipgym.envs.snapshot import Snapshot
from manipgym.world_models.context import Context, Moment
from manipgym.world_models.predictor import MAX_HORIZON, Predictor
from manipgym.world_models.scoring import Score, score
from manipgym.world_models.windows import Window, film_context, film_future
from manipgym.wrappers.base import HookWrapper, StepResult

Callback = Callable[[Score], object]


class WorldModelProbe(HookWrapper):
    """Once `horizon` frames have passed, the model predicts them from their actions.

    That happens every `every` frames (by default, `horizon`) and at the episode's end. Each
    `Score` goes to `callbacks` and to `last_score`. What `step` returns is not changed. A reset
    drops the window that was still open.
    """

    _hook: "_Log"

    def __init__(
        self,
        env: gym.Env,
        model: Any,
        horizon: int = 16,
        *,
        callbacks: Callback | Iterable[Callback] = (),
        every: int | None = None,
        stride: int | None = None,
        camera: str | None = None,
    ) -> None:
        self._callbacks = [callbacks] if callable(callbacks) else list(callbacks)
        super().__init__(
            env,
            _disable_deepcopy=True,
            model=model,
            callbacks=self._callbacks,
            horizon=horizon,
            every=every,
            stride=stride,
            camera=camera,
        )
        self._predictor = Predictor(model, stride)
        horizon = choices.between(1, MAX_HORIZON, "horizon", horizon)
        every = choices.at_least(1, "every", horizon if every is None else every)
        self._hook = _Log(
            self._base,
            self._predictor,
            self._base.rig.named(camera or self._predictor.first_camera),
            horizon,
            every,
        )
        self.last_score: Score | None = None

    def step(self, action: Any) -> StepResult:
        """As the env's own. If the step completes a window, the model is scored on it."""
        with self._base.with_hook(self._hook):
            result = self.env.step(action)
        if result[2] or result[3]:
            self._hook.close_window()
        while self._hook.closed:
            self.last_score = score(self._predictor, self._hook.closed.popleft()())
            for callback in self._callbacks:
                callback(self.last_score)
        return result

    def predict(self, actions: Any) -> np.ndarray:
        """The model's futures from now, as (samples, frames, ...). `actions` has a row a step."""
        grouped = self._grouped(actions)
        return self._predictor.futures(self._hook.present_context(), grouped.astype(np.float32))

    def true_future(self, actions: Any) -> Window:
        """What those actions would really lead to, with its `frames` and `infos`."""
        return film_future(self._hook.present_context(), self._grouped(actions))

    def _grouped(self, actions: Any) -> np.ndarray:
        stride, size = self._predictor.stride, self._base.action_spec.size
        return finite_array(
            actions,
            lambda shape: (
                shape[-1:] == (size,) and all(shape) and math.prod(shape[:-1]) % stride == 0
            ),
            lambda _: f"Give finite actions as rows of {size}, and {stride} rows for each frame.",
        ).reshape(-1, stride, size)


class _Log(StepHook):
    """The latest states and actions. Frames are drawn from them only when they are needed."""

    def __init__(
        self, env: ManipulationEnv, predictor: Predictor, camera: str, horizon: int, every: int
    ) -> None:
        self._env, self._stride, count = env, predictor.stride, predictor.context_frames
        self._film = functools.partial(
            film_context, camera, count, self._stride, joint_cameras=predictor.joint_cameras
        )
        self._span, self._period = horizon * self._stride, every * self._stride
        kept = self._span + (count - 1) * self._stride
        self._states: deque[Snapshot] = deque(maxlen=kept + 1)
        self._actions: deque[np.ndarray] = deque(maxlen=kept)
        self._bookmark: Bookmark | None = None
        self.closed: deque[Callable[[], Window]] = deque()

    def after_reset(self, observation: Observation | None = None) -> None:
        self._bookmark, self._steps, self._scored_steps = Bookmark(self._env), 0, 0
        self._actions.clear()
        self._states.clear()
        self._states.append(self._env.snapshot())

    def before_step(self) -> None:
        if not (self._bookmark and self._bookmark.is_current()):
            self.after_reset()

    def after_step(self, action: Any, outcome: Outcome) -> None:
        self._actions.append(self._env.action_as_vector(action))
        self._states.append(self._env.snapshot())
        self._bookmark, self._steps = Bookmark(self._env), self._steps + 1
        if (self._steps - self._span) % self._period == 0:
            self.close_window()

    def close_window(self) -> None:
        """The one that ends now, if the episode is long enough and it is new."""
        if self._steps < self._span or self._steps == self._scored_steps:
            return
        self._scored_steps, stride = self._steps, self._stride
        states, actions, sim = list(self._states), list(self._actions), self._env.episode.sim
        first = len(actions) - self._span

        def window() -> Window:
            moment = Moment(self._env, states[first], sim)
            context = self._film(states[:first], actions[:first], moment)
            future = np.reshape(actions[first:], (self._span // stride, stride, -1))
            return film_future(context, future, states[first + stride :: stride])

        self.closed.append(window)

    def present_context(self) -> Context:
        self.before_step()
        return self._film(list(self._states)[:-1], self._actions, Moment.now(self._env))
