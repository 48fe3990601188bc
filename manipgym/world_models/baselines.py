"""Models whose quality is known, to hold others and the metrics against."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from manipgym.envs import mujoco
from manipgym.envs.snapshot import Snapshot
from manipgym.world_models.context import Context, Moment
from manipgym.world_models.motion import scaled_motion

_PANDA_DAMPING_PER_ARMATURE = 5.0


class CopyLastFrame:
    """The model that predicts that nothing moves. Any useful one has to beat it."""

    def predict(self, context: Context, actions: np.ndarray) -> np.ndarray:
        """The context's last frame, once for each future frame."""
        return np.repeat(context.frames[-1:], len(actions), axis=0)


@dataclass
class Broken:
    """The last frame, under heavy noise."""

    sigma_levels: float = 70.0
    samples: int = 2

    def predict(self, context: Context, actions: np.ndarray) -> np.ndarray:
        """(samples, horizon, height, width, 3), with the noise drawn from the context's seed."""
        shape = (self.samples, len(actions), *context.frames.shape[1:])
        noise = np.random.default_rng(context.seed).standard_normal(shape, np.float32)
        return (
            (context.frames[-1] + self.sigma_levels * noise).round().clip(0, 255).astype(np.uint8)
        )


@dataclass
class Simulator:
    """Perfect as it stands, and the more wrong the further its factors are from 1.

    With `action_noise` it gives `samples` futures, each under other noise on the motion.
    """

    action_gain: float = 1.0
    damping: float = 1.0
    """Of the robot's joints."""
    friction: float = 1.0
    gravity: float = 1.0
    action_noise: float = 0.0
    samples: int = 1
    # Where it stood at the start and end of its last future, so that `Imagine` needs no rerun.
    _reached: dict[tuple[Moment, bytes], Snapshot] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def predict(self, context: Context, actions: np.ndarray) -> np.ndarray:
        """(samples, horizon, height, width, 3), simulated from the context's true moment."""
        moment, earlier = context.moment, context.actions_since_moment
        if moment is None:
            raise ValueError("The simulator baselines need episodes that manipgym can simulate.")
        earlier = actions[:0] if earlier is None else earlier
        taken = np.concatenate([earlier, actions])
        if self.action_gain != 1:
            taken = scaled_motion(moment.env, taken, self.action_gain)
        past, ahead = np.split(taken, [len(earlier)])
        generator = np.random.default_rng(context.seed)
        futures, episode = [], moment.fork()
        self._alter(episode.sim.model)
        start = self._reached.get((moment, past.tobytes())) if len(past) else moment.snapshot
        if start is None:
            start = list(moment.frames_along(episode, past))[-1].snapshot()
        for _ in range(self.samples):
            episode.load(start)
            noisy = ahead
            if self.action_noise:
                noise = generator.normal(0, self.action_noise, ahead.shape)
                noisy = ahead + ~moment.env.action_spec.is_grip * noise
            run = moment.frames_along(episode, noisy)
            futures.append([moment.shoot(frame, context.camera).image for frame in run])
            if len(futures) == 1:
                self._reached = {
                    (moment, past.tobytes()): start,
                    (moment, taken.tobytes()): episode.snapshot(),
                }
        return np.array(futures)

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_reached": {}}

    def _alter(self, model: mujoco.MjModel) -> None:
        model.opt.gravity *= self.gravity
        model.geom_friction *= self.friction
        # lift2's drives damp themselves. The Panda's motors do not, and its inertia sets the scale.
        joints = model.jnt_dofadr[model.actuator_trnid[:, 0]]
        own = -model.actuator_biasprm[:, 2]
        usual = np.where(own > 0, own, _PANDA_DAMPING_PER_ARMATURE * model.dof_armature[joints])
        model.dof_damping[joints] += max(self.damping - 1, 0) * usual


class Stored:
    """The predictions that lie in a folder of rollouts."""

    def predict(self, context: Context, actions: np.ndarray) -> np.ndarray:
        if context.stored_futures is None:
            raise ValueError("Only worldproof's folders hold predictions. Name a model.")
        return context.stored_futures


BASELINES: dict[str, Callable[[], object]] = {
    "copy-last-frame": CopyLastFrame,
    "broken": Broken,
    "simulator": Simulator,
    "altered-physics": lambda: Simulator(damping=3, friction=0.2),
    "ignore-actions": lambda: Simulator(action_gain=0),
    "stored": Stored,
}
