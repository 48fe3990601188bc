"""The ten short mobile tasks, EBench's `simple_pnp`."""

from manipgym.assets.models import food, furniture, household, kit, tableware
from manipgym.assets.models.furniture import counter, table
from manipgym.assets.models.kit import BLACK, GREY, STEEL, WHITE, colour
from manipgym.assets.models.prop import Paint, Prop
from manipgym.assets.models.tableware import bowl, cup, plate, spoon
from manipgym.registry.ebench import decor
from manipgym.registry.ebench.goals import InBox, On, all_of, one_stage
from manipgym.registry.ebench.task import Item, Room, TaskList, on_floor, scenery

TASKS = TaskList("simple_pnp", max_steps=1000)

_SLIGHTLY = (0, 15)
_EITHER_WAY = (-15, 15)
_SPICE_RACK = Prop(kit.wire_crate((0.38, 0.21, 0.08), colour(0.12, 0.12, 0.12)))

TASKS.add(
    "apple_from_shelf",
    "Pick up the apple from the shelf and take it out.",
    "Fetch the apple off the shelf.",
    "Reach into the shelf and bring the apple out.",
    max_steps=600,
    room=Room(decor.OAK, decor.SLATE_TILES),
    items=(
        on_floor(furniture.shelving(0.9), 1.22, -0.44),
        on_floor(furniture.shelving(1.2), 2.1, 0.9),
        scenery(food.PEPPER, 1.15, -0.62, z_m=0.725),
        scenery(food.BANANAS, 1.2, -0.75),
        *(scenery(food.SOUP_CAN, 1.15, y, z_m=1.15) for y in (-0.2, -0.3)),
        Item("apple", food.apple(0.071), (1.103, -0.18), z_m=0.725),
        Item("juice", food.JUICE, (1.068, -0.18)),
        Item("orange", food.ORANGE, (1.184, -0.547)),
    ),
    rotating_places=("apple", "juice", "orange"),
    stages=one_stage(InBox("apple", x_m=(-7, 1.0))),
)

TASKS.add(
    "apple_to_fruit_bowl",
    "Pick up the apple from the dining table and place it into the fruit bowl.",
    "Move the apple from the table to the fruit bowl.",
    "The apple belongs in the fruit bowl; put it there.",
    room=Room(decor.MAHOGANY, decor.CONCRETE),
    items=(
        on_floor(table((0.9, 1.5, 0.49), 0.08), 0.88, -0.12),
        on_floor(decor.WOODEN_CHAIR, 0.9, -1.15, -90),
        on_floor(decor.SIDEBOARD, 2.15, 0),
        scenery(tableware.kettle(Paint((0.25, 0.2, 0.15), shine=0.7)), 1.15, 0.35, spread_m=0.05),
        scenery(tableware.KNIFE, 1.12, 0.08, spread_m=0.05),
        scenery(food.MILK, 1.12, -0.15, spread_m=0.05),
        scenery(cup(0.09, 0.14, decor.WALNUT), 1.15, -0.42, spread_m=0.05),
        scenery(food.BANANAS, 0.95, -0.6, spread_m=0.05),
        scenery(tableware.MUG, 0.92, 0.53),
        Item("apple", food.apple(0.06), (0.6, -0.4), (0.1, 0.2), _SLIGHTLY),
        Item(
            "bowl",
            bowl(0.19, 0.07, colour(0.35, 0.17, 0.1, "wood"), 0.4),
            (0.72, 0.1),
            (0.18, 0.3),
            clearance_m=0.04,
        ),
    ),
    stages=one_stage(On("apple", "bowl")),
)

TASKS.add(
    "bookmark_on_book",
    "put the bookmark on the top of the book.",
    "Lay the bookmark on the open book.",
    "Take the bookmark and leave it on the book's pages.",
    room=Room(decor.ASH, decor.WHITE_MARBLE, 1.5),
    items=(
        on_floor(table((0.75, 2.0, 0.67), 0.35, BLACK), 0.83, 0.1),
        on_floor(furniture.PALM, 1.1, -1.35),
        scenery(tableware.MUG, 0.84, 0.22, spread_m=0.03),
        scenery(household.PEN_CUP, 0.88, -0.24, spread_m=0.03),
        scenery(household.RULER, 0.63, -0.24, 20, spread_m=0.03),
        scenery(household.PHONE, 1.0, -0.08, -30, spread_m=0.03),
        scenery(household.SPECTACLES, 0.82, 0.42, 150),
        Item("bookmark", household.BOOKMARK, (0.56, 0.4), (0.05, 0.1), _SLIGHTLY, clearance_m=0.05),
        Item("book", household.OPEN_BOOK, (0.73, 0), (0.03, 0.03), _EITHER_WAY),
    ),
    stages=one_stage(On("bookmark", "book")),
)

_SINK_BOWLS = {
    "bowl1": ((0.513, -0.447), colour(0.45, 0.12, 0.08)),
    "bowl2": ((0.645, -0.54), colour(0.85, 0.4, 0.1)),
    "bowl3": ((0.703, -0.377), colour(0.55, 0.25, 0.35)),
}
TASKS.add(
    "bowl_to_plate",
    "Take out one of the three bowls and stack on the plate.",
    "Lift a bowl out of the sink and set it on the plate.",
    "Put any one of the bowls from the sink onto the plate.",
    room=Room(decor.PINE, decor.DARK_PLANKS, 0.93),
    items=(
        on_floor(counter((0.6, 1.5, 0.6)), 0.61, 0.63),
        on_floor(furniture.sink_unit((0.6, 0.6, 0.6), 0.14, BLACK), 0.61, -0.42),
        on_floor(counter((0.6, 0.1, 0.6)), 0.61, -0.77),
        scenery(tableware.kettle(WHITE), 0.65, 0.95),
        scenery(Prop(kit.wire_crate((0.3, 0.24, 0.07), STEEL)), 0.68, 0.55),
        scenery(tableware.SPONGE, 0.74, 0.1),
        *(
            Item(name, bowl(0.14, 0.06, paint), xy, z_m=0.46)
            for name, (xy, paint) in _SINK_BOWLS.items()
        ),
        Item("plate", plate(0.21), (0.5, 0.23), (0.05, 0.05)),
    ),
    rotating_places=tuple(_SINK_BOWLS),
    stages=(sum((all_of(On(name, "plate")) for name in _SINK_BOWLS), ()),),
)

TASKS.add(
    "perfume_to_cosmetics_rack",
    "Pick up the perfume from the vanity table and place it into the cosmetics rack.",
    "Tidy the perfume away into the cosmetics rack.",
    "Stand the perfume bottle in one of the organiser's compartments.",
    room=Room(Paint((1, 0.93, 0.78), "wood", 1), decor.WHITE_MARBLE, 1.9),
    items=(
        on_floor(table((0.9, 1.15, 0.41), legs=WHITE), 0.9, 0.08),
        on_floor(furniture.chair(WHITE), 1.55, 0.2),
        on_floor(furniture.cabinet((0.4, 0.9, 0.9), WHITE), 1.65, -0.95),
        scenery(household.NAIL_FILE, 0.82, 0.52, 40, spread_m=0.03),
        scenery(household.BRUSH, 1.0, 0.28, 15, spread_m=0.05),
        scenery(household.LIPSTICK, 0.95, 0.05, spread_m=0.05),
        *(scenery(household.CREAM_JAR, 0.56, y, spread_m=0.04) for y in (0.1, 0.3, 0.5)),
        Item("perfume", household.PERFUME, (0.75, 0.23), (0.05, 0.1), _SLIGHTLY, clearance_m=0.03),
        Item("rack", household.ORGANISER, (0.7, -0.24), (0.05, 0.05), (25, 25)),
    ),
    stages=(all_of(On("perfume", "rack")), all_of(InBox("perfume", z_m=(0.4, 0.48)))),
)

TASKS.add(
    "remote_to_holder",
    "Pick up the remote control from the coffee table and place it into the remote control holder.",
    "Put the remote away in its holder.",
    "Move the remote control off the table and into the caddy.",
    room=Room(decor.PINE, decor.WHITE_MARBLE),
    items=(
        on_floor(table((0.95, 1.75, 0.5), 0.06), 0.93, 0.5),
        on_floor(decor.SIDEBOARD, 2.15, 0.3),
        on_floor(furniture.PALM, 1.9, -0.9),
        scenery(food.SNACK_BAG, 1.0, 0.95, 25),
        scenery(bowl(0.2, 0.06, decor.ASH), 0.62, 1.05),
        scenery(tableware.MUG, 0.95, -0.2),
        scenery(household.HEADPHONES, 1.15, 0.1, 20),
        Item("holder", household.REMOTE_CADDY, (0.69, 0.63), (0.05, 0.05), _EITHER_WAY),
        Item("remote", household.REMOTE, (0.705, 0.107), (0.1, 0.3), _SLIGHTLY, clearance_m=0.03),
    ),
    stages=one_stage(On("remote", "holder")),
)

TASKS.add(
    "salt_to_spice_rack",
    "Pick up the salt from the countertop and place it into the spice rack.",
    "Return the salt shaker to the spice rack.",
    "Put the salt in the wire basket for spices.",
    room=Room(decor.PINE, decor.WHITE_MARBLE),
    items=(
        on_floor(counter((0.9, 2.1, 0.5)), 0.85, -0.3),
        on_floor(decor.SIDEBOARD, 2.15, 0.4),
        scenery(tableware.CUTTING_BOARD, 0.68, -0.62),
        scenery(food.PEPPER, 0.62, -0.6, z_m=0.525),
        scenery(_SPICE_RACK, 0.85, -1.05, 15),
        Item("rack", _SPICE_RACK, (0.77, -0.18), role="fixture"),
        Item("salt", tableware.SALT, (0.56, 0.21), (0.05, 0.1), _SLIGHTLY),
    ),
    stages=one_stage(On("salt", "rack")),
)

TASKS.add(
    "soap_to_dish",
    "Pick up the bar of soap from the bathtub edge and place it into the soap dish.",
    "Put the soap back in its dish.",
    "Lay the bar of soap in the soap dish.",
    room=Room(Paint((0.3, 0.24, 0.2), "marble", 2), Paint((0.6, 0.6, 0.6), "tiles", 1.0), 1.12),
    items=(
        on_floor(counter((0.56, 1.7, 0.61)), 0.83, 0.15),
        scenery(furniture.BASIN, 0.82, 0.56),
        scenery(household.TUBE, 0.98, -0.1, 25, spread_m=0.03),
        scenery(cup(0.085, 0.11, GREY), 0.8, -0.42),
        Item("soap_dish", household.SOAP_DISH, (0.69, 0.18), (0.03, 0.03), _EITHER_WAY),
        Item("soap", household.SOAP, (0.77, -0.1), (0.1, 0.1), _SLIGHTLY, clearance_m=0.05),
    ),
    stages=one_stage(On("soap", "soap_dish")),
)

TASKS.add(
    "teacup_to_saucer_teapot_to_tray",
    "Pick up the teacup on the desk and place it into the empty saucer. Then pick up the "
    "teapot and place it into the tray.",
    "Set the teacup on the saucer, and the teapot on the tray.",
    "The cup goes on the empty saucer and the pot goes in the tray.",
    room=Room(decor.EBONY, decor.WHITE_MARBLE),
    items=(
        on_floor(table((0.9, 1.3, 0.49)), 0.9, -0.05),
        on_floor(furniture.bookcase(1.4), 0.8, -1.05, -90),
        on_floor(decor.GREY_CHAIR, 1.55, 0.1),
        scenery(food.FRUIT_BOWL, 1.12, -0.38),
        scenery(Prop(kit.box((0.12, 0.12, 0.1), decor.PINE)), 1.18, 0.42),
        Item("saucer", plate(0.16, height=0.015), (0.6, -0.3)),
        Item("teacup", tableware.TEACUP, (0.77, 0), (0.1, 0.1), _SLIGHTLY, clearance_m=0.025),
        Item("teapot", tableware.TEAPOT, (0.77, -0.15), (0.1, 0.1), _SLIGHTLY),
        Item("tray", tableware.TRAY, (0.72, 0.2), (0.15, 0.2), _SLIGHTLY),
    ),
    stages=one_stage(On("teacup", "saucer"), On("teapot", "tray")),
)

TASKS.add(
    "utensils_to_holder",
    "Pick up the fork and spoon from the countertop and place them into the utensil holder.",
    "Put the spoon and the fork in the utensil holder.",
    "Clear both pieces of cutlery off the counter into the rack.",
    room=Room(Paint((0.72, 0.27, 0.06), "wood", 1.5), decor.PALE_TILES),
    items=(
        on_floor(counter((0.66, 1.5, 0.5), decor.PINE), 0.71, -0.4),
        on_floor(furniture.sink_unit((0.66, 0.8, 0.5), 0.16, WHITE, cells=2), 0.71, 0.75),
        on_floor(decor.SIDEBOARD, 2.15, 0),
        scenery(plate(0.15), 0.58, -0.02),
        scenery(tableware.SPONGE, 0.85, 0.08),
        scenery(household.SMALL_BOTTLE, 0.86, 0.26),
        scenery(furniture.potted_plant(0.12), 0.8, -0.25),
        Item("holder", tableware.DRYING_RACK, (0.58, 0.19)),
        Item(
            "spoon",
            spoon(0.16),
            (0.525, -0.38),
            (0.075, 0.25),
            (90, 105),
            clearance_m=0.03,
        ),
        Item("fork", tableware.FORK, (0.525, -0.38), (0.075, 0.25), (90, 105), clearance_m=0.03),
    ),
    stages=one_stage(On("spoon", "holder"), On("fork", "holder")),
)
