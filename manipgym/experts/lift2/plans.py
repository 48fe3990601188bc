"""A plan for each task, named after it: the 19 mobile ones, then the 7 table-top ones."""

import contextlib
import itertools
import math
from collections.abc import Sequence

import numpy as np

from manipgym.assets.models import workshop
from manipgym.assets.models.appliances import DISHWASHER_RACK_Z_M
from manipgym.assets.models.kit import turn
from manipgym.experts.lift2.configurations import driven
from manipgym.experts.lift2.destinations import at, into, tumbled, turns_of
from manipgym.experts.lift2.motion import Steps
from manipgym.experts.lift2.search import Destination
from manipgym.experts.lift2.skills import Skills
from manipgym.experts.poses import UP
from manipgym.experts.scripted import NoWayError
from manipgym.registry.ebench.dexterous import BEANS, COOKIES
from manipgym.registry.ebench.long_horizon import BOTTLES, DETERGENTS, GROCERIES

_LENGTHWISE, _CROSSWISE = (0, 180), (90, 270)
LEANING = [turn(y=18 - 90) @ turn(z=yaw) for yaw in _CROSSWISE]
"""The frame, by 18 degrees. Its picture faces the robot, and a long edge is down."""
IN_THE_CASE = into("case", floor_m=0.004, yaws_deg=_LENGTHWISE, slack_m=0.02, over_m=-0.05)


def apple_from_shelf(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=35)
    yield from skills.pick("right", "apple")
    yield from skills.motion.go(driven(skills.motion.targets, -0.3, 0))


def apple_to_fruit_bowl(skills: Skills) -> Steps:
    yield from skills.move("right", "apple", into("bowl", slack_m=0.02))


def bookmark_on_book(skills: Skills) -> Steps:
    yield from skills.move("left", "bookmark", into("book", floor_m=0.02))


def bowl_to_plate(skills: Skills) -> Steps:
    nearest = min(("bowl1", "bowl2", "bowl3"), key=lambda name: skills.shapes[name].position[0])
    yield from skills.move("right", nearest, into("plate"), lift_m=0.16)


def perfume_to_cosmetics_rack(skills: Skills) -> Steps:
    cells = list(itertools.product((-0.041, 0.041), (0.049, -0.049)))
    yield from skills.move(
        "left", "perfume", into("rack", cells, yaws_deg=range(0, 360, 90), slack_m=0.03)
    )


def remote_to_holder(skills: Skills) -> Steps:
    yield from skills.move("left", "remote", into("holder", yaws_deg=_LENGTHWISE, slack_m=0.04))


def salt_to_spice_rack(skills: Skills) -> Steps:
    yield from skills.move("left", "salt", into("rack", [(-0.06, 0), (0, 0)]))


def soap_to_dish(skills: Skills) -> Steps:
    yield from skills.move("right", "soap", into("soap_dish", yaws_deg=_LENGTHWISE))


def teacup_to_saucer_teapot_to_tray(skills: Skills) -> Steps:
    yield from skills.move("left", "teacup", into("saucer"))
    yield from skills.move("left", "teapot", into("tray"))


def utensils_to_holder(skills: Skills) -> Steps:
    for name, x_m in (("spoon", 0.035), ("fork", -0.035)):
        yield from skills.move("right", name, into("holder", [(x_m, 0)], yaws_deg=_CROSSWISE))


def bottle(skills: Skills) -> Steps:
    cells = itertools.product((0.065, 0, -0.065), (0.099, 0.033, -0.033, -0.099))
    leftmost_first = sorted(BOTTLES, key=lambda name: -skills.shapes[name].position[1])
    for name, cell in zip(leftmost_first, cells, strict=True):
        yield from skills.move(
            "left", name, into("basket", [cell], slack_m=0.02, over_m=0.035), lift_m=0.11
        )


def detergent(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=45)
    names = sorted(DETERGENTS, key=lambda name: skills.shapes[name].position[0])
    for name, y_m in zip(names, (-0.09, 0, 0.09), strict=True):
        yield from skills.move(
            "right", name, into("basket", [(0, y_m)], floor_m=0.015, slack_m=0.06)
        )


def dish(skills: Skills) -> Steps:
    for name, floor_m in {"glass": 0.008, "plate": 0.008, "bowl1": 0.014, "bowl2": 0.02}.items():
        spots = [(-0.11, 0), (0, 0.11), (0, -0.11)] if name == "glass" else [(0.04, 0)]
        destination = into("big_basket", spots, floor_m=floor_m, slack_m=0.03, over_m=0.05)
        yield from skills.move("left", name, destination)
    yield from skills.move("right", "spoon", into("small_basket", floor_m=0.008, slack_m=0.03))


def dishwasher(skills: Skills) -> Steps:
    for_bowls, for_handle = turn(y=60), turn(y=20) @ turn(x=90)
    skills.search.hand_turn = for_handle
    yield from skills.pull("right", "dishwasher", "door", 0.76, turning=False)
    skills.search.hand_turn, max_x_m = for_bowls, skills.search.max_x_m
    skills.search.max_x_m = -0.05  # short of the open door
    for name, y_m in (("bowl1", -0.05), ("bowl2", 0.12)):
        spot = skills.point_on("dishwasher", (-0.33, y_m, DISHWASHER_RACK_Z_M + 0.006))
        yield from skills.move("left", name, at(spot, 0.12 * UP, slack_m=0.03))
    skills.search.hand_turn, skills.search.max_x_m = for_handle, max_x_m
    yield from skills.pull("right", "dishwasher", "door", 0.005, turning=False)


def fruit(skills: Skills) -> Steps:
    for number, spot in enumerate(((0.035, 0), (-0.02, 0.03), (-0.02, -0.03)), start=1):
        yield from skills.move("right", f"apple{number}", into("jug", [spot, (0, 0)], slack_m=0.14))
    yield from pour_cup(skills)


def pour_cup(skills: Skills) -> Steps:
    tipped = [turn(x=-60) @ turn(z=yaw) for yaw in range(0, 360, 30)]
    pouring = at(skills.point_on("jug", (-0.015, -0.05, 0.19)), turns=tipped)
    skills.search.hand_turn = turn(y=40)
    yield from skills.pick("right", "cup", pouring)
    yield from skills.bring(pouring)


def make_sandwich(skills: Skills) -> Steps:
    # A slice is held by its edge, so it is let go at a slant, with the far edge down.
    slants = [turn(y=-52) @ turn(z=yaw) for yaw in _CROSSWISE]
    layers = ("plate", "bottom_bread", "beef", "lettuce", "top_bread")
    for below, name in itertools.pairwise(layers):
        yield from skills.motion.wait(0.5)  # for the layer below to come to rest
        support = skills.shapes[below]
        top_m = support.corners()[:, 2].max() if below != "plate" else skills.surface_m + 0.005
        x_m, y_m, _ = support.origin()
        spot = (x_m + 0.005, y_m, top_m)  # it falls back from its far edge
        yield from skills.move(
            "left", name, at(spot, 0.05 * UP, slants, slack_m=0.02, release_m=0.03)
        )


def microwave(skills: Skills, open_rad: float = -1.5) -> Steps:
    yield from skills.pull("right", "microwave", "door", open_rad, turning=True)
    skills.search.hand_turn = turn(y=25, z=-70)
    for name, y_m in (("egg_tart1", 0.035), ("egg_tart2", -0.035)):
        spot = skills.point_on("plate", (-0.035, y_m, 0.014))
        yield from skills.move("right", name, at(spot, np.array([0, 0.13, 0.015]), margin_m=0.005))
    skills.search.hand_turn = turn(y=80)
    yield from skills.pull("right", "microwave", "door", -0.02, turning=True)


def pen(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=50)
    on_end = (turn(y=90), turn(y=-90))
    spots = [(0, 0), (0, 0.018), (0, -0.018), (0.018, 0), (-0.018, 0)]
    for side, name in (("left", "pen1"), ("left", "pen2"), ("right", "pen3")):
        yield from skills.move(side, name, into("holder", spots, poses=on_end, slack_m=0.04))


def shop(skills: Skills) -> Steps:
    spots = itertools.product((0.85, 0.62, 0.39), (0.72, 0.5))
    for name, (y_m, x_m) in zip(GROCERIES, spots, strict=True):
        on_belt = at((x_m, y_m, skills.surface_m))
        yield from skills.pick("right", name, on_belt)
        yield from skills.bring(at((0.58, -0.05, skills.surface_m + 0.04), 0.01 * UP))
        yield from skills.motion.wait(0.7)
        yield from skills.place(on_belt)


def one_by_one(
    skills: Skills,
    side: str,
    names: tuple[str, ...],
    target: str,
    floor_m: float,
    spots_m: Sequence[tuple[float, float]] = ((0, 0),),
) -> Steps:
    """Things that lie close together: one that cannot be grasped, or misses, has another turn."""
    poses, yaws_deg = tumbled(25), range(0, 360, 30)
    for name, spot in zip(names * 3, itertools.cycle(spots_m)):
        destination = into(
            target, [spot], floor_m=floor_m, poses=poses, yaws_deg=yaws_deg, over_m=0.012
        )
        if not skills.is_in(name, target):
            with contextlib.suppress(NoWayError):
                yield from skills.move(side, name, destination, lift_m=0.03)


def collect_coffee_beans(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=70, z=-30)
    yield from one_by_one(skills, "left", BEANS, "jar", floor_m=0.085)
    yield from skills.move("left", "lid", into("jar", floor_m=0.09), lift_m=0.03)


def flip_cup_collect_cookies(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(x=90)
    spot = (*skills.shapes["cup"].position[:2], skills.surface_m)
    yield from skills.move("left", "cup", at(spot, 0.07 * UP, turns_of([turn(x=180)])), lift_m=0.07)
    skills.search.hand_turn = turn(y=70)
    yield from one_by_one(skills, "right", COOKIES, "bowl", floor_m=0.04)


def frame_against_pen_holder(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=45)

    def before_the_cup(skills: Skills) -> Destination:
        spot = skills.point_on("cup", (-0.0375, 0, 0)) - (0.03, 0, 0)
        return Destination([spot], LEANING, 0.03 * UP)

    yield from skills.move("left", "frame", before_the_cup)


def install_gear(skills: Skills) -> Steps:
    on_shaft = into(
        "gear_plate", floor_m=workshop.GEAR_PLATE_M, slack_m=0.003, over_m=0.01, speed_m_per_s=0.04
    )
    yield from skills.move("left", "gear", on_shaft)


def peg_in_hole(skills: Skills) -> Steps:
    inside = into("socket", floor_m=workshop.SOCKET_FLOOR_M, over_m=0.01, speed_m_per_s=0.04)
    yield from skills.move("right", "peg", inside, lift_m=0.04)


def put_glass_in_glassbox(skills: Skills) -> Steps:
    for link, side in (("left_temple", 1), ("right_temple", -1)):
        yield from skills.push(
            "left", "glasses", link, (-0.06, side * 0.067, 0.018), (-0.12, math.pi / 2)
        )
    yield from skills.move("left", "glasses", IN_THE_CASE)
    yield from shut_case(skills)


def shut_case(skills: Skills) -> Steps:
    yield from skills.push("left", "case", "lid", (-0.027, 0, 0.056), (1.95, 0.9))


def tighten_nut(skills: Skills) -> Steps:
    on_top = into("bolt", floor_m=0.062, over_m=0.01, slack_m=0.005, speed_m_per_s=0.04)
    yield from skills.pick("left", "nut", on_top)
    yield from skills.bring(on_top)
    yield from skills.motion.wait(1)  # it has to be seen on top, and then it runs down by itself
    yield from skills.twist(-45, -workshop.THREAD_LEAD_M / 8)
    yield from skills.release()
