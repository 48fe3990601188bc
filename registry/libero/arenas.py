"""LIBERO's rooms, and the textures that their floors and walls can take."""

from collections.abc import Mapping
from dataclasses import dataclass

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

_STEEP_VIEW = (0.6380177736282349, 0.3048497438430786, 0.30484986305236816, 0.6380177736282349)
_LOW_VIEW = (0.6182166934013367, 0.3432307541370392, 0.3432314395904541, 0.6182177066802979)


@dataclass(frozen=True)
class Arena:
    """Positions are in metres in the world frame; quaternions are (w, x, y, z)."""

    problem: str
    scene_file: str
    pack_key: str
    """Empty for a room of which the pack has no variants."""
    workspace: str
    workspace_origin: Vector
    robot_base: Vector
    on_pedestal: bool
    fixture_z_offset: float
    region_z: float
    camera_position: Vector
    camera_quaternion: Quaternion
    surface_material: str
    table_friction: float | None = None
    """Given for the arenas whose table is a box that gets resized."""
    keeps_objects_inside_regions: bool = False
    fixtures_sink_into: str = ""
    """The work surface's body, where upstream's heights put knobs and drawers partly inside it."""
    floor_style: str = "light_gray"
    wall_style: str = "light_gray_plaster"
    frontview_position: Vector = (1, 0, 1.48)

    def fixtures_among(self, declared: Mapping[str, str]) -> dict[str, str]:
        """A problem's fixtures, less the work surface, which is part of the room."""
        surface = self.workspace.removeprefix("main_")
        return {n: kind for n, kind in declared.items() if n != self.workspace and kind != surface}


ARENAS = {
    "tabletop": Arena(
        problem="libero_tabletop_manipulation",
        scene_file="scenes/libero_tabletop_base_style.xml",
        pack_key="tabletop",
        workspace="main_table",
        workspace_origin=(0, 0, 0.9),
        robot_base=(-0.66, 0, 0),
        on_pedestal=True,
        fixture_z_offset=-0.04,
        region_z=0.895,
        camera_position=(0.6586131746834771, 0, 1.6103500240372423),
        camera_quaternion=_STEEP_VIEW,
        surface_material="table_texture",
        table_friction=0.6,
        keeps_objects_inside_regions=True,
    ),
    "kitchen": Arena(
        problem="libero_kitchen_tabletop_manipulation",
        scene_file="scenes/libero_kitchen_tabletop_base_style.xml",
        pack_key="kitchen",
        workspace="kitchen_table",
        workspace_origin=(0, 0, 0.9),
        robot_base=(-0.66, 0, 0),
        on_pedestal=True,
        fixture_z_offset=-0.04,
        region_z=0.875,
        camera_position=(0.6586131746834771, 0, 1.6103500240372423),
        camera_quaternion=_STEEP_VIEW,
        surface_material="table_texture",
        table_friction=1.0,
        floor_style="gray_ceramic",
        wall_style="yellow_linen",
    ),
    "study": Arena(
        problem="libero_study_tabletop_manipulation",
        scene_file="scenes/libero_study_base_style.xml",
        pack_key="study",
        workspace="study_table",
        workspace_origin=(-0.2, 0, 0.867),
        robot_base=(-0.75, 0, 0),
        on_pedestal=True,
        fixture_z_offset=-0.04,
        region_z=0.867,
        camera_position=(0.4586131746834771, 0, 1.6103500240372423),
        camera_quaternion=_STEEP_VIEW,
        surface_material="desk",
        fixtures_sink_into="study_table",
    ),
    "living_room": Arena(
        problem="libero_living_room_tabletop_manipulation",
        scene_file="scenes/libero_living_room_tabletop_base_style.xml",
        pack_key="liv",
        workspace="living_room_table",
        workspace_origin=(0, 0, 0.41),
        robot_base=(-0.51, 0, 0.42),
        on_pedestal=False,
        fixture_z_offset=-0.014,
        region_z=0.41,
        camera_position=(0.6065773716836134, 0, 0.96),
        camera_quaternion=_LOW_VIEW,
        surface_material="living_room_table",
        frontview_position=(1.5, 0, 0.9),
        floor_style="wood_plank",
    ),
    "floor": Arena(
        problem="libero_floor_manipulation",
        scene_file="scenes/libero_floor_base_style.xml",
        pack_key="floor",
        workspace="floor",
        workspace_origin=(0, 0, -0.035),
        robot_base=(-0.6, 0, 0),
        on_pedestal=False,
        fixture_z_offset=-0.025,
        region_z=0.02,
        camera_position=(0.8965773716836134, 5.216182733499864e-07, 0.65),
        camera_quaternion=_LOW_VIEW,
        surface_material="floorplane",
        frontview_position=(1, 0, 0.65),
        keeps_objects_inside_regions=True,
        fixtures_sink_into="floor",
    ),
    "coffee_table": Arena(
        problem="libero_coffee_table_manipulation",
        scene_file="scenes/libero_coffee_table_base_style.xml",
        pack_key="",
        workspace="coffee_table",
        workspace_origin=(0, 0, 0.41),
        robot_base=(-0.51, 0, 0.41),
        on_pedestal=False,
        fixture_z_offset=-0.014,
        region_z=0.02,  # upstream leaves them under the table
        camera_position=(1.5, 0, 0.9),
        camera_quaternion=(0.56, 0.43, 0.43, 0.56),
        surface_material="short_coffee_table",
        frontview_position=(1, 0, 1.45),
        keeps_objects_inside_regions=True,
        floor_style="wood_plank",
    ),
}

# Styles whose texture is among the original assets.
WALL_TEXTURES = {
    "canvas": "canvas_sky_blue",
    "capriccio": "capriccio_sky",
    "ceramic": "ceramic",
    "dark_blue": "dark_blue_wall",
    "dark_gray_plaster": "dark_gray_plaster",
    "dark_green": "dark_green_plaster_wall",
    "gray": "gray_wall",
    "gray_ceramic": "gray_ceramic_tile",
    "gray_plaster": "gray_plaster",
    "light_blue": "light_blue_wall",
    "light_gray_plaster": "light-gray-plaster",
    "stucco": "stucco_wall",
    "white": "white_wall",
    "yellow_linen": "yellow_linen_wall_texture",
}
FLOOR_TEXTURES = {
    "brown_ceramic": "brown_ceramic_tile",
    "dapper_gray": "dapper_gray_floor",
    "dark": "dark_floor_texture",
    "gray": "gray_floor",
    "gray_ceramic": "gray_ceramic_tile",
    "light": "light_floor",
    "light_gray": "light-gray-floor-tile",
    "marble": "marble_floor",
    "rustic": "rustic_floor",
    "white_marble": "white_marble_floor",
    "wood_plank": "seamless_wood_planks_floor",
}
# Styles whose texture is in the pack. Any other floor style is the name of its file there.
_PACK_WALL_TEXTURES = {"cream": "cream_plaster"}
_PACK_FLOOR_TEXTURES = {
    "brick_disp": "Bricks02_DISP_6K",
    "cliffde_ao": "CliffDesert006_AO_HIRES",
    "cobble01_ao": "Cobblestone01_AO_6K",
    "cobble01_disp": "Cobblestone01_DISP_6K copy",
    "marble_gloss": "Marble01_GLOSS_3K",
}


def wall_texture_file(style: str) -> str:
    return f"textures/{(WALL_TEXTURES | _PACK_WALL_TEXTURES)[style]}.png"


def floor_texture_file(style: str) -> str:
    return f"textures/{(FLOOR_TEXTURES | _PACK_FLOOR_TEXTURES).get(style, style)}.png"
