"""Rewrite assets/digests/: `python scripts/write_digests.py LIBERO_ASSETS ROBOSUITE_ASSETS`.

Run it on trusted copies of the two folders after adding an arena, a style or an object kind.
"""

import hashlib
import posixpath
import sys
from pathlib import Path
from xml.etree import ElementTree

from manipgym.registry.libero import arenas
from manipgym.registry.libero.objects import OBJECT_KINDS

ROBOT_MODELS = ("robots/panda/robot.xml", "grippers/panda_gripper.xml", "mounts/rethink_mount.xml")
RESTYLED_TEXTURES = ("texplane", "tex-wall")


def with_named_files(root: Path, models: list[str]) -> set[str]:
    files = set(models)
    for model in models:
        for asset in ElementTree.parse(root / model).iterfind("asset/*[@file]"):
            if asset.get("name") not in RESTYLED_TEXTURES:
                files.add(posixpath.normpath(f"{posixpath.dirname(model)}/{asset.get('file')}"))
    return files


def write(name: str, root: Path, files: set[str]) -> None:
    lines = (f"{hashlib.sha256((root / f).read_bytes()).hexdigest()}  {f}\n" for f in sorted(files))
    (Path(__file__).parents[1] / "assets" / "digests" / f"{name}.sha256").write_text("".join(lines))


def main(libero: Path, robosuite: Path) -> None:
    models = [arena.scene_file for arena in arenas.ARENAS.values()]
    models += [kind.model_file for kind in OBJECT_KINDS.values() if not kind.in_pack]
    files = with_named_files(libero, models)
    files.update(map(arenas.wall_texture_file, arenas.WALL_TEXTURES))
    files.update(map(arenas.floor_texture_file, arenas.FLOOR_TEXTURES))
    write("libero-assets", libero, files)
    write("robot-models", robosuite, with_named_files(robosuite, list(ROBOT_MODELS)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
