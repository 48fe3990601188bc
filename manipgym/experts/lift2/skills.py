"""What the plans are made of: reach, grasp, place, pull, push and turn."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from manipgym.assets.models.kit import turn
from manipgym.assets.models.lift2 import FINGERTIP_X_M
from manipgym.assets.models.prop import Grip
from manipgym.envs.ebench.episode import EBenchEpisode
from manipgym.envs.ebench.robot import ARMS, FINGERS, SIDES
from manipgym.envs.ebench.scenes import link_name
from manipgym.envs.ebench.targeting import SQUEEZING_M
from manipgym.envs.jit import rotations
from manipgym.experts.lift2.collisions import CollisionChecker, Load
from manipgym.experts.lift2.configurations import (
    Configuration,
    configs_for,
    driven,
    hand_pose,
    other_side,
    reaching,
    with_arm,
    with_opening,
)
from manipgym.experts.lift2.motion import Motion, Steps
from manipgym.experts.lift2.search import (
    CLEAR_M,
    RELEASE_M,
    RETREAT_M,
    TOUCHING_M,
    Destination,
    Grasp,
    Landing,
    Search,
)
from manipgym.experts.poses import UP, shifted
from manipgym.experts.scripted import NoWayError, first_or_best, required

Where = Callable[["Skills"], Destination]
"""It is asked again whenever the scene may have changed."""
_GRASPS_TRIED = 30
_PUSHING_TURNS_DEG = tuple(itertools.product((90, 75, 60, 45, 35), (0, -30, 30, -50, 50)))


class Skills:
    def __init__(self, episode: EBenchEpisode) -> None:
        self._episode, self.shapes, task = episode, episode.shapes, episode.task
        self.surface_m = task.surface_m
        self.motion = Motion(episode.controller.targets, task.control_hz)
        self._checker = CollisionChecker(episode)
        # The first item is the furniture to work at. The robot's shoulders pass over low pieces.
        edge_m = task.items[0].xy_m[0] + task.items[0].prop.vertices()[:, 0].min()
        max_x_m = max(edge_m - (0.25 if task.surface_m > 0.605 else 0.13), 0)
        self.search = Search(
            self._checker, self._checker.furthest_x_m(max_x_m) if task.is_mobile else None
        )
        self._side, self._holding = SIDES[0], dict.fromkeys(SIDES, "")
        self.closed_m = dict.fromkeys(SIDES, 2 * SQUEEZING_M)
        """The opening that each hand is told to close to. A wider one squeezes less."""

    @property
    def _held(self) -> str:
        """By the working hand."""
        return self._holding[self._side]

    def pose_of(self, name: str) -> np.ndarray:
        return rotations.pose_of(self.shapes[name].position, self.shapes[name].rotation)

    def point_on(self, name: str, point: Sequence[float]) -> np.ndarray:
        """In the world, of a point given in a prop's frame."""
        return (self.pose_of(name) @ [*np.multiply(point, self.shapes[name].scale), 1])[:3]

    def is_in(self, name: str, container: str) -> bool:
        return self.shapes[container].share_inside(self.shapes[name].points()) > 0.5

    def reach(self, side: str, goal: Configuration) -> Steps:
        """Around whatever is in the way, with what the hand holds."""
        self._side = side
        self._sync()
        load = self._load(self._held, self._episode.joints) if self._held else None
        start = self.motion.targets
        if load:  # for the search, the fingers are where they have stalled
            start, goal = (with_opening(end, side, self._opening_m()) for end in (start, goal))
        for stop in self.search.route(start, goal, side, load):
            if load:
                stop = with_opening(stop, side, self.closed_m[side])
            yield from self.motion.go(stop)

    def stow(self, side: str) -> Steps:
        if self.motion.targets[ARMS[side]].any():
            yield from self.reach(side, with_arm(self.motion.targets, side, np.zeros(6)))

    def rest(self) -> Steps:
        """Fold both arms out of the cameras' way, unless one has to keep holding something."""
        for side in () if any(self._holding.values()) else SIDES:
            yield from self.stow(side)

    def move(self, side: str, name: str, where: Where, lift_m: float = 0.05) -> Steps:
        yield from self.pick(side, name, where, lift_m)
        yield from self.place(where)

    def pick(self, side: str, name: str, where: Where | None = None, lift_m: float = 0.05) -> Steps:
        """With a grasp that will suit the destination."""
        destination = where(self) if where else None

        def excess_m(grasp: Grasp) -> float:
            if not destination:
                return 0
            return self._excess_m(grasp.at, self._load(name, grasp.at), grasp.width_m, destination)

        yield from self._pick(side, name, self.shapes[name].grips, excess_m, lift_m)

    def _pick(
        self,
        side: str,
        name: str,
        grips: Sequence[Grip],
        excess_m: Callable[[Grasp], float],
        lift_m: float,
    ) -> Steps:
        """By the first grasp that has no excess, or else the one with the least."""
        yield from self._use(side)
        grips = self._in_world(grips, name, self.pose_of(name))
        grasps = itertools.islice(
            self.search.grasps(self.motion.targets, side, grips), _GRASPS_TRIED
        )

        def can_lift(grasp: Grasp) -> bool:
            lifted = shifted(hand_pose(grasp.at, side), lift_m * UP)
            return reaching(grasp.at, side, lifted) is not None

        best = first_or_best(filter(can_lift, grasps), excess_m)
        yield from self._take(required(best, f"grasp of {name}"))
        self._holding[side] = name
        yield from self.motion.slide(side, lift_m * UP)

    def bring(self, where: Where) -> Steps:
        """Take what the hand holds to its destination, and keep hold of it."""
        landing = required(self._landing_of_held(where(self)), f"place for {self._held}")
        yield from self.reach(self._side, landing.before)
        yield from self.motion.wait(0.1)
        # Once more, to make up for what has slipped on the way.
        same = dataclasses.replace(where(self), spots=[landing.spot], turns=[landing.turn])
        landing = self._landing_of_held(same) or landing
        yield from self.reach(self._side, landing.before)
        yield from self.motion.slide_to(self._side, landing.at, same.speed_m_per_s)

    def place(self, where: Where) -> Steps:
        yield from self.bring(where)
        yield from self.release(where(self).entry, where(self).release_m)

    def release(self, way_out: np.ndarray | None = None, release_m: float = RELEASE_M) -> Steps:
        yield from self.motion.wait(0.1)
        yield from self.motion.set_opening(self._side, self._opening_m() + release_m)
        yield from self.motion.wait(0.15)
        self._holding[self._side] = ""
        self._sync()
        config = self.motion.targets
        backwards = -RETREAT_M * hand_pose(config, self._side)[:3, 0]
        offsets = [backwards, backwards + RETREAT_M * UP]
        if way_out is not None:
            length_m = float(np.linalg.norm(way_out))
            # Across the fingers' length, it could catch what they have let go of.
            is_along_fingers = way_out @ backwards > 0.8 * length_m * RETREAT_M
            offsets.insert(0 if is_along_fingers else 1, way_out * max(1, RETREAT_M / length_m))
        free = (offset for offset in offsets if self.search.slide(config, self._side, offset))
        yield from self.motion.slide(self._side, next(free, backwards), 0.25)

    def twist(self, angle_deg: float, rise_m: float) -> Steps:
        """Turn what the hand holds about its own upright axis, as along a thread."""
        start, centre = hand_pose(self.motion.targets, self._side), self.shapes[self._held].origin()

        def path(share: float) -> np.ndarray:
            spin = turn(z=share * angle_deg)
            return rotations.pose_of(centre - spin @ centre + share * rise_m * UP, spin) @ start

        yield from self.motion.trace(self._side, path, abs(angle_deg) / 60)

    def pull(self, side: str, name: str, link: str, value: float, *, turning: bool) -> Steps:
        """Move a door by its handle, with the base following. The hand may turn with the door."""
        yield from self._use(side)
        start = float(self._episode.sim.data.joint(link_name(name, link)).qpos[0])
        first = self._checker.link_pose(name, link, start)
        own_grips = self.shapes[name].links[link].grips
        (grip, *_) = grips = self._in_world(own_grips, name, first)
        if not turning:  # a round handle turns between the fingers
            upright = self._in_world(own_grips, name, self.pose_of(name))
            grips = [each._replace(point=grip.point) for each in upright]
        handle = np.linalg.solve(first, [*grip.point, 1])

        def config_at(grasp: Grasp, share: float, near: Configuration) -> Configuration | None:
            now = self._checker.link_pose(name, link, start + share * (value - start))
            hand = hand_pose(grasp.at, side)
            shift = (now @ handle)[:3] - grip.point
            pose = now @ np.linalg.solve(first, hand) if turning else shifted(hand, shift)
            following = driven(grasp.at, shift[0], shift[1], self.search.max_x_m or 0)
            return reaching(with_arm(following, side, near[ARMS[side]]), side, pose)

        def stays_clear(grasp: Grasp) -> bool:
            near = grasp.at
            for share in np.linspace(0, 1, 12):
                config = config_at(grasp, share, near)
                if config is None or self._checker.gap_m(config) < 0:
                    self._checker.sync()
                    return False
                near = config
            return True

        grasps = filter(stays_clear, self.search.grasps(self.motion.targets, side, grips))
        grasp = required(next(grasps, None), f"way to move the {link} of {name}")
        yield from self._take(grasp)
        closed = grasp._replace(at=self.motion.targets)
        yield from self.motion.follow(
            lambda share: config_at(closed, share, self.motion.targets), 3
        )
        yield from self.release()

    def push(
        self,
        side: str,
        name: str,
        link: str,
        point: Sequence[float],
        values: tuple[float, float],
        turns_deg: Sequence[tuple[float, float]] = _PUSHING_TURNS_DEG,
    ) -> Steps:
        """Take the closed fingertips along with a point beside a link, between two joint values.

        `turns_deg` are the hand's pitches and yaws to try.
        """
        self._side = side
        self._sync()
        local = [*np.multiply(point, self.shapes[name].scale), 1]
        tips = [
            (self._checker.link_pose(name, link, value) @ local)[:3]
            for value in np.linspace(*values, 30)
        ]
        self._checker.sync()
        closed = with_opening(self.motion.targets, side, 0)
        for pitch_deg, yaw_deg in turns_deg:
            rotation = turn(y=pitch_deg, z=yaw_deg)
            poses = [
                rotations.pose_of(tip - FINGERTIP_X_M * rotation[:, 0], rotation) for tip in tips
            ]
            at = next(configs_for(closed, side, poses[0], self.search.max_x_m), None)
            if (
                at is not None
                and self._checker.gap_m(at) >= TOUCHING_M
                and all(reaching(at, side, pose) is not None for pose in poses)
                and (way_in := self.search.slide(at, side, 0.04 * UP))
                and self._checker.gap_m(way_in[-1]) > CLEAR_M
            ):
                break
        else:
            raise NoWayError(f"no way to push the {link} of {name}")
        yield from self.reach(side, way_in[-1])
        yield from self.motion.slide_to(side, at)

        def path(share: float) -> np.ndarray:
            index, rest = divmod(min(share, 0.9999) * (len(poses) - 1), 1)
            return (1 - rest) * poses[int(index)] + rest * poses[int(index) + 1]

        yield from self.motion.trace(side, path, 2)
        yield from self.motion.slide(side, 0.04 * UP)

    def _use(self, side: str) -> Steps:
        """Make it the working arm, and fold the other away unless it holds something."""
        if not self._holding[other_side(side)]:
            yield from self.stow(other_side(side))
        self._side = side
        self._sync()

    def _sync(self) -> None:
        self._checker.sync()

    def _take(self, grasp: Grasp) -> Steps:
        yield from self.reach(self._side, grasp.before)
        yield from self.motion.slide_to(self._side, grasp.at)
        yield from self.motion.wait(0.1)
        yield from self.motion.set_opening(self._side, self.closed_m[self._side])
        yield from self.motion.wait(0.1)

    def _landing_of_held(self, destination: Destination) -> Landing | None:
        self._sync()
        load = self._load(self._held, self._episode.joints)
        return self._landing(self.motion.targets, load, self._opening_m(), destination)

    def _excess_m(
        self, config: Configuration, load: Load, width_m: float, destination: Destination
    ) -> float:
        """How much further than the slack a load would be let go from its destination."""
        landing = self._landing(config, load, width_m, destination)
        return landing.shortfall_m - destination.slack_m if landing else math.inf

    def _landing(
        self, config: Configuration, load: Load, width_m: float, destination: Destination
    ) -> Landing | None:
        shape = self.shapes[load.name]
        corners = (shape.corners() - shape.position) @ shape.rotation
        opened = with_opening(config, load.side, width_m + destination.release_m)
        return self.search.landing(opened, load, corners, destination)

    def _load(self, name: str, config: Configuration, side: str = "") -> Load:
        side = side or self._side
        return Load(side, name, np.linalg.solve(hand_pose(config, side), self.pose_of(name)))

    def _opening_m(self, side: str = "") -> float:
        return float(self._episode.joints[FINGERS[side or self._side]].sum())

    def _in_world(self, grips: Sequence[Grip], name: str, pose: np.ndarray) -> list[Grip]:
        scale, rotation = self.shapes[name].scale, pose[:3, :3]
        return [
            Grip(pose[:3, 3] + scale * rotation @ g.point, rotation @ g.axis, scale * g.width)
            for g in grips
        ]
