"""What a world model is given."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from manipgym.envs.base import ManipulationEnv
from manipgym.envs.episode import Episode
from manipgym.envs.render.camera_matrices import CameraMatrices
from manipgym.envs.render.cameras import Shot
from manipgym.envs.sim.simulation import Simulation
from manipgym.envs.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Moment:
    """A true state to branch from. Nothing that is done with it touches the env's episode."""

    source: ManipulationEnv | Callable[[], ManipulationEnv]
    """The env or, for a moment that travels between processes, a way to make it."""
    snapshot: Snapshot
    sim: Simulation | None = None
    """The episode's own, whose model the user may have edited."""

    @classmethod
    def now(cls, env: ManipulationEnv) -> "Moment":
        return cls(env, env.snapshot(), env.episode.sim)

    @property
    def env(self) -> ManipulationEnv:
        return self.source if isinstance(self.source, ManipulationEnv) else self.source()

    def fork(self) -> Episode:
        return self.env.fork(self.snapshot, self.sim.edits() if self.sim else None)

    def shoot(self, episode: Episode, camera: str) -> Shot:
        """As the env would observe a fork."""
        return self.env.rig.shoot(self.env.as_observed(episode), camera)

    def frames_along(self, episode: Episode, actions: np.ndarray) -> Iterator[Episode]:
        """Step a fork, and pause at each frame. `actions` is (frames, stride, action)."""
        control_mode = self.env.control_mode
        for group in actions:
            for action in group.astype(float):
                episode.act(action, control_mode)
            yield episode


@dataclass(frozen=True, eq=False)
class Context:
    """The past of one camera. What is not known, as for imagined frames, is None."""

    frames: np.ndarray
    """(context_frames, height, width, 3) uint8, oldest first and a stride apart."""
    past_actions: np.ndarray
    """(context_frames - 1, stride, action), between those. Before the first frame they are 0."""
    camera: str
    instruction: str
    seed: int
    """For all that the model draws at random."""
    agent_pos: np.ndarray | None = None
    matrices: CameraMatrices | None = None
    moment: Moment | None = field(default=None, repr=False)
    """For the simulator baselines only: the last real frame's state."""
    actions_since_moment: np.ndarray | None = field(default=None, repr=False)
    images: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For a model with `joint_cameras`: each one's past by its name, in the form of `frames`."""
    stored_futures: np.ndarray | None = field(default=None, repr=False)
    """For the model "stored" only: what was predicted elsewhere."""


def context_seed(snapshot: Snapshot, step: int) -> int:
    key = np.random.SeedSequence(int(snapshot.info["episode_seed"]), spawn_key=(step,))
    return int(key.generate_state(1)[0])
