"""The seven table-top tasks. EBench publishes neither their layouts nor most thresholds: those here
are our estimates."""

import math

from manipgym.assets.models import food, furniture, household, kit, tableware, workshop
from manipgym.assets.models.furniture import table
from manipgym.assets.models.kit import BLACK, WHITE, colour
from manipgym.assets.models.prop import Paint, Prop
from manipgym.assets.models.tableware import bowl, plate, spoon
from manipgym.registry.ebench import decor
from manipgym.registry.ebench.goals import (
    Between,
    Centred,
    In,
    Inserted,
    JointsIn,
    Lifted,
    Not,
    SubGoal,
    Tilted,
    Touching,
    all_of,
    one_stage,
)
from manipgym.registry.ebench.task import Item, Room, TaskList, on_floor, scenery

TASKS = TaskList("teleop_tasks", finger_friction=0.5)

_A_LITTLE = (0.015, 0.015)
_SLIGHTLY = (-10, 10)

BEANS = tuple(f"bean{number}" for number in range(1, 8))
_LID_CLOSED = (
    Touching("lid", "jar"),
    Centred("lid", "jar", 0.01, (0, 0.03)),
    Tilted("lid", degrees=(0, 10)),
)
TASKS.add(
    "collect_coffee_beans",
    "Put all the coffee beans into the jar and then close it with the lid.",
    "Gather the beans into the jar, then put the lid on.",
    "Get every coffee bean into the jar and cover it.",
    max_steps=3500,
    finger_friction=3,
    room=Room(decor.OAK, Paint((0.65, 0.66, 0.62), "marble", 1)),
    items=(
        on_floor(table((1.0, 2.2, 0.8)), 0.945, 0),
        on_floor(decor.GREY_CHAIR, 0.3, -1.0, -150),
        Item("stand", Prop(kit.box((0.04, 0.04, 0.015), WHITE)), (0.52, -0.2), role="fixture"),
        Item("spoon", spoon(0.19), (0, 0), z_m=0.015, on="stand"),
        Item("jar", tableware.JAR, (0.51, 0.15), _A_LITTLE),
        Item("lid", tableware.JAR_LID, (0.51, -0.08), _A_LITTLE),
        *(Item(name, food.BEAN, (0.495, 0.03), (0.03, 0.035), (-90, 90)) for name in BEANS),
    ),
    # The lid is half of the score, and the beans share the other half.
    stages=one_stage(
        SubGoal(_LID_CLOSED, weight=4),
        *(SubGoal((In(name, "jar"),), weight=4 / 7) for name in BEANS),
    ),
)

COOKIES = tuple(f"cookie{number}" for number in range(1, 6))
_RING_M = [
    (0.036 * math.cos(n * math.tau / 5), 0.036 * math.sin(n * math.tau / 5)) for n in range(5)
]
TASKS.add(
    "flip_cup_collect_cookies",
    "Flip the cup so that the opening faces upward, then pour all the cookies into the bowl.",
    "Turn the cup the right way up and get the cookies into the bowl.",
    "Stand the cup with its mouth upward, then empty the plate of cookies into the bowl.",
    max_steps=3500,
    finger_friction=20,
    room=Room(decor.MAHOGANY, Paint((0.55, 0.4, 0.25), "planks", 0.7)),
    items=(
        on_floor(table((0.8, 2.2, 0.7)), 0.87, 0),
        on_floor(furniture.rug(1.2, 0.8, Paint((0.2, 0.25, 0.4), "weave", 3)), 0.1, -1.2),
        scenery(tableware.LUNCH_BOX, 0.95, 0.42),
        Item(
            "cup",
            tableware.upturned_cup(0.076, 0.11, colour(0.45, 0.43, 0.4)),
            (0.66, 0.22),
            _A_LITTLE,
        ),
        Item(
            "bowl",
            bowl(0.11, 0.05, colour(0.36, 0.34, 0.3), 0.25, flare=0.25),
            (0.58, 0.05),
            _A_LITTLE,
        ),
        Item("plate", plate(0.16, height=0.012), (0.555, -0.12), _A_LITTLE, (-36, 36)),
        *(
            Item(name, food.COOKIE, xy, z_m=0.004, on="plate")
            for name, xy in zip(COOKIES, _RING_M, strict=True)
        ),
    ),
    stages=one_stage(
        SubGoal((Tilted("cup", degrees=(170, 180)),), weight=3),
        *(SubGoal((In(name, "bowl"),), weight=0.6) for name in COOKIES),
    ),
)

TASKS.add(
    "frame_against_pen_holder",
    "Stand the picture frame upright on the table with its back against the cup.",
    "Lean the photo frame against the cup.",
    "Raise the picture and prop it up on the pen holder.",
    max_steps=2300,
    room=Room(Paint((0.36, 0.2, 0.13), shine=0.5), decor.AMBER_PLANKS),
    items=(
        on_floor(table((0.9, 1.25, 0.68)), 0.85, 0),
        on_floor(furniture.rug(1.6, 2.4, Paint((0.16, 0.24, 0.3), "wood", 3)), 0.2, 0),
        on_floor(decor.SIDEBOARD, 2.15, 0),
        Item(
            "cup",
            household.pen_holder(0.075, 0.12, colour(0.35, 0.14, 0.08)),
            (0.59, 0.19),
            _A_LITTLE,
        ),
        Item("frame", household.PICTURE_FRAME, (0.64, -0.03), _A_LITTLE, _SLIGHTLY),
    ),
    # Of three equal shares, the first stage has one and the second two.
    stages=(
        all_of(SubGoal((Lifted("frame"),), weight=2 / 3)),
        all_of(
            SubGoal((Touching("frame", "cup"),), weight=4 / 3),
            SubGoal((Tilted("frame", degrees=(55, 90)),), weight=4 / 3),
        ),
    ),
)

TASKS.add(
    "install_gear",
    "Install the gear in the appropriate position.",
    "Fit the loose gear onto the free shaft.",
    "Mount the gear between the other two.",
    max_steps=1500,
    room=Room(Paint((0.05, 0.05, 0.05), "mottle", 5), Paint((0.95, 0.95, 0.95), "tiles", 0.5)),
    items=(
        on_floor(table((0.62, 2.2, 0.645), legs=WHITE), 0.62, 0),
        on_floor(furniture.cabinet((0.5, 2.2, 0.7), WHITE), 1.2, 0),
        scenery(Prop(kit.crate((0.22, 0.3, 0.08), WHITE, cells=(4, 5))), 0.78, 0.72, 20),
        scenery(Prop(kit.box((0.07, 0.4, 0.06), WHITE)), 0.66, -0.72, 25),
        Item("gear_plate", workshop.GEAR_PLATE, (0.5, 0), _A_LITTLE, _SLIGHTLY, "fixture"),
        *(
            Item(
                f"{size}_gear",
                workshop.mounted_gear(radius_m),
                (0, workshop.GEAR_SHAFTS_Y_M[size]),
                role="fixture",
                z_m=workshop.GEAR_PLATE_M,
                on="gear_plate",
            )
            for size, radius_m in (("small", 0.012), ("large", 0.031))
        ),
        Item("gear", workshop.GEAR, (0.5, 0.12), _A_LITTLE, _SLIGHTLY),
    ),
    stages=one_stage(
        Between("gear", "small_gear", "large_gear"),
        Between("gear", "small_gear", "large_gear", level_within_m=0.004),
    ),
)

TASKS.add(
    "peg_in_hole",
    "Pick up the peg and the hole simultaneously, insert the peg into the hole, and place them "
    "back on the table.",
    "Move the peg from its socket into the empty one.",
    "Pull the peg out and push it into the other socket.",
    max_steps=2500,
    room=Room(Paint((0.42, 0.42, 0.42), "mottle", 1.5, 0.5), decor.CONCRETE),
    items=(
        on_floor(table((1.0, 1.9, 0.655), legs=WHITE), 0.82, 0.15),
        on_floor(furniture.cabinet((0.5, 1.8, 1.0), WHITE), 2.1, 0),
        Item("start_socket", workshop.SOCKET, (0.5, -0.1), _A_LITTLE, role="fixture"),
        Item("peg", workshop.PEG, (0, 0), z_m=workshop.SOCKET_FLOOR_M, on="start_socket"),
        Item("socket", workshop.SOCKET, (0.5, 0.1), _A_LITTLE, _SLIGHTLY),
    ),
    stages=one_stage(Not(Inserted("peg", "start_socket")), Inserted("peg", "socket")),
)

_FOLDED = (math.radians(70), math.pi)
TASKS.add(
    "put_glass_in_glassbox",
    "Please put the glass into the glass box carefully.",
    "Fold the spectacles, put them in their case and close it.",
    "Pack the glasses away in the case.",
    max_steps=3000,
    room=Room(Paint((0.5, 0.38, 0.32), "planks", 1.5), Paint((0.5, 0.52, 0.52), "planks", 0.7)),
    items=(
        on_floor(table((1.1, 2.0, 0.66), legs=BLACK), 0.82, 0.1),
        on_floor(furniture.bookcase(1.4), 2.2, 0),
        Item("case", household.SPECTACLE_CASE, (0.535, 0.01), (0.01, 0.015), role="fixture"),
        Item("glasses", household.SPECTACLES, (0.44, 0.01), (0.01, 0.015), _SLIGHTLY),
    ),
    stages=one_stage(
        JointsIn("glasses", ranges=(("left_temple", _FOLDED), ("right_temple", _FOLDED))),
        JointsIn("case", ranges=(("lid", (-0.1, 0.1)),)),
        In("glasses", "case"),
    ),
)

TASKS.add(
    "tighten_nut",
    "Screw the nut onto the bolt.",
    "Thread the nut down the bolt.",
    "Put the nut on the bolt and run it down.",
    max_steps=2000,
    room=Room(Paint((0.95, 0.72, 0.38), "wood", 1.2), decor.CONCRETE),
    items=(
        on_floor(table((0.65, 0.68, 0.66)), 0.42, -0.02),
        on_floor(furniture.cabinet((0.6, 1.0, 0.75), decor.TEAK), 1.3, 0.95, 20),
        on_floor(furniture.cabinet((0.5, 1.6, 0.75), decor.TEAK), 0.7, -1.1, -90),
        Item("bolt", workshop.BOLT, (0.5, 0), _A_LITTLE, (-60, 60), "fixture"),
        Item("nut", workshop.NUT, (0.5, 0.1), _A_LITTLE, (-30, 30)),
    ),
    stages=(
        all_of(Centred("nut", "bolt", top_above_m=(0, math.inf))),
        all_of(Centred("nut", "bolt", top_above_m=(-0.045, 0))),
    ),
)
