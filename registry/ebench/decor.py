"""Paints for work surfaces and floors, and furniture that several rooms have."""

from manipgym.assets.models import furniture
from manipgym.assets.models.prop import Paint

PINE = Paint((0.98, 0.82, 0.58), "wood", 1.0)
ASH = Paint((0.85, 0.8, 0.76), "wood", 1.5)
OAK = Paint((0.7, 0.52, 0.32), "wood", 1.2)
MAHOGANY = Paint((0.62, 0.2, 0.06), "wood", 1.5)
TEAK = Paint((0.78, 0.38, 0.17), "wood", 1.2)
WALNUT = Paint((0.45, 0.33, 0.27), "wood", 1.2)
EBONY = Paint((0.24, 0.22, 0.24), "wood", 1.2)

WHITE_MARBLE = Paint((0.97, 0.96, 0.93), "marble", 0.8)
GREY_MARBLE = Paint((0.5, 0.5, 0.48), "marble", 1.0)
PALE_TILES = Paint((0.85, 0.84, 0.82), "tiles", 1.0)
SLATE_TILES = Paint((0.27, 0.28, 0.31), "tiles", 1.0)
AMBER_PLANKS = Paint((0.95, 0.58, 0.2), "planks", 0.7)
PALE_PLANKS = Paint((0.85, 0.72, 0.6), "planks", 0.7)
DARK_PLANKS = Paint((0.26, 0.25, 0.23), "planks", 0.7)
CONCRETE = Paint((0.78, 0.76, 0.73), "mottle", 0.5)

UNSEEN_SURFACES = (
    Paint((0.9, 0.9, 0.92), "marble", 1.5),
    Paint((0.25, 0.42, 0.55), "weave", 5),
    Paint((0.3, 0.45, 0.32), "marble", 2),
    Paint((0.8, 0.68, 0.5), "planks", 1.5),
    Paint((0.7, 0.45, 0.42), "tiles", 4),
    Paint((0.55, 0.55, 0.5), "mottle", 6),
)
UNSEEN_FLOORS = (
    *("rustic_floor", "marble_floor", "seamless_wood_planks_floor"),
    *("gray_ceramic_tile", "dark_floor_texture", "brown_ceramic_tile"),
)
WALLS = (
    *("light-gray-plaster", "yellow_linen_wall_texture", "light_blue_wall", "stucco_wall"),
    *("dark_blue_wall", "canvas_sky_blue", "dark_gray_plaster"),
)
"""The names of LIBERO's textures, by background."""

GREY_CHAIR = furniture.chair(Paint((0.6, 0.61, 0.62), "weave", 10))
WOODEN_CHAIR = furniture.chair(WALNUT)
SIDEBOARD = furniture.cabinet((0.42, 1.35, 0.8))
