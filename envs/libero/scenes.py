"""Building a task's scene: its room, the robot, and the objects that its problem lists."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import SubElement

from manipgym._util.locked_cache import locked_cache
from manipgym.assets.pack import Pack
from manipgym.envs.libero import panda
from manipgym.envs.libero.exclusions import exclude_stuck_contacts
from manipgym.envs.libero.room import FLOOR_MATERIAL, WALL_MATERIAL, Room
from manipgym.envs.perturb import distractors
from manipgym.envs.scene import mjcf
from manipgym.envs.scene.scene import Scene
from manipgym.registry.libero.arenas import ARENAS, Arena
from manipgym.registry.libero.objects import OBJECT_KINDS, ObjectKind
from manipgym.registry.libero.tasks import LiberoTask

# robosuite's settings. MuJoCo ends the process if a compiled step runs out of `memory`.
_WORLD = """<mujoco model="libero">
  <compiler angle="radian" inertiagrouprange="0 0"/>
  <option timestep="0.002" impratio="20" cone="elliptic" density="1.2" viscosity="0.00002"/>
  <size memory="128M"/>
  <visual><map znear="0.001"/></visual>
</mujoco>"""


class Footprint(NamedTuple):
    """An object's extent from its origin, as its model declares it for placement."""

    bottom_z: float
    top_z: float
    radius: float


class LiberoScene(Scene):
    def __init__(
        self,
        document: mjcf.Document,
        footprints: Mapping[str, Footprint],
        arena: Arena,
        added: Mapping[str, str],
    ) -> None:
        """`added` has the root bodies of things that the problem does not list, by label."""
        roots = {name: root_body(name) for name in footprints} | dict(added)
        backdrop = (FLOOR_MATERIAL, WALL_MATERIAL, arena.surface_material)
        super().__init__(document, {"robot": panda.ROOT_BODY} | roots, backdrop)
        self.footprints = footprints


@dataclass(frozen=True)
class _Recipe:
    room: Room
    objects: tuple[tuple[str, str], ...]
    fixtures: tuple[tuple[str, str], ...]
    kinds: tuple[ObjectKind, ...]
    """Of the objects, and then of the fixtures."""
    distractor_source: Pack | str | None
    """The pack, or the variant's name if stand-ins are to be made from it."""
    added_distractors: int


def root_body(name: str) -> str:
    return f"{name}_main"


def fixtures_of(task: LiberoTask) -> dict[str, str]:
    return ARENAS[task.arena].fixtures_among(task.problem().fixtures)


def scene_for(
    task: LiberoTask,
    pack: Pack | None,
    *,
    exact_assets: bool = True,
    added_distractors: int = 0,
    rebuild: bool = False,
) -> LiberoScene:
    """With stand-ins for what the task needs from the pack, if there is none."""
    has_distractors = task.layout and task.layout.distractors
    problem, fixtures = task.problem(), fixtures_of(task)
    recipe = _Recipe(
        Room.of(task, pack, exact_assets),
        tuple(problem.objects.items()),
        tuple(fixtures.items()),
        tuple(map(problem.kind, (*problem.objects, *fixtures))),
        (pack or task.problem_name) if has_distractors else None,
        added_distractors,
    )
    return _build(recipe) if rebuild else _build_once(recipe)


def fetch_pack_files(tasks: Iterable[LiberoTask], pack: Pack) -> None:
    """Fetch what these tasks need from the pack: first the models, then the files they name."""
    needy = [task for task in tasks if task.needs_pack]
    rooms = {Room.of(task, pack) for task in needy}
    kinds = {kind for task in needy if task.layout for kind in task.layout.distractors}
    models = [OBJECT_KINDS[kind].model_file for kind in kinds]
    pack.prefetch([*models, *(r.scene_file for r in rooms if r.is_from_pack(r.scene_file))])
    named = [path for model in models for path in mjcf.load(model, pack.blob).file_paths().values()]
    for room in rooms:
        named += filter(room.is_from_pack, room.styled_scene().file_paths().values())
    pack.prefetch(named)


def _build(recipe: _Recipe) -> LiberoScene:
    world = mjcf.Document.parse(_WORLD, "the scene")
    world.merge(recipe.room.document())
    world.merge(panda.document(recipe.room.arena))
    footprints, fixtures = {}, {}
    for (name, label), kind in zip(recipe.objects + recipe.fixtures, recipe.kinds, strict=True):
        source = recipe.distractor_source if kind.in_pack else None
        if isinstance(source, str):
            model = distractors.stand_in(label, source, name)
        else:
            locate = (source or kind.files).blob
            model = mjcf.load(kind.model_file, locate).locate_files(locate)
        footprints[name] = _take_footprint(model)
        _keep_object_body(model, movable=(name, label) in recipe.objects)
        if (name, label) in recipe.fixtures:
            fixtures[root_body(name)] = kind.like or label
        world.merge(model.prefix_names(f"{name}_"))
    exclude_stuck_contacts(world, fixtures, recipe.room.arena)
    for site in world.root.iter("site"):  # they mark frames and regions, and are not to be seen
        site.set("rgba", mjcf.numbers([*mjcf.parse_numbers(site.get("rgba", "1 1 1"))[:3], 0]))
    added = distractors.add_distractors(world, recipe.added_distractors)
    return LiberoScene(world, footprints, recipe.room.arena, added)


_build_once = locked_cache(most_kept=12)(_build)  # a suite has ten base tasks; 3 MB each


def _take_footprint(model: mjcf.Document) -> Footprint:
    bottom, top, rim = (
        mjcf.parse_numbers(model.find("site", f"{name}_site").attrib["pos"])
        for name in ("bottom", "top", "horizontal_radius")
    )
    return Footprint(bottom[2], top[2], rim[0])


def _keep_object_body(model: mjcf.Document, movable: bool) -> None:
    """Reduce a model to its body named `object`, with only collision and visual geoms."""
    body = model.find("body", "object")
    body.set("name", "main")
    for parent in body.iter("body"):
        parent[:] = [e for e in parent if e.tag != "geom" or e.get("group", "0") in ("0", "1")]
    for number, geom in enumerate(body.iter("geom")):
        geom.attrib.setdefault("name", f"g{number}")
    if movable:
        SubElement(body, "joint", name="joint0", type="free", damping="0.0005")
    model.root[:] = [model.section("asset")]
    model.section("worldbody").append(body)
