"""One episode of a LIBERO task, by upstream's protocol."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from manipgym._util.arrays import finite_array
from manipgym.envs.episode import Episode
from manipgym.envs.events.subjects import GoalPart, Hand
from manipgym.envs.libero import panda
from manipgym.envs.libero.gentle_settling import gently
from manipgym.envs.libero.goal import Goal, joints_of, kind_of
from manipgym.envs.libero.pack_policy import PackPolicy
from manipgym.envs.libero.perturbing import (
    PandaDisturbances,
    composed,
    other_instructions,
    workspace_of,
)
from manipgym.envs.libero.placement import PlacementStream, place
from manipgym.envs.libero.progress import GoalProgress
from manipgym.envs.libero.scenes import LiberoScene, fixtures_of, root_body, scene_for
from manipgym.envs.libero.state import StateObserver
from manipgym.envs.perturb import stand_ins
from manipgym.envs.perturb.appearance import redecorated, restyle
from manipgym.envs.perturb.camera import shifted_pose
from manipgym.envs.perturb.moving import Workspace, park_distractors
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.perturb.physics import alter_physics
from manipgym.envs.sim.arm_loop import ArmLoop
from manipgym.envs.sim.simulation import Simulation
from manipgym.envs.sim.stability import UNSTABLE
from manipgym.envs.snapshot import Snapshot
from manipgym.envs.spec import axis_angle, clipped
from manipgym.registry.libero.arenas import ARENAS
from manipgym.registry.libero.objects import OBJECT_KINDS
from manipgym.registry.libero.tasks import LiberoTask
from manipgym.registry.libero.variants import CameraShift

SAMPLED = -1
"""The `init_state` of an episode whose objects were placed from the problem's regions."""
GIVEN = -2
"""That of one that started from a state of the caller's."""

_CAMERA_PIVOT_M = (0.0, 0.0, 0.8)  # in every arena, even where the camera does not look at it
_FRONTVIEW_QUATERNION = np.array([0.56, 0.43, 0.43, 0.56]) / math.hypot(0.56, 0.43, 0.43, 0.56)
_SETTLING = np.tile([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0], (10, 1))
_BURNER_LIT_FROM_RAD = OBJECT_KINDS["flat_stove"].joint_states["turnon"].threshold
_FAR_BEYOND_REACH = 1e6


def main_camera_pose(task: LiberoTask, *, rounded: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """LIBERO-plus rounds it even where it does not move it. The original LIBERO never does."""
    return _camera_pose(task.arena, task.camera or CameraShift(), rounded)


@functools.lru_cache(maxsize=64)
def _camera_pose(name: str, shift: CameraShift, rounded: bool) -> tuple[np.ndarray, np.ndarray]:
    position, quaternion = ARENAS[name].camera_position, ARENAS[name].camera_quaternion
    if rounded or shift != CameraShift():
        return shifted_pose(position, quaternion, shift, _CAMERA_PIVOT_M)
    return np.array(position), np.array(quaternion) / np.linalg.norm(quaternion)


class LiberoEpisode(Episode):
    """Call `start` or `load` before anything else."""

    task: LiberoTask
    scene: LiberoScene

    def __init__(
        self,
        task: LiberoTask,
        perturbations: Perturbations,
        pack_policy: PackPolicy,
        *,
        upstream_instruction: bool,
        rounded_camera: bool,
        rebuild: bool,
        had_stand_ins: bool = False,
    ) -> None:
        self.task, self.perturbations = task, perturbations
        self._category = task.category
        self._composed = task = composed(task, perturbations)
        pack = pack_policy.pack_for(task)
        self.exact_assets = pack is not None or not (task.needs_pack or had_stand_ins)
        self._instruction = task.upstream_instruction if upstream_instruction else task.instruction
        added = perturbations.distractors or 0
        scene = scene_for(
            task, pack, exact_assets=self.exact_assets, added_distractors=added, rebuild=rebuild
        )
        self.scene = scene = redecorated(scene, perturbations)
        self.problem, self._arena = task.problem(), ARENAS[task.arena]
        self.noise = {"agentview": task.noise} if task.noise else {}
        self.sim = Simulation(scene)
        model = self.sim.model
        self.loop = ArmLoop(self.sim, panda.GRIP_SITE)
        self._is_unstable = False
        self.goal = Goal(self.problem, self._arena, scene, model, self.sim.data)
        self._grip_position = self.sim.observed_data.site(panda.GRIP_SITE).xpos
        self._hand_quaternion = self.sim.observed_data.body(panda.HAND_BODY).xquat

        fixtures = fixtures_of(task)
        stoves = [name for name in fixtures if kind_of(self.problem, name) == "flat_stove"]
        self._fixture_bodies = [model.body(root_body(name)).id for name in fixtures]
        self._burners = [model.site(f"{stove}_burner").id for stove in stoves]
        self._knobs = [model.jnt_qposadr[joints_of(model, self.problem, s)[0]] for s in stoves]

        camera = model.camera("agentview")
        camera.pos, camera.quat = main_camera_pose(task, rounded=rounded_camera)
        front = model.camera("frontview")
        front.pos, front.quat = self._arena.frontview_position, _FRONTVIEW_QUATERNION
        if task.light and not self.exact_assets:
            stand_ins.relight(model, stand_ins.generator_for(task.name))
        restyle(model, scene, perturbations)
        alter_physics(model, perturbations)
        if perturbations.disturbs_steps:
            self.disturbances = PandaDisturbances(perturbations, panda.SPEC.control_hz)

    def start(self, seed: int, init_state: int) -> None:
        self.arrange(seed, PlacementStream(seed))
        self._init_state = init_state
        if init_state == GIVEN:
            return
        if init_state != SAMPLED:
            self.load_row(self._composed.start_states()[init_state], lacks_distractors=True)
        park_distractors(self.sim, self.perturbations.distractors or 0)
        with gently(self.sim.model, self.sim.data):
            self.loop.run(_SETTLING[:-1])
        self._act(_SETTLING[-1], "relative")
        self.rearrange()

    def workspace(self) -> Workspace:
        return workspace_of(self)

    def other_instructions(self) -> list[str]:
        return other_instructions(self.task)

    def arrange(self, seed: int, stream: PlacementStream | None) -> None:
        """Upstream's bare reset, in which nothing settles. Without a stream, nothing is placed."""
        self.seed, self._init_state, self.step = seed, SAMPLED, 0
        model, data = self.sim.model, self.sim.data
        self.loop.build_at(self.home_joints)
        if stream:
            data.qpos[panda.FINGERS] = panda.FINGER_START_M
            place(self.problem, self._arena, self.scene, model, data, stream)

    def load_row(self, row: np.ndarray, *, lacks_distractors: bool = False) -> None:
        """One of upstream's start states: time, positions and velocities."""
        data = self.sim.data
        lacking = (self.perturbations.distractors or 0) * lacks_distractors
        qpos, qvel = data.qpos[: -7 * lacking or None], data.qvel[: -6 * lacking or None]
        (data.time,), qpos[:], qvel[:] = np.split(row, [1, 1 + len(qpos)])

    def set_state(self, state: object) -> None:
        """As upstream's `set_init_state`. The controller is not told."""
        model = self.sim.model
        size = 1 + model.nq + model.nv

        def complaint(fault: str) -> str:
            return (
                f"A state of task {self.task.task_id} ({self.task.name}) is {size} finite numbers: "
                f"the time, {model.nq} positions and {model.nv} velocities. Got {fault}. "
                "Take one row of the same task's states."
            )

        row = finite_array(state, (size,).__eq__, complaint)
        if np.abs(row[1:]).max() >= mujoco.mjMAXVAL:
            raise ValueError(complaint(f"a number of over {mujoco.mjMAXVAL:g}"))
        self.load_row(row)
        self.light_burners()
        self.sim.observe_present()

    def jump(self, moment: Mapping[str, np.ndarray]) -> None:
        self.set_state(moment["state"])
        self.loop.take_over()
        self.gripper_command[:] = moment["gripper_command"]

    def advance(self, action: np.ndarray, control_mode: str) -> None:
        # Upstream does not clip absolute targets. This only keeps the arithmetic finite.
        action = clipped(action, -_FAR_BEYOND_REACH, _FAR_BEYOND_REACH)
        if self.has_failed:
            self.sim.update_observed()
        elif self._act(action, control_mode):
            self._is_unstable = True
            self.loop.put_back()
        self.step += 1

    @property
    def has_failed(self) -> bool:
        return self._is_unstable

    def _act(self, action: np.ndarray, control_mode: str) -> bool:
        """Returns whether MuJoCo has found the state unstable."""
        self.light_burners()  # upstream does so after the frame, so it shows one step late
        return self.loop.run(action[None], control_mode)

    def light_burners(self) -> None:
        if self._burners:
            lit = self.sim.data.qpos[self._knobs] >= _BURNER_LIT_FROM_RAD
            self.sim.set_in_model("site_rgba", (self._burners, 3), lit)

    def info(self) -> dict[str, Any]:
        verdicts = self.goal.verdicts()
        success = all(verdicts) and not self.has_failed
        return {
            "is_success": success,
            "score": sum(verdicts) / len(verdicts),
            "task_id": self.task.task_id,
            "task": self.task.name,
            "instruction": self.prompt(self._instruction),
            "episode_seed": self.seed,
            "init_state": self._init_state,
            "category": self._category,
            "difficulty": self.task.difficulty,
            "exact_assets": self.exact_assets,
            "end_reason": UNSTABLE if self.has_failed else "success" if success else "",
            "perturb": self.perturb_text,
        }

    def goals(self) -> list[tuple[str, bool]]:
        return list(zip(map(str, self.problem.goal), self.goal.verdicts(), strict=True))

    def goal_parts(self) -> list[GoalPart]:
        return self._progress.parts()

    @functools.cached_property
    def hands(self) -> list[Hand]:  # type: ignore[override]
        site = self.sim.model.site(panda.GRIP_SITE)
        return [Hand(self.sim.model.body(site.bodyid[0]).name, site.pos, panda.FINGER_BODIES)]

    def progress(self) -> float:
        return self._progress.measure()

    def is_holding(self) -> bool:
        return self._progress.fingers.hold_something(self.sim.data, self.scene)

    @functools.cached_property
    def _progress(self) -> GoalProgress:
        return GoalProgress(self.problem, self.sim, self.goal)

    def agent_pos(self) -> np.ndarray:
        # Upstream's sensors read joints after a substep, but poses from before it.
        fingers = self.sim.judged_qpos[panda.FINGERS]
        parts = (self._grip_position, axis_angle(self._hand_quaternion), fingers)
        return np.concatenate(parts, dtype=np.float32)

    def readings(self) -> dict[str, np.ndarray]:
        """The controller has last read the hand where `data` has it."""
        hand = self.sim.data.site(panda.GRIP_SITE)
        pose = {"controller_position": hand.xpos, "controller_rotation": hand.xmat.reshape(3, 3)}
        return super().readings() | {name: values.copy() for name, values in pose.items()}

    @property
    def gripper_command(self) -> np.ndarray:
        return self.loop.gripper_command

    @property
    def home_joints(self) -> np.ndarray:
        return panda.home_joints(self._composed.robot)

    def state_vector(self) -> np.ndarray:
        return self._state_observer.observe(self.gripper_command)

    @functools.cached_property
    def _state_observer(self) -> StateObserver:
        return StateObserver(self.problem, self.scene, self.sim, self.goal)

    def save(self) -> dict[str, np.ndarray]:
        model = self.sim.unedited_model
        in_model = {
            "fixture_positions": model.body_pos[self._fixture_bodies],
            "fixture_quaternions": model.body_quat[self._fixture_bodies],
            "burners_lit": model.site_rgba[self._burners, 3],
        }
        return self.sim.save() | self.loop.save() | in_model

    def load(self, snapshot: Snapshot) -> None:
        set_in_model, arrays = self.sim.set_in_model, snapshot.arrays
        self.seed, self.step = int(snapshot.info["episode_seed"]), snapshot.step
        self._init_state = int(snapshot.info["init_state"])
        self._is_unstable = snapshot.info.get("end_reason") == UNSTABLE
        set_in_model("body_pos", self._fixture_bodies, arrays["fixture_positions"])
        set_in_model("body_quat", self._fixture_bodies, arrays["fixture_quaternions"])
        set_in_model("site_rgba", (self._burners, 3), arrays["burners_lit"])
        self.sim.load(arrays)
        self.loop.load(arrays)
        if self.disturbances:
            self.disturbances.load(arrays)
