"""What the Panda does to loose objects: reach, pick, place and drag."""

import itertools
import math
from typing import Any

import numpy as np

from manipgym.envs.jit import rotations
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.goal import kind_of
from manipgym.envs.libero.scenes import root_body
from manipgym.experts.panda import search
from manipgym.experts.panda.collisions import CollisionChecker, Load
from manipgym.experts.panda.destinations import Destination, destination_for
from manipgym.experts.panda.grips import Grip, corners_of, grips_of
from manipgym.experts.panda.hand import Actions, Hand
from manipgym.experts.poses import UP, hand_at, pose_of_body, shifted, turn_about
from manipgym.experts.scripted import NoWayError, first_or_best, required
from manipgym.registry.libero.problem import Predicate

_GRASPS_TRIED, _GRASPS_COMPARED = 40, 12
_SLIPPED_M, _STUCK_STEPS = 0.03, 20


class Skills:
    def __init__(self, episode: LiberoEpisode, control_mode: str) -> None:
        self.episode = episode
        self.hand = Hand(episode, control_mode)
        self.checker = CollisionChecker(episode)
        self._upright = self.hand.pose[:3, :3].copy()

    def reach(self, goal: np.ndarray, load: Load | None = None) -> Actions:
        """Over whatever is in the way."""
        self.checker.sync()
        opening_m = self.hand.opening_m if load else self.hand.wanted_opening_m
        for stop in search.route(self.checker, self.hand.pose, goal, opening_m, load):
            yield from self.hand.go(stop, 0.025)
            self._check_hold(load)
        yield from self.hand.go(goal, 0.012)
        self._check_hold(load)

    def take(self, grasp: search.Grasp) -> Actions:
        self.hand.wanted_opening_m = grasp.opening_m
        yield from self.reach(grasp.before)
        yield from self.hand.go(pressed := shifted(grasp.at, -grasp.press_m * UP))
        yield from self.hand.set_fingers(0, pressed)

    def let_go(self, opening_m: float, way_out: np.ndarray) -> Actions:
        pose = self.hand.pose
        yield from self.hand.set_fingers(opening_m, pose)
        yield from self.hand.go(shifted(pose, way_out), 0.015)

    def straighten(self) -> Actions:
        """Searches start from the arm as it is, and find little from a twisted one."""
        yield from self.reach(rotations.pose_of(self.hand.pose[:3, 3] + 0.04 * UP, self._upright))

    def move(self, step: Predicate) -> Actions:
        destination = destination_for(self.episode, step)
        grasp = self._grasp_for(step, destination)
        yield from self.take(grasp)
        load = self._load(step.subject, self.hand.pose)
        yield from self.hand.go(shifted(grasp.at, 0.04 * UP), 0.015)
        self._check_hold(load)
        load = self._load(step.subject, self.hand.pose)
        landing = self._landing_of_held(step, load, destination)
        yield from self.reach(landing.before, load)
        # Once more, to make up for what has slipped on the way.
        slip = self._slip(load)
        yield from self.hand.go(shifted(landing.before, -slip * (1, 1, 0)), 0.006)
        yield from self.hand.go(shifted(landing.at, -slip), speed=0.7)
        yield from self.let_go(landing.opening_m, -0.06 * landing.at[:3, 2])

    def drag(self, step: Predicate) -> Actions:
        """With the closed fingers pressing on it."""
        position = self._body(step.subject).xpos
        first_position = position.copy()
        target = self.episode.goal.position(step.target, self.episode.sim.data)
        self.checker.sync()
        hovering = (
            Grip(hand_at(position + 0.03 * UP, turn_about(UP, yaw_deg)[0]), 0)
            for yaw_deg in range(0, 360, 30)
        )
        grasps = search.grasps(self.checker, self.hand.pose, hovering)
        grasp = required(next(grasps, None), f"way down to {step.subject}")
        pressing = shifted(grasp.at, -0.022 * UP)
        self.hand.wanted_opening_m = 0
        yield from self.reach(shifted(pressing, 0.06 * UP))
        yield from self.hand.go(pressing, 0.008)
        for count in range(80):
            remaining = (target - position) * (1, 1, 0)
            if (
                np.linalg.norm(remaining) < 0.01
                or math.dist(self.hand.pose[:3, 3], position) > 0.07
            ):
                break
            if count == _STUCK_STEPS and math.dist(position, first_position) < 0.01:
                break
            pressing[:2, 3] = self.hand.pose[:2, 3]
            lead = remaining * min(1, 0.04 / np.linalg.norm(remaining))
            yield self.hand.action_towards(shifted(pressing, lead - 0.008 * UP))
        yield from self.hand.go(shifted(self.hand.pose, 0.05 * UP), 0.015)

    def _grasp_for(self, step: Predicate, destination: Destination) -> search.Grasp:
        """One that suits the destination too."""
        self.checker.sync()
        sim = self.episode.sim
        kind = kind_of(self.episode.problem, step.subject)
        grips = grips_of(kind, corners_of(sim.model, sim.data, step.subject))
        if not destination.entry[2]:  # the hand has to point the way in
            inwards = -destination.entry / np.linalg.norm(destination.entry)
            grips = (grip for grip in grips if grip.pose[:3, 2] @ inwards > 0.7)
        grasps = search.grasps(self.checker, self.hand.pose, grips, step.subject)
        options = []
        for grasp in itertools.islice(grasps, _GRASPS_TRIED):
            load = self._load(step.subject, grasp.at)
            if landing := search.landing(self.checker, load, grasp.width_m, destination):
                options.append((landing.excess_m, grasp))
                if landing.excess_m <= 0 or len(options) == _GRASPS_COMPARED:
                    break
        return required(first_or_best(options, lambda option: option[0]), f"grasp for {step}")[1]

    def _landing_of_held(self, step: Predicate, load: Load, planned: Destination) -> search.Landing:
        """The way up that it stood before or, failing that, the way that it now hangs."""
        self.checker.sync()
        destinations = planned, destination_for(self.episode, step)
        options = (search.landing(self.checker, load, self.hand.opening_m, d) for d in destinations)
        best = first_or_best(filter(None, options), lambda option: option.excess_m)
        return required(best, f"place for {step}")

    def _check_hold(self, load: Load | None) -> None:
        if load and math.hypot(*self._slip(load)) > _SLIPPED_M and self.hand.opening_m < 0.003:
            raise NoWayError(f"{load.name} has slipped out")

    def _slip(self, load: Load) -> np.ndarray:
        return self._body(load.name).xpos - (self.hand.pose @ load.in_hand)[:3, 3]

    def _load(self, name: str, hand: np.ndarray) -> Load:
        return Load(name, np.linalg.solve(hand, pose_of_body(self._body(name))))

    def _body(self, name: str) -> Any:
        return self.episode.sim.data.body(root_body(name))
