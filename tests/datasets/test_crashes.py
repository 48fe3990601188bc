"""A kill or a full disk loses at most the episode in progress."""

import json
import sys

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
        import resource
        from support.crashes import record
        record({str(tmp_path)!r}, 7, 0)
        resource.setrlimit(resource.RLIMIT_FSIZE, ({room_bytes}, resource.RLIM_INFINITY))
        try:
            record({str(tmp_path)!r}, 8, 1, steps=12)
        except OSError as error:
            print(error)
    """
    assert "the earlier ones are whole" in run_python(code)
    check_whole(tmp_path, [3])
    check_more_can_be_added(tmp_path)
