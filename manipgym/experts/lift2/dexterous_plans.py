"""A plan for each of the 7 table-top tasks, named after it. The base stays still."""

import contextlib
import math

from manipgym.assets.models import workshop
from manipgym.assets.models.kit import turn
from manipgym.experts.lift2.destinations import at, into, tumbled, turns_of
from manipgym.experts.lift2.motion import Steps
from manipgym.experts.lift2.search import Destination
from manipgym.experts.lift2.skills import UP, Skills
from manipgym.experts.scripted import NoWayError
from manipgym.registry.ebench.dexterous import BEANS, COOKIES

_CAREFULLY_M_PER_S = 0.04


def _one_by_one(
    skills: Skills, side: str, names: tuple[str, ...], target: str, floor_m: float
) -> Steps:
    """Things that lie close together: one that cannot be grasped, or misses, has another turn."""
    destination = into(
        skills, target, floor_m=floor_m, poses=tumbled(25), yaws_deg=range(0, 360, 30), over_m=0.012
    )
    for name in names * 3:
        if not skills.is_in(name, target):
            with contextlib.suppress(NoWayError):
                yield from skills.move(side, name, destination, lift_m=0.03)


def collect_coffee_beans(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=70, z=-30)
    yield from _one_by_one(skills, "left", BEANS, "jar", floor_m=0.085)
    yield from skills.move("left", "lid", into(skills, "jar", floor_m=0.09), lift_m=0.03)


def flip_cup_collect_cookies(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(x=90)
    spot = (*skills.shapes["cup"].position[:2], skills.surface_m)
    yield from skills.move(
        "left", "cup", at([spot], turns_of([turn(x=180)]), 0.07 * UP), lift_m=0.07
    )
    skills.search.hand_turn = turn(y=70)
    yield from _one_by_one(skills, "right", COOKIES, "bowl", floor_m=0.04)


def frame_against_pen_holder(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=45)
    lean_deg = 18
    # Its picture faces the robot, and a long edge is down.
    leaning = [turn(y=lean_deg - 90) @ turn(z=yaw) for yaw in (90, 270)]

    def before_the_cup() -> Destination:
        spot = skills.point_on("cup", (-0.0375, 0, 0)) - (0.03, 0, 0)
        return Destination([spot], leaning, 0.03 * UP)

    yield from skills.move("left", "frame", before_the_cup)


def install_gear(skills: Skills) -> Steps:
    on_shaft = into(skills, "gear_plate", floor_m=workshop.GEAR_PLATE_M, slack_m=0.003, over_m=0.01)
    yield from skills.pick("left", "gear", on_shaft())
    yield from skills.place("left", on_shaft, _CAREFULLY_M_PER_S)


def peg_in_hole(skills: Skills) -> Steps:
    inside = into(skills, "socket", floor_m=workshop.SOCKET_FLOOR_M, over_m=0.01)
    yield from skills.pick("right", "peg", inside(), lift_m=0.04)
    yield from skills.place("right", inside, _CAREFULLY_M_PER_S)


def put_glass_in_glassbox(skills: Skills) -> Steps:
    for link, side in (("left_temple", 1), ("right_temple", -1)):
        yield from skills.push(
            "left", "glasses", link, (-0.06, side * 0.067, 0.018), (-0.12, math.pi / 2)
        )
    yield from skills.move(
        "left",
        "glasses",
        into(skills, "case", floor_m=0.004, yaws_deg=(0, 180), slack_m=0.02, over_m=-0.05),
    )
    yield from skills.push("left", "case", "lid", (-0.027, 0, 0.056), (1.95, 0.9))


def tighten_nut(skills: Skills) -> Steps:
    on_top = into(skills, "bolt", floor_m=0.062, over_m=0.01, slack_m=0.005)
    yield from skills.pick("left", "nut", on_top())
    yield from skills.bring("left", on_top, _CAREFULLY_M_PER_S)
    yield from skills.motion.wait(1)  # it has to be seen on top, and then it runs down by itself
    yield from skills.twist("left", -45, -workshop.THREAD_LEAD_M / 8)
    yield from skills.release("left")
