"""One episode of an EBench task."""

import functools
from typing import Any

import numpy as np

from manipgym.assets.models.lift2 import CHASSIS_CAMERAS, FINGER_TRAVEL_M
from manipgym.envs.ebench import kinematics, robot
from manipgym.envs.ebench.control import Command, Controller
from manipgym.envs.ebench.instances import items_of, scale_of
from manipgym.envs.ebench.layout import draw_layout
from manipgym.envs.ebench.perturbing import (
    Lift2Disturbances,
    distractor_count,
    lay_out,
    reworded,
    workspace_of,
)
from manipgym.envs.ebench.predicates import Judge
from manipgym.envs.ebench.progress import StageProgress
from manipgym.envs.ebench.scenes import PHYSICS_HZ, body_name, link_name, scene_for
from manipgym.envs.ebench.scoring import Score
from manipgym.envs.ebench.shapes import Shape
from manipgym.envs.ebench.spec import SPEC
from manipgym.envs.ebench.start_poses import unfold_arms
from manipgym.envs.ebench.state import StateObserver
from manipgym.envs.ebench.stepping import Stepper
from manipgym.envs.ebench.viewpoints import shift_cameras
from manipgym.envs.episode import Episode
from manipgym.envs.events.subjects import GoalPart, Hand
from manipgym.envs.jit import rotations
from manipgym.envs.perturb.appearance import redecorated, restyle
from manipgym.envs.perturb.moving import Workspace, park_distractors
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.perturb.physics import alter_physics
from manipgym.envs.sim.simulation import Simulation
from manipgym.envs.snapshot import Snapshot
from manipgym.envs.spec import within_limits
from manipgym.registry.ebench.catalogue import task_named
from manipgym.registry.ebench.ids import EBENCH_TASK_NAMES
from manipgym.registry.ebench.splits import setting_of
from manipgym.registry.ebench.task import EBenchTask
from manipgym.registry.libero.variants import RobotStart

_SETTLING_STEPS = 50
_TABLE_TOP_FINGER_M = 0.0015  # EBench's table-top demonstrations start with closed grippers
_AGENT_POS_LIMITS = SPEC.agent_pos.space().high


class EBenchEpisode(Episode):
    """Call `start` or `load` before anything else."""

    task: EBenchTask
    hands = tuple(
        Hand(robot.hand_body(side), (robot.GRIP_X_M, 0, 0), robot.finger_bodies(side))
        for side in robot.SIDES
    )

    def __init__(
        self,
        task: EBenchTask,
        split: str,
        number: int,
        perturbations: Perturbations,
        *,
        rebuild: bool,
    ) -> None:
        """`number` is the episode's or, for `train`, its seed."""
        self.task, self.split, self.number, self.perturbations = task, split, number, perturbations
        self.setting = setting_of(task, split, number)
        if perturbations.language:
            self.setting = self.setting._replace(instruction=reworded(task, perturbations.language))
        recipe = task, self.setting.instance, self.setting.background
        scene = scene_for(*recipe, distractors=distractor_count(perturbations), rebuild=rebuild)
        self.scene = redecorated(scene, perturbations)
        self.noise = (
            dict.fromkeys(CHASSIS_CAMERAS, perturbations.noise) if perturbations.noise else {}
        )
        self.sim = Simulation(self.scene)
        restyle(self.sim.model, self.scene, perturbations)
        alter_physics(self.sim.model, perturbations)
        if perturbations.disturbs_steps:
            self.disturbances = Lift2Disturbances(perturbations, task.control_hz)
        if perturbations.camera:
            shift_cameras(self.sim.model, perturbations.camera)
        self.joints = self.sim.data.qpos[: robot.DRIVE_COUNT]
        self.controller = Controller(self.joints, task.control_hz, task.version.is_solid)
        self.shapes = {
            item.name: Shape(
                item, scale_of(item, self.setting.instance), self.sim.model, self.sim.observed_data
            )
            for item in items_of(task, self.setting.instance)
            if item.name
        }
        self.score = Score(task.stages)
        self._judge = Judge(self.shapes, self.sim.model, self.sim.observed_data)
        self._stepper = Stepper(self.sim, self.controller, PHYSICS_HZ // task.control_hz)
        self.earlier_targets = self._stepper.earlier_targets
        """The drives' targets before the last step."""
        self._invalid_state = ""

    def start(self, seed: int) -> None:
        self.seed, self.step = seed, 0
        self.arrange()
        park_distractors(self.sim, distractor_count(self.perturbations))
        if self.perturbations.robot:
            unfold_arms(self.sim, RobotStart(self.perturbations.robot))
            self.controller.hold()
        self._stepper.settle(_SETTLING_STEPS)
        self._judge.note_start()
        if self.perturbations.layout:
            lay_out(self, self.perturbations.layout)
        else:
            self.rearrange()
        self._judge.note_start()

    def workspace(self) -> Workspace:
        return workspace_of(self, self._judge)

    def other_instructions(self) -> list[str]:
        others = (task_named(name) for name in EBENCH_TASK_NAMES if name != self.task.name)
        return [task.instruction for task in others if task.subset == self.task.subset]

    def arrange(self) -> None:
        """Put everything where it starts, unsettled."""
        model, data = self.sim.model, self.sim.data
        places = draw_layout(self.task, self.setting.instance, self.setting.layout_seed)
        for item, place in zip(self.task.items, places, strict=True):
            if item.role == "object":
                data.joint(item.name).qpos = [*place.position, *place.quaternion]
            else:
                body = model.body(body_name(self.task, item))
                body.pos, body.quat = place.position, place.quaternion
            for link in item.prop.links if item.name else ():
                data.joint(link_name(item.name, link.name)).qpos = link.start
        self.joints[robot.FINGER_INDICES] = (
            FINGER_TRAVEL_M if self.task.is_mobile else _TABLE_TOP_FINGER_M
        )
        self.controller.hold()

    def advance(self, action: np.ndarray | Command, control_mode: str) -> None:
        self.step += 1
        self.earlier_targets[:] = self.controller.targets
        if self.has_failed:  # the robot is out of control, so the scene stays as it ended
            self.sim.update_observed()
            return
        self._invalid_state = self._stepper.step(action, control_mode)
        if not self._invalid_state:
            self.score.advance(self._judge.holds)

    @property
    def has_failed(self) -> bool:
        return bool(self._invalid_state)

    @property
    def is_out_of_time(self) -> bool:
        return self.step >= self.task.max_steps

    def info(self) -> dict[str, Any]:
        success = self.score.is_success and not self.has_failed
        ending = "success" if success else "timeout" if self.is_out_of_time else ""
        ik_failed_left, ik_failed_right = self.controller.ik_failed.tolist()
        info = {
            "is_success": success,
            "score": 0.0 if self.has_failed else self.score.value,
            "task_id": self.task.task_id,
            "task": self.task.name,
            "instruction": self.prompt(self.setting.instruction),
            "episode_seed": self.seed,
            "split": self.split,
            "axis": self.setting.axis,
            "end_reason": self._invalid_state or ending,
            "ik_failed_left": ik_failed_left,
            "ik_failed_right": ik_failed_right,
            "perturb": self.perturb_text,
            **self.task.version.mark,
        }
        # Training episodes have no number, and RL libraries keep their statistics under this key.
        return info if self.split == "train" else info | {"episode": self.number}

    def goals(self) -> list[tuple[str, bool]]:
        return self.score.described()

    def goal_parts(self) -> list[GoalPart]:
        return self._progress.parts(self.score, self._judge.holds)

    def progress(self) -> float:
        return 0.0 if self.has_failed else self._progress.measure(self.score)

    def is_holding(self) -> bool:
        return self._progress.fingers.hold_something(self.sim.data, self.scene)

    @functools.cached_property
    def _progress(self) -> StageProgress:
        return StageProgress(self.task, self.sim, self.shapes)

    def agent_pos(self) -> np.ndarray:
        parts = []
        for side in robot.SIDES:
            pose = kinematics.forward(self.joints[robot.ARMS[side]])
            parts += [
                pose[:3, 3],
                rotations.axis_angle_of(pose[:3, :3]),
                self.joints[robot.FINGERS[side]],
            ]
        values = np.concatenate([*parts, self.joints[robot.BASE], self.joints[robot.ARM_INDICES]])
        return within_limits(values, _AGENT_POS_LIMITS)

    def state_vector(self) -> np.ndarray:
        return self._state_observer.observe(self.controller.targets, self.score)

    @functools.cached_property
    def _state_observer(self) -> StateObserver:
        return StateObserver(self.task, self.sim, self.scene.labels)

    def save(self) -> dict[str, np.ndarray]:
        own = {
            "body_positions": self.sim.unedited_model.body_pos.copy(),
            "body_quaternions": self.sim.unedited_model.body_quat.copy(),
            "start_heights": self._judge.start_heights_m.copy(),
            "invalid_state": np.array(self._invalid_state),
        }
        return self.sim.save() | self.controller.save() | self.score.save() | own

    def load(self, snapshot: Snapshot) -> None:
        arrays = snapshot.arrays
        self.seed, self.step = int(snapshot.info["episode_seed"]), snapshot.step
        self._invalid_state = str(arrays["invalid_state"])
        self.sim.set_in_model("body_pos", ..., arrays["body_positions"])
        self.sim.set_in_model("body_quat", ..., arrays["body_quaternions"])
        self._judge.start_heights_m[:] = arrays["start_heights"]
        for part in (self.sim, self.controller, self.score):
            part.load(arrays)
        if self.disturbances:
            self.disturbances.load(arrays)
        self.sim.update_observed()
