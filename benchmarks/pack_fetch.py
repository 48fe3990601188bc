"""Requests and connections to fetch what all four suites need from the pack, on loopback.

    python benchmarks/pack_fetch.py [--checkout FOLDER] [--limit 3000 --window 300] [--latency 0.02]

The server binds its links to their ranges and limits requests, as the hub does. The archive has
the real names of the members that are needed, and made-up contents.
"""

import argparse
import os
import posixpath
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import manipgym
from manipgym.assets.file_set import LIBERO_ASSETS
from manipgym.assets.pack import NAME
from manipgym.assets.settings import cache_folder
from manipgym.envs.libero.room import Room
from manipgym.registry.libero.arenas import ARENAS
from manipgym.registry.libero.ids import VARIANT_IDS
from manipgym.registry.libero.objects import OBJECT_KINDS

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from support.server import Server, zipped  # noqa: E402
from support.toy_pack import PREFIX  # noqa: E402

CLIENT = """import socket, sys, manipgym
from manipgym.assets import pack
def loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise socket.gaierror("only loopback is allowed")
sys.addaudithook(loopback_only)
pack.ARCHIVE_BYTES = int(sys.argv[1])
manipgym.fetch_assets([task for env_id in sys.argv[2:] for task in manipgym.tasks(env_id)])
"""


def made_up_pack() -> bytes:
    """Textures and objects lie too far apart to be read together, as large ones would."""
    scenes, apart = {}, {}
    for arena in (arena for arena in ARENAS.values() if arena.pack_key):
        for k in range(1024):
            path = f"scenes/lights/{arena.pack_key}_light_sync_modified_{k}.xml"
            scenes[path] = scenes[f"{path}.bak"] = scene(arena.scene_file, path, [])
    nothing = SimpleNamespace(has=lambda path: False)
    for task in (task for env_id in VARIANT_IDS.values() for task in manipgym.tasks(env_id)):
        if task.background and task.needs_pack:
            room = Room.of(task, nothing)
            names = filter(None, (task.background.table, task.background.backdrop))
            textures = [f"textures/{name}.png" for name in names]
            scenes[room.scene_file] = scene(room.arena.scene_file, room.scene_file, textures)
            apart |= dict.fromkeys([*textures, room.floor_file, room.wall_file], "a picture")
    apart |= dict.fromkeys(LIBERO_ASSETS.digests.keys() - scenes.keys(), "a copy of LIBERO's")
    for kind in OBJECT_KINDS.values():
        if kind.in_pack:
            apart[kind.model_file] = '<mujoco><asset><mesh file="a.obj"/></asset></mujoco>'
            apart[f"{posixpath.dirname(kind.model_file)}/a.obj"] = "a mesh"
    filler = np.random.default_rng(0).bytes(300_000)
    files = scenes | apart | {f"{path}.unused": filler for path in apart}
    return zipped(dict(sorted(files.items())), PREFIX, zipfile.ZIP_DEFLATED)


def scene(base_file: str, path: str, textures: list[str]) -> str:
    up = "../" * (path.count("/") - 1)
    added = "".join(f'<texture file="../{texture}"/>' for texture in textures)
    text = LIBERO_ASSETS.read(base_file).decode().replace("<asset>", f"<asset>{added}", 1)
    return text.replace('file="', f'file="{up}')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkout", type=Path, default=ROOT, help="the manipgym that fetches")
    parser.add_argument("--limit", type=int, default=3000, help="requests to the hub in a window")
    parser.add_argument("--window", type=float, default=300, help="in seconds")
    parser.add_argument("--latency", type=float, default=0.02, help="of each answer, in seconds")
    options = parser.parse_args()
    manipgym.fetch_assets()
    server = Server()
    server.limit, server.window_s, server.latency_s = options.limit, options.window, options.latency
    server.files["assets.zip"] = archive = made_up_pack()
    with tempfile.TemporaryDirectory() as cache:
        for path in cache_folder().iterdir():
            if not path.name.startswith((NAME, "staging")):
                Path(cache, path.name).symlink_to(path)
        variables = {"MANIPGYM_CACHE": cache, "MANIPGYM_SOURCES": "official", "MANIPGYM_DATA": ""}
        variables |= {"HF_ENDPOINT": server.url, "HF_TOKEN": "made-up", "no_proxy": "*"}
        variables["PYTHONPATH"] = str(options.checkout.resolve())
        command = [sys.executable, "-c", CLIENT, str(len(archive)), *VARIANT_IDS.values()]
        start_s = time.perf_counter()
        failed = subprocess.run(command, cwd=cache, env=os.environ | variables).returncode
        elapsed_s = time.perf_counter() - start_s
        files = sum(path.is_file() for path in Path(cache, NAME).rglob("*"))
    at_hub = sum(host == "hub" for host, *_ in server.requests)
    print(
        f"{'Failed after' if failed else 'Fetched'} {files:,} files in {elapsed_s:.0f} s: "
        f"{len(server.requests):,} requests ({at_hub:,} to the hub), "
        f"{server.counts[403]:,} got 403, {server.counts[429]:,} got 429, "
        f"{server.counts['connections']:,} connections, "
        f"{sum(size for _, size in server.served) / 1e6:.1f} MB"
    )


if __name__ == "__main__":
    main()
