"""The perturbations that act while an episode runs: delays, noisy actions and a shove."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from manipgym.envs.perturb.moving import move_objects
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.snapshot import Snapshot, copies_of
from manipgym.envs.spec import MAX_STEP_M, MAX_TURN_RAD

if TYPE_CHECKING:
    from manipgym.envs.episode import Episode

SomeEpisode = TypeVar("SomeEpisode", bound="Episode")

FULL_STEP: dict[str, Any] = {
    "relative": 1.0,
    "absolute": np.repeat([MAX_STEP_M, MAX_TURN_RAD], 3),
    "joint": 0.2,
}
"""What an `action_noise` of 1 stands for in an arm's part of an action, by control mode."""
_SHOVED_BETWEEN_S = (1, 2)


class Disturbances(ABC, Generic[SomeEpisode]):
    """Those of one episode. Each family says how its robot's actions are made up."""

    def __init__(self, perturbations: Perturbations, control_hz: int) -> None:
        self._perturbations, self._control_hz = perturbations, control_hz
        self._waiting: deque[tuple[np.ndarray, str]] = deque(maxlen=perturbations.action_delay or 0)
        self._past: deque[dict[str, np.ndarray]] = deque(
            maxlen=perturbations.observation_delay or 0
        )
        """States and not frames, so that a frame that nobody looks at is never drawn."""
        self._has_shoved = False

    @abstractmethod
    def still_action(self, episode: SomeEpisode, control_mode: str) -> np.ndarray:
        """One that keeps the robot as it is."""

    @abstractmethod
    def noisy(
        self, action: Any, control_mode: str, size: float, generator: np.random.RandomState
    ) -> Any:
        """A copy with Gaussian noise of `size` full steps on the arms' motion."""

    def flattened(self, action: Any) -> np.ndarray:
        return np.array(action)

    def unflattened(self, values: np.ndarray) -> Any:
        return values

    def step(self, episode: SomeEpisode, action: Any, control_mode: str) -> None:
        perturbations, waiting = self._perturbations, self._waiting
        if perturbations.observation_delay:
            self._past.append(episode.save())
        if perturbations.action_delay:
            given = self.flattened(action), control_mode
            if len(waiting) < perturbations.action_delay:
                action = self.still_action(episode, control_mode)
            else:
                action, control_mode = self.unflattened(waiting[0][0]), waiting[0][1]
            waiting.append(given)
        if perturbations.action_noise:
            generator = episode.stream("action_noise", episode.step)
            action = self.noisy(action, control_mode, perturbations.action_noise, generator)
        episode.advance(action, control_mode)
        if perturbations.shove and not (self._has_shoved or episode.has_failed):
            self._shove_if_due(episode, perturbations.shove / 100)

    def _shove_if_due(self, episode: SomeEpisode, distance_m: float) -> None:
        generator = episode.stream("shove")
        due = generator.uniform(*_SHOVED_BETWEEN_S) * self._control_hz
        if episode.step >= due and not episode.is_holding():
            move_objects(episode.workspace(), distance_m, generator, first_only=True)
            self._has_shoved = True

    def observed_moment(self, episode: SomeEpisode) -> Snapshot | None:
        """The earlier one that observations show, if they do not show the present."""
        if not self._past:
            return None
        return Snapshot(episode.info(), episode.step - len(self._past), self._past[0], {})

    def save(self) -> dict[str, np.ndarray]:
        arrays = {"has_shoved": np.array(True)} if self._has_shoved else {}
        for index, (values, mode) in enumerate(self._waiting):
            arrays |= {f"waiting{index}/values": values, f"waiting{index}/mode": np.array(mode)}
        for index, moment in enumerate(self._past):
            arrays |= {f"past{index}/{name}": values for name, values in moment.items()}
        return copies_of(arrays)

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Of what longer delays have left, the latest is kept."""
        groups: dict[str, dict[str, np.ndarray]] = {}
        for key, values in arrays.items():
            group, slash, name = key.partition("/")
            if slash:
                groups.setdefault(group, {})[name] = values.copy()

        def numbered(kind: str) -> list[dict[str, np.ndarray]]:
            return [groups[f"{kind}{i}"] for i in range(len(groups)) if f"{kind}{i}" in groups]

        self._has_shoved = "has_shoved" in arrays
        self._waiting.clear()
        self._waiting.extend((each["values"], str(each["mode"])) for each in numbered("waiting"))
        self._past.clear()
        self._past.extend(numbered("past"))
