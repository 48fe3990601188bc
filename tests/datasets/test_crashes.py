"""A kill or a full disk loses at most the episode in progress."""

import errno
import json
import os
import re
import stat
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import manipgym
from support import crashes
from support.envs import run_python

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and resource limits")


def check_whole(root, lengths):
    assert [len(episode) for episode in manipgym.read_episodes(root)] == lengths
    assert manipgym.replay(root).mismatches == {}
    # As LeRobot reads them: every file that is there.
    rows, episodes = (
        pq.read_table(sorted(root.glob(f"{folder}/*/*.parquet")))
        for folder in ("data", "meta/episodes")
    )
    assert rows["index"].to_pylist()[: sum(lengths)] == list(range(sum(lengths)))
    assert episodes["length"].to_pylist()[: len(lengths)] == lengths


def check_more_can_be_added(root):
    crashes.record(root, 8, 2, steps=2)
    check_whole(root, [3, 2])
    assert json.loads((root / "meta/stats.json").read_text())["action"]["count"] == [5]
    assert not [path for path in (root / ".staging").iterdir() if path.is_dir()]


@pytest.mark.slow
def test_a_kill_at_any_file(tmp_path):
    run_python(f"from support.crashes import *; killed_recordings({str(tmp_path)!r})")
    *killed, survivor = sorted(tmp_path.iterdir(), key=lambda root: int(root.name))
    assert len(killed) >= 8
    check_whole(survivor, [3, 5])
    for root in killed:
        check_whole(root, [3])
        check_more_can_be_added(root)


@pytest.mark.parametrize("room_bytes", [2_000, 16_000, 60_000])
def test_a_disk_that_refuses_more(room_bytes, tmp_path):
    code = f"""if True:
        from support.crashes import limit_files_to, record
        record({str(tmp_path)!r}, 7, 0)
        limit_files_to({room_bytes})
        try:
            record({str(tmp_path)!r}, 8, 1, steps=12)
        except OSError as error:
            print(error)
    """
    assert "the earlier ones are whole" in run_python(code)
    check_whole(tmp_path, [3])
    check_more_can_be_added(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("room_bytes", [500, 30_000, 150_000])
def test_a_file_that_the_disk_refuses_gives_one_error_and_leaves_nothing(room_bytes, tmp_path):
    crashes.record(tmp_path / "demos", 7, 0, steps=12)
    (out := tmp_path / "out").mkdir()
    lines = [
        f"replay {tmp_path}/demos --workers 1 --image-size 128 --out {out}/{name}"
        for name in ("demos.hdf5 --format robomimic", "stove-v0 --format minari")
    ]
    lines += [f"rollout Libero-Goal-v0 --steps 3 --out {out}/a.mp4"] * (room_bytes < 1000)
    lines += [f"show Libero-Goal-v0 0 --out {out}/a.png"] * (room_bytes < 100_000)
    code = f"""if True:
        import sys
        from support.crashes import limit_files_to
        from manipgym.commands import main
        limit_files_to({room_bytes})
        sys.stderr = sys.stdout
        assert {{main(line.split()) for line in {lines}}} == {{1}}
    """
    messages = [line for line in run_python(code).splitlines() if "not comparable" not in line]
    assert [message.count("Make room") for message in messages] == [1] * len(lines), messages
    assert [path.name for path in out.rglob("*") if path.name != "stove-v0"] == []


def test_all_of_an_episode_is_on_the_disk_before_it_is_counted(tmp_path, monkeypatch):
    """A power cut keeps only what was synced: files' content, and folders' lists of names."""
    on_disk, fsync, replace, root = {}, os.fsync, Path.replace, tmp_path / "new/demos"

    def names_in(descriptor):
        return {entry.name for entry in os.scandir(descriptor)}

    def noting(descriptor):
        status = os.fstat(descriptor)
        is_folder = stat.S_ISDIR(status.st_mode)
        on_disk[status.st_ino] = names_in(descriptor) if is_folder else status.st_size
        fsync(descriptor)

    def unsynced():
        paths = [path for path in tmp_path.rglob("*") if not re.search(r"/\.", str(path))]
        return [
            path
            for path in paths
            if path.name not in on_disk.get(path.parent.stat().st_ino, ())
            or (path.is_file() and on_disk.get(path.stat().st_ino) != path.stat().st_size)
        ]

    def counting(path, target):
        if target.name == "info.json":
            found.append(unsynced())
        return replace(path, target)

    found = []
    monkeypatch.setattr(os, "fsync", noting)
    monkeypatch.setattr(Path, "replace", counting)
    for seed in (0, 1):
        crashes.record(root, 7, seed)
    assert (found, unsynced()) == ([[], []], [])


def test_a_video_that_could_not_be_begun_refuses_more_frames(tmp_path):
    code = f"""if True:
        import numpy as np
        from manipgym._util.video import VideoWriter
        from support.crashes import limit_files_to
        writer = VideoWriter({str(tmp_path / "a.mp4")!r}, 20, for_training=True)
        limit_files_to(0)
        for _ in range(6):
            try:
                writer.add(np.zeros((16, 16, 3), np.uint8))
            except OSError as error:
                print(error.errno)
    """
    assert run_python(code).split()[-3:] == [str(errno.EFBIG)] * 3
