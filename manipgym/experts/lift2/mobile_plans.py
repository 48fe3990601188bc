"""A plan for each of the 19 mobile tasks, named after it."""

import itertools

import numpy as np

from manipgym.assets.models.appliances import DISHWASHER_RACK_Z_M
from manipgym.assets.models.kit import turn
from manipgym.experts.lift2.destinations import UPRIGHT, at, into, turns_of
from manipgym.experts.lift2.motion import Steps
from manipgym.experts.lift2.skills import UP, Skills
from manipgym.registry.ebench.long_horizon import BOTTLES, GROCERIES

_LENGTHWISE, _CROSSWISE = (0, 180), (90, 270)


def apple_from_shelf(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=35)
    yield from skills.pick("right", "apple")
    yield from skills.drive(-0.3, 0)


def apple_to_fruit_bowl(skills: Skills) -> Steps:
    yield from skills.move("right", "apple", into(skills, "bowl", slack_m=0.02))


def bookmark_on_book(skills: Skills) -> Steps:
    yield from skills.move("left", "bookmark", into(skills, "book", floor_m=0.02))


def bowl_to_plate(skills: Skills) -> Steps:
    nearest = min(("bowl1", "bowl2", "bowl3"), key=lambda name: skills.shapes[name].position[0])
    yield from skills.move("right", nearest, into(skills, "plate"), lift_m=0.16)


def perfume_to_cosmetics_rack(skills: Skills) -> Steps:
    cells = list(itertools.product((-0.041, 0.041), (0.049, -0.049)))
    yield from skills.move(
        "left", "perfume", into(skills, "rack", cells, yaws_deg=range(0, 360, 90), slack_m=0.03)
    )


def remote_to_holder(skills: Skills) -> Steps:
    yield from skills.move(
        "left", "remote", into(skills, "holder", yaws_deg=_LENGTHWISE, slack_m=0.04)
    )


def salt_to_spice_rack(skills: Skills) -> Steps:
    yield from skills.move("left", "salt", into(skills, "rack", [(-0.06, 0), (0, 0)]))


def soap_to_dish(skills: Skills) -> Steps:
    yield from skills.move("right", "soap", into(skills, "soap_dish", yaws_deg=_LENGTHWISE))


def teacup_to_saucer_teapot_to_tray(skills: Skills) -> Steps:
    yield from skills.move("left", "teacup", into(skills, "saucer"))
    yield from skills.move("left", "teapot", into(skills, "tray"))


def utensils_to_holder(skills: Skills) -> Steps:
    for name, x_m in (("spoon", 0.035), ("fork", -0.035)):
        yield from skills.move(
            "right", name, into(skills, "holder", [(x_m, 0)], yaws_deg=_CROSSWISE)
        )


def bottle(skills: Skills) -> Steps:
    cells = itertools.product((0.065, 0, -0.065), (0.099, 0.033, -0.033, -0.099))
    leftmost_first = sorted(BOTTLES, key=lambda name: -skills.shapes[name].position[1])
    for name, cell in zip(leftmost_first, cells, strict=True):
        yield from skills.move(
            "left", name, into(skills, "basket", [cell], slack_m=0.02, over_m=0.035), lift_m=0.11
        )


def detergent(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=45)
    names = sorted(
        (f"detergent{n}" for n in (1, 2, 3)), key=lambda name: skills.shapes[name].position[0]
    )
    for name, y_m in zip(names, (-0.09, 0, 0.09), strict=True):
        yield from skills.move(
            "right", name, into(skills, "basket", [(0, y_m)], floor_m=0.015, slack_m=0.06)
        )


def dish(skills: Skills) -> Steps:
    spots: dict[str, list[tuple[float, float]]] = {
        "glass": [(-0.11, 0), (0, 0.11), (0, -0.11)],
        "plate": [(0.04, 0)],
        "bowl1": [(0.04, 0)],
        "bowl2": [(0.04, 0)],
    }
    for (name, choices), floor_m in zip(spots.items(), (0.008, 0.008, 0.014, 0.02), strict=True):
        destination = into(
            skills, "big_basket", choices, floor_m=floor_m, slack_m=0.03, over_m=0.05
        )
        yield from skills.move("left", name, destination)
    yield from skills.move(
        "right", "spoon", into(skills, "small_basket", floor_m=0.008, slack_m=0.03)
    )


def dishwasher(skills: Skills) -> Steps:
    for_bowls, for_handle = turn(y=60), turn(y=20) @ turn(x=90)
    skills.search.hand_turn = for_handle
    yield from skills.pull("right", "dishwasher", "door", 0.76, turning=False)
    skills.search.hand_turn, max_x_m = for_bowls, skills.search.max_x_m
    skills.search.max_x_m = -0.05  # short of the open door
    for name, y_m in (("bowl1", -0.05), ("bowl2", 0.12)):
        spot = skills.point_on("dishwasher", (-0.33, y_m, DISHWASHER_RACK_Z_M + 0.006))
        yield from skills.move("left", name, at([spot], turns_of(UPRIGHT), 0.12 * UP, slack_m=0.03))
    skills.search.hand_turn, skills.search.max_x_m = for_handle, max_x_m
    yield from skills.pull("right", "dishwasher", "door", 0.005, turning=False)


def fruit(skills: Skills) -> Steps:
    for number, spot in enumerate(((0.035, 0), (-0.02, 0.03), (-0.02, -0.03)), start=1):
        yield from skills.move(
            "right", f"apple{number}", into(skills, "jug", [spot, (0, 0)], slack_m=0.14)
        )
    pouring = at(
        [skills.point_on("jug", (-0.015, -0.05, 0.19))],
        turns_of([turn(x=-60) @ each for each in turns_of(UPRIGHT, range(0, 360, 30))], [0]),
    )
    skills.search.hand_turn = turn(y=40)
    yield from skills.pick("right", "cup", pouring())
    yield from skills.bring("right", pouring)


def make_sandwich(skills: Skills) -> Steps:
    # A slice is held by its edge, so it is let go at a slant, with the far edge down.
    slants = [turn(y=-52) @ turn(z=yaw) for yaw in _CROSSWISE]
    for below, name in itertools.pairwise(
        ("plate", "bottom_bread", "beef", "lettuce", "top_bread")
    ):
        yield from skills.motion.wait(0.5)  # for the layer below to come to rest
        support = skills.shapes[below]
        top_m = support.corners()[:, 2].max() if below != "plate" else skills.surface_m + 0.005
        x_m, y_m, _ = support.origin()
        spot = (x_m + 0.005, y_m, top_m)  # it falls back from its far edge
        yield from skills.move(
            "left", name, at([spot], slants, 0.05 * UP, slack_m=0.02, release_m=0.03)
        )


def microwave(skills: Skills) -> Steps:
    yield from skills.pull("right", "microwave", "door", -1.5, turning=True)
    skills.search.hand_turn = turn(y=25, z=-70)
    for name, y_m in (("egg_tart1", 0.035), ("egg_tart2", -0.035)):
        spot = skills.point_on("plate", (-0.035, y_m, 0.014))
        yield from skills.move(
            "right", name, at([spot], turns_of(UPRIGHT), np.array([0, 0.13, 0.015]), margin_m=0.005)
        )
    skills.search.hand_turn = turn(y=80)
    yield from skills.pull("right", "microwave", "door", -0.02, turning=True)


def pen(skills: Skills) -> Steps:
    skills.search.hand_turn = turn(y=50)
    on_end = (turn(y=90), turn(y=-90))
    spots = [(0, 0), (0, 0.018), (0, -0.018), (0.018, 0), (-0.018, 0)]
    for side, name in (("left", "pen1"), ("left", "pen2"), ("right", "pen3")):
        yield from skills.move(
            side, name, into(skills, "holder", spots, poses=on_end, slack_m=0.04)
        )


def shop(skills: Skills) -> Steps:
    spots = itertools.product((0.85, 0.62, 0.39), (0.72, 0.5))
    for name, (y_m, x_m) in zip(GROCERIES, spots, strict=True):
        on_belt = at([(x_m, y_m, skills.surface_m)], turns_of(UPRIGHT))
        yield from skills.pick("right", name, on_belt())
        yield from skills.bring(
            "right", at([(0.58, -0.05, skills.surface_m + 0.04)], turns_of(UPRIGHT), 0.01 * UP)
        )
        yield from skills.motion.wait(0.7)
        yield from skills.place("right", on_belt)
