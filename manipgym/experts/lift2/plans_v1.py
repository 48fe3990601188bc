"""The plans that version 1 replaces: nine with two hands, as in EBench's demonstrations, and two
that allow for other shapes and for a solid robot."""

import itertools

import numpy as np

from manipgym.assets.models.appliances import DISHWASHER_RACK_Z_M
from manipgym.assets.models.kit import X, round_grips, turn
from manipgym.assets.models.prop import Grip
from manipgym.experts.lift2 import plans
from manipgym.experts.lift2.destinations import UPRIGHT, at, into, turns_of
from manipgym.experts.lift2.motion import Steps
from manipgym.experts.lift2.two_handed import TwoHandedSkills
from manipgym.experts.poses import UP
from manipgym.registry.ebench.dexterous import BEANS, COOKIES
from manipgym.registry.ebench.long_horizon import DETERGENTS, GROCERIES

_ANY_WAY_UP = [
    turn(y=tilt) @ each
    for tilt in (0, 45, 90, 135)
    for each in turns_of(UPRIGHT, range(0, 360, 90))
]


def detergent(skills: TwoHandedSkills) -> Steps:
    skills.search.hand_turn = turn(y=45)
    names = sorted(DETERGENTS, key=lambda name: skills.shapes[name].position[0])
    for name, y_m in zip(names, (-0.09, 0, 0.09), strict=True):
        inside = into("basket", [(0, y_m)], floor_m=0.015, slack_m=0.1)
        yield from skills.pass_on("left", name, inside)
        yield from skills.place(inside)


def fruit(skills: TwoHandedSkills) -> Steps:
    for number, spot in enumerate(((0.035, 0), (-0.02, 0.03), (-0.02, -0.03)), start=1):
        inside = into(
            "jug", [spot, (0, 0)], poses=_ANY_WAY_UP, yaws_deg=range(0, 360, 45), slack_m=0.14
        )
        yield from skills.pass_on("right", f"apple{number}", inside)
        yield from skills.place(inside)
    yield from plans.pour_cup(skills)


def shop(skills: TwoHandedSkills) -> Steps:
    spots = itertools.product((0.85, 0.62, 0.39), (0.72, 0.5))
    skills.search.hand_turn = turn(y=55)
    for name, (y_m, x_m) in zip(GROCERIES, spots, strict=True):
        on_belt = at((x_m, y_m, skills.surface_m))
        yield from skills.pass_on("right", name, on_belt, base_m=(0, -0.05))  # over the scanner
        yield from skills.place(on_belt)


def flip_cup_collect_cookies(skills: TwoHandedSkills) -> Steps:
    skills.search.hand_turn = turn(y=55)
    spot = (0.54, -0.32, skills.surface_m)
    mouth_up = at(spot, 0.05 * UP, turns_of([turn(x=180)]))
    yield from skills.pass_on("left", "cup", mouth_up)
    yield from skills.place(mouth_up)
    skills.search.hand_turn = turn(y=70)
    sides = ((-0.014, 0), (0.014, 0))  # in one pile, the last would stand above the rim
    yield from plans.one_by_one(skills, "right", COOKIES, "bowl", floor_m=0.04, spots_m=sides)


def frame_against_pen_holder(skills: TwoHandedSkills) -> Steps:
    skills.search.hand_turn = turn(y=45)
    cup = skills.shapes["cup"]
    spot = (cup.corners()[:, 0].min() - 0.034, cup.position[1], skills.surface_m)
    # The fingers open wide, or they catch the moulding as the frame settles.
    entry = np.array([-0.015, 0, 0.03])
    against_the_cup = at(spot, entry, plans.LEANING, slack_m=0.004, release_m=0.024)
    yield from skills.pass_on("right", "frame", against_the_cup)
    yield from skills.place(against_the_cup)


def dishwasher(skills: TwoHandedSkills) -> Steps:
    for_bowls, for_handle = turn(y=60), turn(y=20) @ turn(x=90)
    skills.search.hand_turn = for_bowls
    yield from skills.pick("left", "bowl1", lift_m=0.08)
    skills.search.hand_turn = for_handle
    yield from skills.pull("right", "dishwasher", "door", 0.76, turning=False)
    skills.search.hand_turn, max_x_m = for_bowls, skills.search.max_x_m
    skills.search.max_x_m = -0.08  # short of the open door
    spots = ((-0.33, y_m, DISHWASHER_RACK_Z_M + 0.006) for y_m in (-0.05, 0.12))
    first, second = (at(skills.point_on("dishwasher", s), 0.12 * UP, slack_m=0.03) for s in spots)
    yield from skills.switch_to("left")
    yield from skills.place(first)
    skills.search.max_x_m = max_x_m  # with the right arm at this bowl, the base is beside the door
    yield from skills.pick("right", "bowl2", second)
    skills.search.max_x_m = -0.08
    yield from skills.place(second)
    skills.search.hand_turn, skills.search.max_x_m = for_handle, max_x_m
    yield from skills.pull("right", "dishwasher", "door", 0.005, turning=False)


def peg_in_hole(skills: TwoHandedSkills) -> Steps:
    skills.search.hand_turn = turn(y=35, z=-55)
    yield from skills.hold("left", "socket")
    skills.search.hand_turn = turn(y=60, z=45)
    yield from plans.peg_in_hole(skills)
    yield from skills.put_back("left")


def collect_coffee_beans(skills: TwoHandedSkills) -> Steps:
    for_left, for_right, for_jar = turn(y=70, z=-30), turn(y=55, z=40), turn(y=25, z=-45)
    back = at(skills.shapes["jar"].position, 0.015 * UP)

    def hold_jar() -> Steps:
        # Gently, or the fingers can shoot it away between them.
        skills.search.hand_turn, skills.closed_m["left"] = for_jar, 0.045
        yield from skills.hold("left", "jar", round_grips(0.069, 0.05))

    yield from hold_jar()
    yield from skills.bring(at((0.385, 0.1, skills.surface_m - 0.04), 0.06 * UP))  # off the edge
    skills.search.hand_turn = for_right
    yield from plans.one_by_one(skills, "right", BEANS, "jar", floor_m=0.085)
    skills.search.hand_turn = for_jar
    yield from skills.switch_to("left")
    if not all(skills.is_in(name, "jar") for name in BEANS):
        # The head keeps the right arm from those furthest to the left.
        yield from skills.place(back)
        skills.search.hand_turn, skills.closed_m["left"] = for_left, skills.closed_m["right"]
        yield from plans.one_by_one(skills, "left", BEANS, "jar", floor_m=0.085)
        yield from hold_jar()
    yield from skills.place(at((0.49, 0.02, skills.surface_m), 0.015 * UP))
    skills.search.hand_turn = for_right
    yield from skills.move("right", "lid", into("jar", floor_m=0.09), lift_m=0.03)


def put_glass_in_glassbox(skills: TwoHandedSkills) -> Steps:
    def fold(side: str, sign: int, angle_rad: float) -> Steps:
        turns_deg = list(itertools.product((60, 70, 50), (-sign * yaw for yaw in (60, 45, 75))))
        beside = (-0.045, sign * 0.067, 0.02)
        return skills.push(side, "glasses", f"{side}_temple", beside, (-0.12, angle_rad), turns_deg)

    skills.search.hand_turn = turn(y=55, z=90)
    yield from skills.hold("right", "glasses", [Grip((0, -0.015, 0.027), X, 0.008)])
    yield from fold("left", 1, 1.35)
    yield from skills.put_back("right")
    # These fingers press the folded temple flat, out of the other's way.
    skills.search.hand_turn = turn(y=55, z=-90)
    yield from skills.hold("left", "glasses", [Grip((-0.009, 0.025, 0.027), X, 0.03)])
    yield from fold("right", -1, 1.45)
    yield from skills.switch_to("left")
    yield from skills.place(plans.IN_THE_CASE)
    yield from plans.shut_case(skills)


def pen(skills: TwoHandedSkills) -> Steps:
    """Round the holder's wall, since a pen that stays standing in the middle leaves no room."""
    skills.search.hand_turn = turn(y=50)
    spots = [(0.022 * x, 0.022 * y) for x, y, _ in (turn(z=yaw) @ X for yaw in range(0, 360, 45))]
    on_end = (turn(y=90), turn(y=-90))
    inside = into("holder", spots, poses=on_end, yaws_deg=range(0, 360, 45), slack_m=0.04)
    for side, name in (("left", "pen1"), ("left", "pen2"), ("right", "pen3")):
        yield from skills.move(side, name, inside)


def microwave(skills: TwoHandedSkills) -> Steps:
    """Any wider open, and the handle is out of reach from where the table stops the base."""
    return plans.microwave(skills, open_rad=-1.35)
