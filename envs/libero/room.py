"""A task's room: the arena's scene file or one from the pack, with its styles and table."""

import posixpath
from dataclasses import dataclass

from manipgym.assets.blob import Blob
from manipgym.assets.file_set import LIBERO_ASSETS
from manipgym.assets.pack import Pack
from manipgym.envs.perturb import stand_ins
from manipgym.envs.scene import mjcf
from manipgym.registry.libero import arenas
from manipgym.registry.libero.arenas import ARENAS, Arena
from manipgym.registry.libero.tasks import LiberoTask
from manipgym.registry.libero.variants import Background

FLOOR_MATERIAL, WALL_MATERIAL = "floorplane", "walls_mat"
_TABLE_HALF_SIZE_M = (0.5, 0.6, 0.025)
_LEG_POSITIONS_M = ((0.4, 0.5), (-0.4, 0.5), (-0.4, -0.5), (0.4, -0.5))
_LEG_RADIUS_M = 0.025
# Release 0.2 took these for the pack's. Episodes with stand-ins keep the looks that they had there.
_WALLS_WITH_STAND_INS = ("dark_green", "gray")


@dataclass(frozen=True)
class Room:
    """Equal for all the tasks that play in the same room."""

    arena: Arena
    scene_file: str
    floor_file: str
    wall_file: str
    pack: Pack | None = None
    stand_in_materials: tuple[str, ...] = ()
    stand_in_name: str = ""

    @classmethod
    def of(cls, task: LiberoTask, pack: Pack | None, exact_assets: bool = True) -> "Room":
        arena, background = ARENAS[task.arena], task.background or Background()
        floor_file = arenas.floor_texture_file(background.floor or arena.floor_style)
        wall_file = arenas.wall_texture_file(background.wall or arena.wall_style)
        if pack and (task.light or background.needs_pack):
            return cls(arena, _scene_file(task, pack), floor_file, wall_file, pack)
        replaces_wall = not exact_assets and background.wall in _WALLS_WITH_STAND_INS
        if not (background.needs_pack or replaces_wall):
            return cls(arena, arena.scene_file, floor_file, wall_file)

        changed = [arena.surface_material] if background.table else []
        if floor_file not in LIBERO_ASSETS.digests:
            floor_file = arenas.floor_texture_file(arena.floor_style)
            changed.append(FLOOR_MATERIAL)
        if replaces_wall or background.backdrop or wall_file not in LIBERO_ASSETS.digests:
            wall_file = arenas.wall_texture_file(arena.wall_style)
            changed.append(WALL_MATERIAL)
        return cls(arena, arena.scene_file, floor_file, wall_file, None, tuple(changed), task.name)

    def is_from_pack(self, path: str) -> bool:
        """A scene from the pack uses the pack's copies of the original files, as upstream does."""
        if self.pack is None:
            return False
        is_pack_scene = self.scene_file != self.arena.scene_file
        return path not in LIBERO_ASSETS.digests or (is_pack_scene and self.pack.has(path))

    def styled_scene(self) -> mjcf.Document:
        """The scene file with its floor and wall swapped in, and its files yet to be located."""
        room = mjcf.load(self.scene_file, self._locate)
        for name, path in (("texplane", self.floor_file), ("tex-wall", self.wall_file)):
            texture = room.find("texture", name)
            folder = posixpath.dirname(texture.get("file", ""))
            texture.set("file", posixpath.join(folder, posixpath.basename(path)))
        return room

    def document(self) -> mjcf.Document:
        room = self.styled_scene().locate_files(self._locate)
        for material in self.stand_in_materials:
            texture = room.find("texture", room.find("material", material).attrib["texture"])
            generator = stand_ins.generator_for(self.stand_in_name, material)
            room.set_file(texture, stand_ins.texture(generator))
        if self.arena.table_friction is not None:
            _resize_table(room, self.arena.workspace_origin[2], self.arena.table_friction)
        return room

    def _locate(self, path: str) -> Blob:
        return (self.pack if self.pack and self.is_from_pack(path) else LIBERO_ASSETS).blob(path)


def _scene_file(task: LiberoTask, pack: Pack) -> str:
    arena, background = ARENAS[task.arena], task.background or Background()
    key = arena.pack_key
    if task.light:
        return f"scenes/lights/{key}_light_sync_modified_{task.light.scene}.xml"
    if background.table is None:
        return arena.scene_file
    stem = f"{key}_table_{background.table}"
    if background.backdrop:
        return f"scenes/{key}xml/{stem}_bg_{background.backdrop}.xml"
    return f"scenes/{stem}.xml" if pack.has(f"scenes/{stem}.xml") else f"scenes/{key}250/{stem}.xml"


def _resize_table(room: mjcf.Document, top_z: float, friction: float) -> None:
    half_thickness = _TABLE_HALF_SIZE_M[2]
    room.find("geom", "floor").set("pos", "0 0 0")
    room.find("body", "table").set("pos", mjcf.numbers((0, 0, top_z - half_thickness)))
    room.find("site", "table_top").set("pos", mjcf.numbers((0, 0, half_thickness)))
    room.find("geom", "table_collision").set("friction", mjcf.numbers((friction, 0.005, 0.0001)))
    for name in ("table_collision", "table_visual"):
        room.find("geom", name).set("size", mjcf.numbers(_TABLE_HALF_SIZE_M))
    half_leg = (top_z - half_thickness) / 2
    for number, (x, y) in enumerate(_LEG_POSITIONS_M, start=1):
        leg = room.find("geom", f"table_leg{number}_visual")
        leg.set("pos", mjcf.numbers((x, y, -half_leg)))
        leg.set("size", mjcf.numbers((_LEG_RADIUS_M, half_leg)))
