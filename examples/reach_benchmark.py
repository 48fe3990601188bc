"""A whole benchmark in one file: a puck has to slide onto a coloured mark.

Importing it registers `Reach-v0`. Run as a script, it is the `manipgym` command with that id:

    python examples/reach_benchmark.py list Reach-v0
    python examples/reach_benchmark.py record Reach-v0 --out demos
    python examples/reach_benchmark.py evaluate Reach-v0 --policy expert --out run
"""

import itertools
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from manipgym.commands import main
from manipgym.envs import mujoco
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.episode import Episode
from manipgym.envs.scene.mjcf import Document
from manipgym.envs.scene.scene import Scene
from manipgym.envs.sim.simulation import Simulation
from manipgym.envs.snapshot import Snapshot
from manipgym.envs.spec import CameraSpec, Field, RobotSpec, VectorSpec
from manipgym.envs.starts import Start
from manipgym.experts.scripted import Expert
from manipgym.registry import selection
from manipgym.registry.benchmark import Benchmark, IdEntry
from manipgym.registry.ids import register

# The renderers draw the geoms of group 1.
WORLD = """<mujoco><option timestep="0.005"/><worldbody>
  <light pos="0 0 2"/><camera name="top" pos="0 0 1"/>
  <geom type="plane" size="1 1 1" rgba=".8 .8 .8 1" group="1" contype="0" conaffinity="0"/>
  <geom type="box" pos="{x} {y} 0" size=".04 .04 .002" rgba="{rgb} 1" group="1"
        contype="0" conaffinity="0"/>
  <body name="puck" pos="0 0 .02">
    <joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
    <geom type="cylinder" size=".03 .01" rgba=".1 .1 .1 1" group="1"/>
  </body></worldbody>
  <actuator><velocity joint="x" kv="5"/><velocity joint="y" kv="5"/></actuator></mujoco>"""
SPEED_M_PER_S, SUBSTEPS, WITHIN_M = 0.5, 10, 0.02
PUCK = Field("position", 2, "m", "world", 10.0)
STATE = VectorSpec((PUCK, Field("mark", 2, "m", "world", 10.0)))
ROBOT = RobotSpec(
    agent_pos=VectorSpec((PUCK,)),
    actions={"relative": VectorSpec((Field("velocity", 2, "1 is 0.5 m/s", "world", 1.0),))},
    cameras={"top": CameraSpec("top", (96, 96))},
    control_hz=20,
)


class ReachTask(NamedTuple):
    task_id: int
    name: str
    instruction: str
    mark_m: tuple[float, float]
    rgb: str


TASKS = (
    ReachTask(0, "red", "slide onto the red mark", (0.25, 0.1), "1 0 0"),
    ReachTask(1, "blue", "slide onto the blue mark", (-0.2, -0.2), "0 0 1"),
)


class ReachEpisode(Episode):
    def __init__(self, task: ReachTask, seed: int) -> None:
        self.task, self.seed, self.step = task, seed, 0
        world = WORLD.format(x=task.mark_m[0], y=task.mark_m[1], rgb=task.rgb)
        self.scene = Scene(Document.parse(world, "Reach"), {"robot": "puck"}, [])
        self.sim = Simulation(self.scene)
        self.sim.data.qpos = np.random.default_rng(seed).uniform(-0.1, 0.1, 2)
        self.sim.observe_present()

    def advance(self, action: np.ndarray, control_mode: str) -> None:
        self.sim.data.ctrl = SPEED_M_PER_S * action.clip(-1, 1)
        mujoco.mj_step(self.sim.model, self.sim.data, SUBSTEPS)
        self.sim.observe_present()
        self.step += 1

    def info(self) -> dict[str, Any]:
        success = bool(np.linalg.norm(self.sim.data.qpos - self.task.mark_m) < WITHIN_M)
        return {"is_success": success, "score": float(success), **self.identity()}

    def agent_pos(self) -> np.ndarray:
        return self.sim.data.qpos.astype(np.float32)

    def state_vector(self) -> np.ndarray:
        return np.concatenate([self.sim.data.qpos, self.task.mark_m], dtype=np.float32)

    def save(self) -> dict[str, np.ndarray]:
        return self.sim.save()

    def load(self, snapshot: Snapshot) -> None:
        self.step = snapshot.step
        self.sim.load(snapshot.arrays)


class ReachEnv(ManipulationEnv):
    metadata = ManipulationEnv.metadata | {"render_fps": ROBOT.control_hz}
    dimensions = ()  # it takes no perturbations

    def __init__(self, env_id: str, task_ids: Any = None, **keywords: Any) -> None:
        super().__init__(env_id, ROBOT, STATE, "upright", **keywords)
        self.tasks = selection.benchmark_tasks(env_id, task_ids)

    def _start(self, start: Start) -> Episode:
        return ReachEpisode(start.task, start.episode_seed)

    def _resume(self, snapshot: Snapshot, running: Episode | None) -> Episode:
        task = selection.snapshot_task(self.tasks, str(snapshot.info["task"]))
        episode = ReachEpisode(task, int(snapshot.info["episode_seed"]))
        episode.load(snapshot)
        return episode


class ReachExpert(Expert):
    def _plan(self) -> Iterator[np.ndarray]:
        while not self._episode.info()["is_success"]:
            yield 10 * (self._episode.task.mark_m - self._episode.sim.data.qpos)

    def _hold_still(self) -> Iterator[np.ndarray]:
        return itertools.repeat(np.zeros(2))


register(
    Benchmark(
        name="reach",
        title="Reach",
        family="Reach",
        ids={"Reach-v0": IdEntry("reach", max_episode_steps=60)},
        env=ReachEnv,
        tasks=lambda env_id: TASKS,
        expert=ReachExpert,
    )
)

if __name__ == "__main__":
    sys.exit(main())
