"""Skills for two hands: handing over, and holding with one while the other works."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from manipgym.assets.models.prop import Grip
from manipgym.experts.lift2.collisions import Load
from manipgym.experts.lift2.configurations import Configuration, other_side, with_arm, with_opening
from manipgym.experts.lift2.grips import grips_all_over
from manipgym.experts.lift2.handovers import Handover, Held, handover_at, handovers
from manipgym.experts.lift2.motion import Steps
from manipgym.experts.lift2.search import Destination, Grasp
from manipgym.experts.lift2.skills import Skills, Where
from manipgym.experts.poses import UP
from manipgym.experts.scripted import required

Place = tuple[float, float]
"""In the world's x and y."""
_HANDOVERS_TRIED, _SURFACE_POINTS = 8, 500
_HELD_UP_M = 0.015
_LOWEST_MEETING_M, _OVER_SURFACE_M = 0.78, 0.08


class TwoHandedSkills(Skills):
    """The other skills work around an arm that holds something, and leave it where it is."""

    def hold(self, side: str, name: str, grips: Sequence[Grip] = ()) -> Steps:
        """Just off the surface. Unless told, by the grips that its prop declares."""
        grips = grips or self.shapes[name].grips
        yield from self._pick(side, name, grips, lambda _: 0, _HELD_UP_M)

    def put_back(self, side: str) -> Steps:
        """Straight down, for what has stayed where `hold` lifted it."""
        yield from self._use(side)
        yield from self.motion.slide(side, -_HELD_UP_M * UP, 0.05)
        yield from self.release()

    def switch_to(self, side: str) -> Steps:
        """So that `bring`, `place` and `release` mean this hand and what it holds."""
        yield from self._use(side)

    def pass_on(
        self, giver: str, name: str, where: Where, lift_m: float = 0.05, base_m: Place | None = None
    ) -> Steps:
        """Pick it up, and hand it over in a way that will suit the destination.

        The hands meet in front of the robot, which first drives to `base_m` if that is given.
        """
        destination = where(self)

        def excess_m(grasp: Grasp) -> float:
            held = self._as_held(self._load(name, grasp.at), grasp.width_m)
            return self._best_handover(grasp.at, held, destination, base_m)[0]

        yield from self._pick(giver, name, self.shapes[name].grips, excess_m, lift_m)
        self._sync()
        _, best = self._best_handover(self.motion.targets, self._now_held(), destination, base_m)
        handover = required(best, f"way to hand over {name}")
        yield from self.reach(giver, handover.offer)
        yield from self.motion.wait(0.1)
        # Once more, to make up for what has slipped on the way.
        self._sync()
        same = np.linalg.inv(handover.taken.in_hand), handover.grasp.width_m
        again = handover_at(self.search, self.motion.targets, self._now_held(), *same)
        yield from self._use(other_side(giver))
        grasp = (again or handover).grasp
        # The giver goes on squeezing.
        before, at = (
            with_opening(end, giver, self.closed_m[giver]) for end in (grasp.before, grasp.at)
        )
        yield from self._take(Grasp(before, at, grasp.width_m))
        self._holding[other_side(giver)], self._side = name, giver
        yield from self.release()
        yield from self._use(other_side(giver))

    def _sync(self) -> None:
        super()._sync()
        side, held = other_side(self._side), set(self._holding.values()) - {""}
        self._checker.kept = None
        if name := self._holding[side]:
            self._checker.kept = self._load(name, self._episode.joints, side), self._opening_m(side)
        # What lies in a held container goes along with it, and is in nothing's way.
        others = self.shapes.keys() - held
        self._checker.ignore({name for name in others for each in held if self.is_in(name, each)})

    def _best_handover(
        self, config: Configuration, held: Held, destination: Destination, base_m: Place | None
    ) -> tuple[float, Handover | None]:
        """Also how much further than the slack it would leave the object from its destination."""
        config = config.copy()
        if base_m:
            config[:2] = base_m[0], -base_m[1]
        radius_m = self.shapes[held.load.name].radius
        lowest_m = max(_LOWEST_MEETING_M, self.surface_m + _OVER_SURFACE_M + radius_m)
        found = handovers(self.search, config, held, lowest_m, destination.turns)
        best: tuple[float, Handover | None] = math.inf, None
        for handover in itertools.islice(found, _HANDOVERS_TRIED):
            alone = with_arm(handover.grasp.at, held.load.side, np.zeros(6))
            excess_m = self._excess_m(alone, handover.taken, handover.grasp.width_m, destination)
            if excess_m < best[0]:
                best = excess_m, handover
            if excess_m <= 0:
                break
        return best

    def _now_held(self) -> Held:
        return self._as_held(self._load(self._held, self._episode.joints), self._opening_m())

    def _as_held(self, load: Load, opening_m: float) -> Held:
        shape = self.shapes[load.name]
        grips = self._in_world(grips_all_over(shape.prop), load.name, np.eye(4))
        points = np.vstack([shape.origin(), shape.points()[:_SURFACE_POINTS]])
        points = (points - shape.position) @ shape.rotation
        return Held(load, opening_m, points[0], points[1:], grips)
