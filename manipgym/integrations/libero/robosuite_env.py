"""The robosuite env that scripts reach as `env.env`, as a view of our episodes."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from manipgym._util import choices
from manipgym._util.arrays import finite_array
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.placement import PlacementStream
from manipgym.envs.libero.scenes import fixtures_of, root_body
from manipgym.envs.render.cameras import Cameras
from manipgym.envs.sim.arm_loop import SUBSTEPS
from manipgym.integrations.libero import model_xml, parts, sensors
from manipgym.integrations.libero.sensors import Readings
from manipgym.integrations.libero.sim import Sim
from manipgym.integrations.libero.unoffered import Partial
from manipgym.registry.libero.extensions import LIBEROS_PREDICATES
from manipgym.registry.libero.problem import Predicate


class RobosuiteEnv(Partial):
    """`pictures` are the keys of `cameras` that observations hold.

    `first_seed` places things until the first reset.
    """

    _upstream_name = "env.env"
    action_dim, control_freq = 7, 20

    def __init__(
        self,
        new_episode: Callable[[], LiberoEpisode],
        cameras: Cameras,
        pictures: Sequence[str],
        hard_reset: bool,
        first_seed: int,
    ) -> None:
        self._new_episode, self._cameras, self._pictures = new_episode, cameras, pictures
        self.hard_reset, self.robots = hard_reset, [parts.Robot()]
        self.sim = Sim(lambda: self.episode, cameras)
        self._seed, self._resets, self._stream = 0, 0, PlacementStream(0)
        self._begin(new_episode(), PlacementStream(first_seed))
        self._observation: Readings = {}
        problem, rewording = self.episode.problem, self.episode.task.language
        self.language_instruction = rewording.text if rewording else problem.language
        self.parsed_problem = parts.parsed_problem(problem, self.language_instruction)
        self.obj_of_interest = list(problem.of_interest)
        self.objects_dict = {name: parts.Thing(self.episode, name) for name in problem.objects}
        fixtures = fixtures_of(self.episode.task)
        self.fixtures_dict = {name: parts.Thing(self.episode, name) for name in fixtures}
        self.obj_body_id = {
            name: self.episode.sim.model.body(root_body(name)).id
            for name in (*problem.objects, *fixtures)
        }

    def seed(self, seed: int | None) -> None:
        self._seed = secrets.randbits(32) if seed is None else choices.at_least(0, "seed", seed)
        self._resets = 0
        self._stream.seed(self._seed)

    def reset(self) -> Readings:
        earlier, episode = self.episode, self._new_episode()
        self._stream.rebuilds = self.hard_reset
        if not self.hard_reset:  # upstream then keeps its model and its gripper
            episode.gripper_command[:] = earlier.gripper_command
            episode.sim.edit(earlier.sim.edits())
        self._begin(episode, self._stream)
        self._resets += 1
        return self._get_observations(force_update=True)

    def reset_from_xml_string(self, xml_string: str) -> None:
        episode = self._new_episode()
        model_xml.take_poses(episode, xml_string)
        episode.gripper_command[:] = self.episode.gripper_command
        self._begin(episode, None)
        self._update_observables(force=True)

    def step(self, action: Any) -> tuple[Readings, float, bool, dict[str, Any]]:
        values = finite_array(action, (7,).__eq__, "An action is 7 finite numbers. Got {}.".format)
        episode, is_relative = self.episode, self.robots[0].controller.use_delta
        # robosuite's sensors count each forced update as a substep, and so sample that much sooner.
        episode.loop.observed_substep[0] = -self._forced_updates % SUBSTEPS
        episode.advance(values, "relative" if is_relative else "absolute")
        if episode.has_failed:
            raise ValueError("The simulation has become unstable. Reset the env.")
        self._observe(episode.loop.observed_joints)
        is_success = self._check_success()
        return dict(self._observation), float(is_success), is_success, {}

    def close(self) -> None:
        self._cameras.release()

    def get_object(self, object_name: str) -> parts.Thing | None:
        return (self.fixtures_dict | self.objects_dict).get(object_name)

    def is_fixture(self, object_name: str) -> bool:
        return object_name in self.fixtures_dict

    def check_contact(self, geoms_1: Any, geoms_2: Any = None) -> bool:
        """Each is an object, a geom's name or several. None stands for any geom."""
        sim, first, second = self.episode.sim, _geom_names(geoms_1), _geom_names(geoms_2 or ())
        pairs = [[sim.model.geom(geom).name for geom in pair] for pair in sim.data.contact.geom]
        return any(
            one in first and (geoms_2 is None or other in second)
            for pair in pairs
            for one, other in (pair, pair[::-1])
        )

    def _check_grasp(self, gripper: Any, object_geoms: Any) -> bool:
        if isinstance(gripper, parts.Gripper):
            gripper = [gripper.important_geoms[f"{side}_fingerpad"] for side in ("left", "right")]
        groups = [gripper] if isinstance(gripper, str) else gripper
        return all(self.check_contact(group, object_geoms) for group in groups)

    def _check_success(self) -> bool:
        return all(self.episode.goal.verdicts())

    def _eval_predicate(self, state: Sequence[str]) -> bool:
        known = (*LIBEROS_PREDICATES, *self.episode.problem.extra_predicates)
        name = choices.choose("predicate", state[0], known)
        try:
            return self.episode.goal.holds(Predicate.of(name, state[1:]))
        except (KeyError, TypeError, ValueError) as error:
            example = self.parsed_problem["goal_state"][0]
            raise ValueError(f"{state} does not fit this task, as {example} does.") from error

    def _post_process(self) -> None:
        self.episode.light_burners()

    def _update_observables(self, force: bool = False) -> None:
        self._forced_updates += 1
        if force:
            sim = self.episode.sim
            sim.observe_present()
            self._observe(np.array([sim.data.qpos[:9], sim.data.qvel[:9]]))

    def _get_observations(self, force_update: bool = False) -> Readings:
        if force_update or not self._observation:
            self._update_observables(force=True)
        return dict(self._observation)

    def _begin(self, episode: LiberoEpisode, stream: PlacementStream | None) -> None:
        if any(key.startswith("segmentation") for key in self._pictures):
            episode.scene = episode.scene.relabelled(parts.instance_labels(episode))
        episode.arrange(self._seed + self._resets, stream)
        episode.sim.observe_present()
        self.episode, self._forced_updates = episode, 0
        self.robots[0].controller = parts.Controller(episode)

    def _observe(self, joints: np.ndarray) -> None:
        drawn = self._cameras.observe(self.episode) if self._pictures else {}
        pictures = {key: drawn[key] for key in self._pictures}
        self._observation = sensors.readings(self.episode, pictures, joints)


def _geom_names(given: Any) -> Sequence[str]:
    return [given] if isinstance(given, str) else getattr(given, "contact_geoms", given)
