"""The nine long mobile tasks."""

from manipgym.assets.models import appliances, food, furniture, household, tableware
from manipgym.assets.models.furniture import counter, table
from manipgym.assets.models.kit import BLACK, GREY, STEEL, WHITE, colour
from manipgym.assets.models.prop import Paint
from manipgym.assets.models.tableware import bowl, cup, plate, spoon
from manipgym.registry.ebench import decor
from manipgym.registry.ebench.goals import (
    In,
    InBox,
    JointsIn,
    On,
    SubGoal,
    Tilted,
    all_of,
    one_stage,
)
from manipgym.registry.ebench.task import Item, Room, TaskList, on_floor, scenery

TASKS = TaskList("long_horizon", max_steps=3000)

_NEAR, _FAR = (0.05, 0.05), (0.075, 0.075)

BOTTLES = tuple(f"bottle{number}" for number in range(1, 13))
TASKS.add(
    "bottle",
    "Sort all the bottles into the basket.",
    "Put every bottle in the crate.",
    "Pack all twelve bottles into the basket's compartments.",
    max_steps=5000,
    room=Room(decor.PINE, decor.GREY_MARBLE),
    items=(
        on_floor(table((1.1, 1.6, 0.65), 0.12), 0.78, 0.1),
        on_floor(furniture.shelving(1.6), 2.1, 0),
        scenery(household.CARDBOARD_BOX, 0.85, -0.12, 35),
        scenery(household.CARDBOARD_BOX, 1.1, 0.22, 10),
        *(
            scenery(furniture.potted_plant(0.24), x, y)
            for x, y in ((0.9, 0.6), (0.92, 0.75), (1.04, 0.66), (1.08, 0.8))
        ),
        Item("basket", household.BOTTLE_CRATE, (0.37, 0.56)),
        *(
            Item(name, household.SMALL_BOTTLE, (0.4, 0.05), (0.1, 0.3), clearance_m=0.05)
            for name in BOTTLES
        ),
    ),
    stages=one_stage(
        *(
            InBox(name, "basket", (-0.085, 0.085), (-0.125, 0.125), (-0.05, 0.05))
            for name in BOTTLES
        )
    ),
)

DETERGENTS = {
    "detergent1": ((0.7, 0.17), _FAR, colour(0.1, 0.5, 0.7)),
    "detergent2": ((0.6, 0.07), _FAR, colour(0.1, 0.55, 0.2)),
    "detergent3": ((0.6, 0.26), _NEAR, colour(0.1, 0.15, 0.7)),
}
TASKS.add(
    "detergent",
    "Put all the detergents into the basket.",
    "Collect the three spray bottles in the wooden box.",
    "Move each of the cleaning sprays to the basket.",
    max_steps=5000,
    room=Room(Paint((0.72, 0.42, 0.06), "mottle", 3), decor.SLATE_TILES, 1.08),
    items=(
        on_floor(counter((0.62, 1.6, 0.65)), 0.76, 0.2),
        scenery(furniture.BASIN, 0.76, 0.68),
        scenery(household.CLOTH, 0.92, 0.02),
        Item("basket", household.LAUNDRY_BOX, (0.69, -0.36)),
        *(
            Item(name, household.spray_bottle(paint), xy, spread, clearance_m=0.05)
            for name, (xy, spread, paint) in DETERGENTS.items()
        ),
    ),
    stages=one_stage(*(On(name, "basket") for name in DETERGENTS)),
)

_DISHES = {
    "plate": (bowl(0.2, 0.03, tableware.CHINA, 0.08), (0.6, 0.7), 0.02),
    "bowl1": (bowl(0.16, 0.05, colour(0.7, 0.66, 0.56), 0.08), (0.39, 0.54), 0.03),
    "bowl2": (bowl(0.16, 0.05, colour(0.1, 0.6, 0.75), 0.08), (0.42, 0.92), 0.03),
    "glass": (cup(0.06, 0.12, colour(0.55, 0.6, 0.62)), (0.36, 0.73), 0.03),
}
TASKS.add(
    "dish",
    "Put all the dishes into the big basket and the spoon into the small basket.",
    "Clear the table: dishes in the large basket, the spoon in the small one.",
    "The crockery goes in the bigger basket, and the spoon in the smaller.",
    max_steps=5000,
    room=Room(Paint((0.55, 0.2, 0.12), shine=0.5), decor.CONCRETE),
    items=(
        on_floor(table((1.0, 1.8, 0.65), 0.15), 0.73, 0.17),
        on_floor(decor.GREY_CHAIR, 0.8, -1.0, -90),
        on_floor(decor.WOODEN_CHAIR, 0.8, 1.35, 90),
        scenery(furniture.potted_plant(0.12, BLACK), 0.78, -0.48),
        Item("big_basket", tableware.wicker_basket(0.38, 0.09), (0.53, 0.22), _NEAR),
        Item("small_basket", tableware.wicker_basket(0.28, 0.08), (0.43, -0.21), _NEAR),
        *(
            Item(name, prop, xy, _NEAR, clearance_m=gap)
            for name, (prop, xy, gap) in _DISHES.items()
        ),
        Item("spoon", spoon(0.2), (0.4, -0.54), _NEAR),
    ),
    stages=one_stage(
        *(On(name, "big_basket") for name in _DISHES),
        On("spoon", "small_basket"),
    ),
)

_SHUT = (-0.05, 0.05)
_DISHWASHER_ENDING = (
    JointsIn("dishwasher", ranges=(("rack", _SHUT), ("door", _SHUT))),
    *(
        InBox(name, "dishwasher", (-0.215, 0.215), (-0.285, 0.285), (-0.2, 0.25))
        for name in ("bowl1", "bowl2")
    ),
)
TASKS.add(
    "dishwasher",
    "Put all the bowls into the dishwasher.",
    "Load both bowls into the dishwasher and shut it.",
    "Open the dishwasher, rack the bowls, and close the door.",
    room=Room(Paint((0.2, 0.22, 0.21), "marble", 1.5, 0.6), decor.DARK_PLANKS, 1.12),
    items=(
        on_floor(counter((0.6, 1.2, 0.85), GREY), 0.81, 0.9),
        on_floor(furniture.worktop((0.6, 0.6, 0.85)), 0.81, 0),
        on_floor(counter((0.6, 1.2, 0.85), GREY), 0.81, -0.9),
        scenery(furniture.HOB, 0.82, -0.35),
        scenery(tableware.PAN, 0.88, -0.55, 100, z_m=0.857),
        Item("dishwasher", appliances.DISHWASHER, (0.82, 0), role="appliance", z_m=0),
        Item(
            "bowl1",
            bowl(0.1, 0.05, colour(0.7, 0.75, 0.75)),
            (0.61, 0.46),
            _NEAR,
            clearance_m=0.03,
        ),
        Item("bowl2", bowl(0.1, 0.05, colour(0.75, 0.15, 0.15)), (0.62, 0.64), _NEAR),
    ),
    stages=(
        all_of(JointsIn("dishwasher", ranges=(("rack", (0.12, 0.2)), ("door", (0.5, 0.8))))),
        all_of(*(SubGoal((goal,), check_every=5, hold_steps=40) for goal in _DISHWASHER_ENDING)),
    ),
)

TASKS.add(
    "fruit",
    "Make a fruit milkshake in the cup.",
    "Put the fruit in the jug and pour the small cup over it.",
    "Prepare a milkshake: fruit into the jug first, then tip in the milk.",
    room=Room(Paint((0.36, 0.34, 0.35), "wood", 1.2), decor.CONCRETE),
    items=(
        on_floor(table((1.05, 1.3, 0.55), 0.1, BLACK), 0.8, 0.03),
        on_floor(decor.GREY_CHAIR, 0.85, -0.9, -90),
        on_floor(decor.GREY_CHAIR, 0.85, 0.95, 90),
        scenery(food.MANGO, 0.55, 0.1, spread_m=0.05),
        Item("jug", tableware.JUG, (0.55, 0.31), _FAR),
        Item("apple1", food.apple(), (0.422, -0.174), _FAR, clearance_m=0.05),
        Item("apple2", food.apple(), (0.478, -0.1), _FAR, clearance_m=0.05),
        Item("apple3", food.apple(), (0.518, -0.188), _NEAR, clearance_m=0.05),
        Item(
            "cup",
            cup(0.074, 0.1, colour(0.4, 0.33, 0.12)),
            (0.52, -0.36),
            _FAR,
            clearance_m=0.05,
        ),
    ),
    stages=one_stage(
        *(In(f"apple{number}", "jug") for number in (1, 2, 3)),
        Tilted("cup", "jug", (40, 180)),
        InBox("cup", "jug", (-0.08, 0.05), (-0.14, 0.04), (0.1, 0.3)),
    ),
)

TASKS.add(
    "make_sandwich",
    "Make a sandwich in the plate.",
    "Stack bread, beef, lettuce and bread on the plate.",
    "Build a beef and lettuce sandwich on the plate.",
    room=Room(decor.WALNUT, decor.PALE_TILES, 1.12),
    items=(
        on_floor(counter((0.72, 2.8, 0.46)), 0.75, 0),
        scenery(tableware.KNIFE_BLOCK, 0.95, -0.8, -25),
        scenery(tableware.kettle(STEEL), 0.55, -1.0),
        scenery(furniture.HOB, 0.7, 1.02),
        scenery(food.KETCHUP, 1.02, 0.62),
        Item("plate", plate(0.32, colour(0.82, 0.86, 0.8)), (0.62, -0.02), _NEAR),
        Item("bottom_bread", food.BREAD, (0.61, -0.33), _NEAR),
        Item("beef", food.BEEF, (0.89, 0.36), _NEAR),
        Item("lettuce", food.LETTUCE, (0.89, -0.45), _NEAR),
        Item("top_bread", food.BREAD, (0.65, 0.46), _NEAR),
    ),
    stages=one_stage(
        On("bottom_bread", "plate"),
        On("beef", "bottom_bread"),
        On("lettuce", "beef"),
        On("top_bread", "lettuce"),
    ),
)

TASKS.add(
    "microwave",
    "Heat the eggtart with the microwave.",
    "Put both egg tarts in the microwave and close its door.",
    "Warm up the tarts in the microwave oven.",
    room=Room(decor.TEAK, decor.PALE_TILES),
    items=(
        on_floor(table((0.5, 2.0, 0.6)), 0.56, 0.15),
        *(on_floor(furniture.chair(Paint((0.75, 0.35, 0.2))), 1.0, y) for y in (0.05, 0.6)),
        scenery(furniture.VASE, 0.58, 0.24),
        scenery(furniture.potted_plant(0.3, BLACK), 0.6, 0.5),
        scenery(food.PUDDING_BOX, 0.52, 0.04, -20),
        Item(
            "microwave", appliances.MICROWAVE, (0.58, -0.63), yaw_deg=(-90, -90), role="appliance"
        ),
        Item(
            "plate",
            plate(0.2, height=0.008),
            (-0.04, 0.035),
            role="appliance",
            z_m=appliances.MICROWAVE_FLOOR_M,
            on="microwave",
        ),
        Item("egg_tart1", food.EGG_TART, (0.43, -0.2), _FAR, clearance_m=0.03),
        Item("egg_tart2", food.EGG_TART, (0.43, -0.29), _FAR, clearance_m=0.03),
    ),
    stages=(
        all_of(JointsIn("microwave", ranges=(("door", (-2.0, -1.1)),))),
        all_of(
            JointsIn("microwave", ranges=(("door", (-0.2, 0.05)),)),
            On("egg_tart1", "plate"),
            On("egg_tart2", "plate"),
        ),
    ),
)

_PENS = {
    "pen1": ((0.49, 0.29), colour(0.15, 0.5, 0.5)),
    "pen2": ((0.53, 0.19), colour(0.75, 0.12, 0.08)),
    "pen3": ((0.53, -0.32), colour(0.2, 0.22, 0.3)),
}
TASKS.add(
    "pen",
    "Put the pens in the penholder.",
    "Stand all three pens in the holder.",
    "Tidy the desk by dropping each pen into the pen pot.",
    room=Room(Paint((1, 0.9, 0.7), "wood", 1), decor.AMBER_PLANKS, 1.7),
    items=(
        on_floor(table((1.1, 1.9, 0.6), legs=WHITE), 0.86, 0.1),
        on_floor(furniture.bookcase(1.0), 1.0, -1.3, -90),
        scenery(household.NOTE_PAD, 0.75, 0.2),
        scenery(household.PAPER_BALL, 0.7, -0.18),
        Item(
            "holder",
            household.pen_holder(0.085, 0.11, colour(0.2, 0.18, 0.14)),
            (0.44, -0.07),
            _FAR,
        ),
        *(
            Item(name, household.pen(paint), xy, _FAR, (-30, 30), clearance_m=0.025)
            for name, (xy, paint) in _PENS.items()
        ),
    ),
    stages=one_stage(*(In(name, "holder") for name in _PENS)),
)

GROCERIES = {
    "box2": (food.PUDDING_BOX, (0.53, -0.48)),
    "can1": (food.SOUP_CAN, (0.72, -0.48)),
    "box1": (food.COOKIE_BOX, (0.53, -0.68)),
    "milk": (food.MILK, (0.74, -0.7)),
    "bottle": (food.KETCHUP, (0.52, -0.88)),
    "can2": (food.SAUCE_CAN, (0.72, -0.9)),
}
_BELT_X_M = (0.38, 0.95)
TASKS.add(
    "shop",
    "Scan all the items at the checkout counter.",
    "Pass each of the groceries over the scanner to the other belt.",
    "Ring up everything on the belt.",
    max_steps=5000,
    room=Room(Paint((0.14, 0.14, 0.14), "mottle", 6), decor.PALE_PLANKS),
    items=(
        on_floor(furniture.checkout((0.6, 2.2, 0.62), scanner_y=-0.055), 0.665, 0),
        on_floor(furniture.shelving(2.0), 1.9, 0),
        *(
            Item(name, prop, xy, _FAR, (-30, 30), clearance_m=0.04)
            for name, (prop, xy) in GROCERIES.items()
        ),
    ),
    stages=one_stage(
        *(
            SubGoal(
                (InBox(name, "", _BELT_X_M, y_m),),
                check_every=5,
                hold_steps=30,
                latched=is_scan,
            )
            for y_m, is_scan in (((-0.32, 0.21), True), ((0.21, 1.05), False))
            for name in GROCERIES
        )
    ),
)
