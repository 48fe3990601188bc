"""What a task family supplies to the shared env."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np

import manipgym
from manipgym.envs.events.subjects import GoalPart, Hand
from manipgym.envs.perturb import moving
from manipgym.envs.perturb.disturbances import Disturbances
from manipgym.envs.perturb.perturbations import Perturbations, stream
from manipgym.envs.scene.scene import Scene
from manipgym.envs.sim import releases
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
    disturbances: Disturbances[Any] | None = None
    """If any perturbation acts while it runs. `load` has to load these too."""
    hands: Sequence[Hand] = ()
    """For its events."""

    @functools.cached_property
    def perturb_text(self) -> str:
        return str(self.perturbations)

    def stream(self, name: str, *numbers: int) -> np.random.RandomState:
        """For a perturbation's details. Tasks differ, since an evaluation gives all one seed."""
        return stream(self.seed, f"{name}/{self.task.name}", *numbers)

    def workspace(self) -> moving.Workspace:
        """For the perturbations that move things."""
        raise NotImplementedError

    def rearrange(self) -> None:
        """Once the scene has settled: displace its objects, and bring in the distractors."""
        if distance_cm := self.perturbations.displace:
            moving.move_objects(self.workspace(), distance_cm / 100, self.stream("displace"))
        if count := self.perturbations.distractors:
            moving.place_distractors(self.workspace(), count, self.stream("distractors"))

    def other_instructions(self) -> Sequence[str]:
        """Those of similar tasks that ask for something else."""
        raise NotImplementedError

    def prompt(self, instruction: str) -> str:
        """What the policy is told in place of the task's instruction."""
        if self.perturbations.prompt is None:
            return instruction
        return "" if self.perturbations.prompt == "blank" else self._wrong_prompts(self.seed)

    @functools.cached_property
    def _wrong_prompts(self) -> Callable[[int], str]:
        """By seed, which `load` can change."""
        texts, name = self.other_instructions(), f"prompt/{self.task.name}"
        return functools.lru_cache(1)(lambda seed: texts[stream(seed, name).randint(len(texts))])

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

    def act(self, action: np.ndarray, control_mode: str) -> None:
        """`advance`, under the perturbations that act while it runs."""
        if self.disturbances:
            self.disturbances.step(self, action, control_mode)
        else:
            self.advance(action, control_mode)

    def jump(self, moment: Mapping[str, np.ndarray]) -> None:
        """Take up a demonstration's stored moment, without counting a step."""
        raise ValueError(f"{self.task.name} cannot follow stored states.")

    def flat_state(self) -> np.ndarray:
        data = self.sim.data
        return np.concatenate([[data.time], data.qpos, data.qvel])

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """A new dictionary, with `is_success`, `score` and those of `identity` among its keys."""

    def reported_info(self) -> dict[str, Any]:
        """`info` as users get it, with the mark of another release of MuJoCo."""
        return self.info() | releases.INFO

    def goals(self) -> list[tuple[str, bool]]:
        """Each part of the goal in words, and whether it is met."""
        return [("success", self.info()["is_success"])]

    def goal_parts(self) -> list[GoalPart]:
        """For its events. Without any, a failure's kind is "other"."""
        return []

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
        pending = self.disturbances.save() if self.disturbances else {}
        return Snapshot(self.reported_info(), self.step, self.save() | pending, versions())
