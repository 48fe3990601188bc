"""The pack from the hub's address on loopback, from disk, and its stand-ins."""

import io
import warnings
import zipfile

import numpy as np
import pytest

import manipgym
from manipgym import DataError
from manipgym.assets import pack
from support.envs import fingerprint, make, psnr_db
from support.server import zipped
from support.toy_pack import PREFIX, toy_pack

ENV_ID = "LiberoPlus-Spatial-v0"
LIGHT, BACKGROUND, LAYOUT = TASK_IDS = (2300, 0, 1733)


@pytest.fixture(scope="module")
def archive():
    tasks = [manipgym.tasks(ENV_ID)[task_id] for task_id in TASK_IDS]
    return zipped(toy_pack(*tasks), PREFIX, zipfile.ZIP_DEFLATED)


@pytest.fixture
def hub(archive, server, full_cache, empty_cache, monkeypatch):
    """A cache with all but the pack, and the pack on loopback."""
    empty_cache.mkdir()
    for path in full_cache.iterdir():
        if not path.name.startswith((pack.NAME, "staging")):
            (empty_cache / path.name).symlink_to(path)
    server.files["assets.zip"] = archive
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setattr(pack, "ARCHIVE_BYTES", len(archive))
    return server


def pack_env(policy="official"):
    return make(ENV_ID, task_ids=TASK_IDS, pack=policy, image_size=64)


def start(env, task_id):
    return env.reset(seed=0, options={"task_id": task_id, "init_state": 0})


def check_that_the_packs_files_show(env):
    (lit, _), (tabled, _), (cluttered, info) = (start(env, task_id) for task_id in TASK_IDS)
    assert info["exact_assets"]
    red, green, _ = lit["image_agentview"].mean(axis=(0, 1))
    assert red > 1.5 * green
    red, green, _ = tabled["image_agentview"].mean(axis=(0, 1))
    assert green > 1.5 * red
    red, green, blue = cluttered["image_agentview"].astype(int).transpose(2, 0, 1)
    assert (np.minimum(red, blue) > green + 60).any()


def test_only_the_members_that_are_needed_are_fetched(hub, archive, empty_cache, monkeypatch):
    check_that_the_packs_files_show(pack_env())
    assert sum(size for _, size in hub.served) < len(archive) / 20
    assert not list(empty_cache.parent.rglob("outside.txt"))
    monkeypatch.setenv("MANIPGYM_SOURCES", "none")
    check_that_the_packs_files_show(pack_env())


def test_a_named_task_fetches_its_own_and_a_drawn_one_all(hub, empty_cache):
    env = pack_env()
    start(env, LIGHT)
    assert [path.name for path in (empty_cache / pack.NAME).iterdir()] == ["scenes"]
    env.reset(seed=0)
    hub.files.clear()
    check_that_the_packs_files_show(env)


def test_fetching_ahead(hub):
    manipgym.fetch_assets(manipgym.tasks(ENV_ID, task_ids=TASK_IDS))
    hub.files.clear()
    check_that_the_packs_files_show(pack_env())


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_local_copy(hub, archive, tmp_path, monkeypatch, unpacked):
    if unpacked:
        zipfile.ZipFile(io.BytesIO(archive)).extractall(tmp_path)
    else:
        (tmp_path / "assets.zip").write_bytes(archive)
    monkeypatch.setenv("MANIPGYM_DATA", str(tmp_path))
    check_that_the_packs_files_show(pack_env())
    assert not hub.served


def test_a_busy_hub_is_asked_again_and_a_damaged_member_repaired(hub, empty_cache):
    hub.faults += [429, 503, "cut"]
    check_that_the_packs_files_show(pack_env())
    for path in (empty_cache / pack.NAME).rglob("*.xml"):
        path.write_text("<mujoco/>")
    check_that_the_packs_files_show(pack_env())


@pytest.mark.parametrize("fault", [404, "cut", "whole"])
def test_once_the_pack_is_there_a_fault_is_an_error(hub, fault):
    env = pack_env("auto")
    start(env, LIGHT)
    hub.faults += [fault] * 3
    with pytest.raises(DataError, match="manipgym assets --pack"):
        start(env, LAYOUT)
    hub.faults.clear()
    assert start(env, LAYOUT)[1]["exact_assets"]


def test_without_the_pack_auto_warns_once_and_stays_with_stand_ins(hub, archive):
    hub.files.clear()
    env = pack_env("auto")
    with pytest.warns(UserWarning, match="stand-in"):
        first = fingerprint(env, start(env, LIGHT))
    hub.files["assets.zip"] = archive
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not start(env, LAYOUT)[1]["exact_assets"]
        env = pack_env("stand-in")
        assert fingerprint(env, start(env, LIGHT)) == first
    assert not hub.served


def test_without_the_pack_official_raises(hub):
    hub.files.clear()
    with pytest.raises(DataError, match=r"MANIPGYM_DATA.*pack='stand-in'"):
        start(pack_env(), LIGHT)


def test_a_snapshot_keeps_to_its_assets(hub):
    env = pack_env()
    start(env, LAYOUT)
    with pytest.raises(ValueError, match="pack='official'"):
        pack_env("stand-in").reset(options={"snapshot": env.unwrapped.snapshot()})


@pytest.mark.parametrize("task_id", TASK_IDS)
def test_stand_ins_differ_between_variants_of_one_task(task_id):
    env = make(ENV_ID, image_size=64)
    first, second = env.unwrapped.tasks[task_id : task_id + 2]
    assert (first.base_name, first.category) == (second.base_name, second.category)
    images = [start(env, task.task_id)[0]["image_agentview"] for task in (first, second)]
    assert psnr_db(*images) < 38
