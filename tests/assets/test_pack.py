"""The pack from the hub's address on loopback, from disk, and its stand-ins."""

import io
import pickle
import warnings
import zipfile

import numpy as np
import pytest
from PIL import Image

import manipgym
from manipgym import DataError
from manipgym.assets import pack
from manipgym.assets.blob import sha256
from manipgym.assets.file_set import LIBERO_ASSETS
from manipgym.envs.libero.room import Room
from support.envs import DATA, fingerprint, make, only_on_3_3, psnr_db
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


def test_fetching_ahead_repairs_damage_that_keeps_the_size(hub, empty_cache):
    tasks = manipgym.tasks(ENV_ID, task_ids=TASK_IDS)
    manipgym.fetch_assets(tasks)
    (path,) = (empty_cache / pack.NAME).rglob("*.png")
    content = path.read_bytes()
    path.write_bytes(content[::-1])
    manipgym.fetch_assets(tasks)
    assert path.read_bytes() == content


@pytest.mark.parametrize("fault", [429, 500, 503, "hang up"])
def test_a_busy_hub_is_not_a_missing_pack(hub, fault):
    env = pack_env("auto")
    hub.hub_faults += [fault] * 16
    with pytest.raises(DataError, match="Try again later"):
        start(env, LIGHT)
    with pytest.raises(DataError, match=r"^(?!.*stand-in).*Try again later"):
        env.unwrapped.asset_keywords(env.unwrapped.tasks)
    assert start(env, LIGHT)[1]["exact_assets"]


@only_on_3_3
def test_a_large_texture_is_read_and_decoded_once(hub, tmp_path, monkeypatch):
    tasks = [manipgym.tasks(ENV_ID)[task_id] for task_id in TASK_IDS]
    files, name = toy_pack(*tasks), f"textures/{tasks[1].background.table}.png"
    zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(tmp_path)
    monkeypatch.setenv("MANIPGYM_DATA", str(tmp_path))
    reads, read = [], pack._FolderPack._read
    monkeypatch.setattr(pack._FolderPack, "_read", lambda *a: reads.append(a[1]) or read(*a))

    def frame():
        reads.clear()
        env = pack_env()
        image = start(env, BACKGROUND)[0]["image_agentview"]
        scene = env.unwrapped.episode.scene
        index = [t.file and t.file.digest for t in scene.textures()].index(digest)
        for_opengl = scene.texture_model([index])
        texels = for_opengl.tex_data[for_opengl.tex_adr[index] :][: pixels.size]
        assert texels.tobytes() == pixels.tobytes()
        return image

    for channel in (0, 2):  # the second picture takes the place of the first
        pixels = np.random.default_rng(0).integers(0, 64, (800, 800, 3), np.uint8)
        pixels[..., channel] += 190
        Image.fromarray(pixels).save(tmp_path / name, compress_level=0)
        digest = sha256((tmp_path / name).read_bytes())
        first = frame()
        assert name in reads and first.mean(axis=(0, 1)).argmax() == channel
        np.testing.assert_array_equal(frame(), first)
        assert name not in reads


@pytest.mark.parametrize("fault", [404, "cut", "whole"])
def test_once_the_pack_is_there_a_fault_is_an_error(hub, fault):
    env = pack_env("auto")
    start(env, LIGHT)
    hub.faults += [fault] * 8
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


@pytest.mark.parametrize("task_id", [26, 134, 153, 160, 191, 226, 227, 229])
def test_the_gray_and_dark_green_walls_are_liberos_own(task_id):
    task = manipgym.tasks("LiberoPlus-Object-v0")[task_id]
    assert not task.needs_pack
    assert Room.of(task, None).wall_file in LIBERO_ASSETS.digests


def test_a_snapshot_of_release_0_2_keeps_its_stand_in_for_such_a_wall():
    """The sample holds that release's snapshot of Object's task 26, and its frame."""
    snapshot, frame = pickle.loads((DATA / "snapshot_format_2_stand_in_wall.pickle").read_bytes())
    env = make("LiberoPlus-Object-v0", image_size=64)
    real, info = env.reset(seed=1, options={"task_id": 26})
    assert info["exact_assets"] and psnr_db(real["image_agentview"], frame) < 40
    restored, info = env.reset(options={"snapshot": snapshot})
    assert not info["exact_assets"] and psnr_db(restored["image_agentview"], frame) > 55
