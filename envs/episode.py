"""What a task family supplies to the shared env."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

import manipgym
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.scene.scene import Scene
from manipgym.envs.sim.simulation import Simulation
from manipgym.envs.snapshot import Snapshot
from manipgym.registry.libero.variants import SensorNoise


def versions() -> dict[str, str]:
    """Those under which an episode repeats bit for bit."""
    return {"manipgym": manipgym.__version__, "mujoco": mujoco.__version__}


class Episode(ABC):
    """One run of one task. It owns its simulation, so nothing carries over to the next."""

    task: Any
    scene: Scene
    sim: Simulation
    seed: int
    step: int
    perturbations = Perturbations()
    noise: Mapping[str, SensorNoise] = {}
    """By camera."""

    @functools.cached_property
    def perturb_text(self) -> str:
        return str(self.perturbations)

    def identity(self) -> dict[str, Any]:
        """The keys of `info` that say which episode this is, for a family with no others."""
        task, drawn = self.task, {"episode_seed": self.seed, "perturb": self.perturb_text}
        return {"task_id": task.task_id, "task": task.name, "instruction": task.instruction} | drawn

    @property
    def has_failed(self) -> bool:
        """Whether a rule of the task has ended it without success."""
        return False

    @property
    def is_out_of_time(self) -> bool:
        """For tasks that have a budget of steps among their rules."""
        return False

    @abstractmethod
    def advance(self, action: np.ndarray, control_mode: str) -> None:
        """Take one control step and count it. This leaves `sim.observed_data` up to date."""

    def jump(self, moment: Mapping[str, np.ndarray]) -> None:
        """Take up a demonstration's stored moment, without counting a step."""
        raise ValueError(f"{self.task.name} cannot follow stored states.")

    def flat_state(self) -> np.ndarray:
        data = self.sim.data
        return np.concatenate([[data.time], data.qpos, data.qvel])

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """A new dictionary, with `is_success`, `score` and those of `identity` among its keys."""

    def goals(self) -> list[tuple[str, bool]]:
        """Each part of the goal in words, and whether it is met."""
        return [("success", self.info()["is_success"])]

    def progress(self) -> float:
        """Towards the goal, from 0 to 1. It depends on the present state alone."""
        return float(self.info()["score"])

    @abstractmethod
    def agent_pos(self) -> np.ndarray: ...

    @abstractmethod
    def state_vector(self) -> np.ndarray: ...

    def readings(self) -> dict[str, np.ndarray]:
        """What a policy's client may need of the robot, whatever is observed."""
        return {"agent_pos": self.agent_pos()}

    def is_holding(self) -> bool:
        """Whether both fingers of a hand touch one object."""
        return False

    @abstractmethod
    def save(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def load(self, snapshot: Snapshot) -> None: ...

    def snapshot(self) -> Snapshot:
        return Snapshot(self.info(), self.step, self.save(), versions())
