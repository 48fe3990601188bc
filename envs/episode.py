"""What a task family supplies to the shared env."""

import functools
from abc import ABC, abstractmethod
from typing import Any

import mujoco
import numpy as np

import manipgym
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.scene.scene import Scene
from manipgym.envs.sim.simulation import Simulation
from manipgym.envs.snapshot import Snapshot
from manipgym.registry.libero.variants import SensorNoise


class Episode(ABC):
    """One run of one task. It owns its simulation, so nothing carries over to the next."""

    task: Any
    scene: Scene
    sim: Simulation
    seed: int
    step: int
    perturbations: Perturbations
    noise: dict[str, SensorNoise]
    """By camera."""

    @functools.cached_property
    def perturb_text(self) -> str:
        return str(self.perturbations)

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

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """A new dictionary, with `is_success` and `score` among its keys."""

    @abstractmethod
    def progress(self) -> float:
        """Towards the goal, from 0 to 1. It depends on the present state alone."""

    @abstractmethod
    def agent_pos(self) -> np.ndarray: ...

    @abstractmethod
    def state_vector(self) -> np.ndarray: ...

    @abstractmethod
    def is_holding(self) -> bool:
        """Whether both fingers of a hand touch one object."""

    @abstractmethod
    def save(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def load(self, snapshot: Snapshot) -> None: ...

    def snapshot(self) -> Snapshot:
        versions = {"manipgym": manipgym.__version__, "mujoco": mujoco.__version__}
        return Snapshot(self.info(), self.step, self.save(), versions)
