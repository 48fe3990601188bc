"""Sources that fail, downloads that die, and caches that rot."""

import dataclasses
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from manipgym import DataError
from manipgym.assets import cache, retries
from manipgym.assets.file_set import DIFFICULTY_LEVELS
from manipgym.assets.origins import Url
from manipgym.registry.libero import tasks
from support.envs import python_process
from support.server import zipped
from support.toy_files import FILES, toy_files, write_wheel

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def toy(server):
    server.files["toy.zip"] = zipped(FILES, "toy/")
    return toy_files(server.url)


@pytest.fixture
def mirror(empty_cache, tmp_path, monkeypatch):
    write_wheel(tmp_path)
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("MANIPGYM_SOURCES", "Official; mirror")


def reading_process(server):
    code = f"from support.toy_files import *; print(len(toy_files({server.url!r}).read('a.txt')))"
    return python_process(code)


def test_files_are_fetched_once(toy, server, monkeypatch):
    assert toy.read("deep/b.txt") == b"second"
    monkeypatch.setenv("MANIPGYM_SOURCES", "none")
    assert toy.read("a.txt") == FILES["a.txt"]
    assert len(server.served) == 1


@pytest.mark.parametrize("fault", [404, 503, "cut", "not a zip", "altered", "incomplete"])
def test_a_faulty_source_gives_way_to_the_mirror(toy, server, mirror, waits_s, fault):
    archives = {
        "not a zip": b"<html>Sign in to the network</html>",
        "altered": zipped(FILES | {"deep/b.txt": b"other"}, "toy/"),
        "incomplete": zipped({"a.txt": FILES["a.txt"]}, "toy/"),
    }
    if fault in archives:
        server.files["toy.zip"] = archives[fault]
    else:
        server.faults += [fault] * 9
    assert toy.read("deep/b.txt") == b"second"
    assert sum(waits_s) < 2


@pytest.fixture
def remote_wheel(empty_cache, server, tmp_path, monkeypatch):
    """Its size. Most of it is a file that nobody wants."""
    path = write_wheel(tmp_path, unwanted=bytes(5_000_000))
    server.files[path.name] = path.read_bytes()
    monkeypatch.setenv("PIP_FIND_LINKS", f"{server.url}/{path.name}")
    monkeypatch.setenv("MANIPGYM_SOURCES", "mirror")
    return path.stat().st_size


def test_only_the_missing_files_of_a_wheel_are_fetched(toy, server, remote_wheel, empty_cache):
    assert {name: toy.read(name) for name in FILES} == FILES
    assert sum(size for _, size in server.served) < 1.1 * len(FILES["a.txt"]) < remote_wheel / 4
    (empty_cache / "toy/deep/b.txt").unlink()
    server.served.clear()
    assert toy.read("deep/b.txt") == b"second"
    assert sum(size for _, size in server.served) < 10_000
    assert not any(token for *_, token in server.requests)  # Hugging Face's is set


@pytest.mark.parametrize("faults", [["whole"], [401], [None, 503, 503, 503]], ids=str)
def test_pip_fetches_the_whole_wheel_where_ranges_fail(toy, server, remote_wheel, faults):
    server.faults += faults
    assert toy.read("a.txt") == FILES["a.txt"]
    assert server.served[-1][1] == remote_wheel
    assert not server.faults


def test_an_archive_is_asked_for_again(toy, server, waits_s):
    server.hub_faults += ["hang up", (429, {"Retry-After": 60})]
    server.faults += [502, "cut"]
    assert toy.read("a.txt") == FILES["a.txt"]
    assert waits_s == [0.5, 61, 2, 4]


@pytest.mark.parametrize("status", [404, 429, 503])
def test_difficulty_is_unknown_only_if_its_table_is_missing(server, monkeypatch, status):
    levels = dataclasses.replace(DIFFICULTY_LEVELS, origins=(Url(f"{server.url}/levels"),))
    monkeypatch.setattr(tasks, "DIFFICULTY_LEVELS", levels)
    server.faults += [status] * 8
    if status != 404:
        with pytest.raises(DataError, match=f"(?s)busy .HTTP {status}.*MANIPGYM_SOURCES=mirror"):
            tasks.difficulty_is_known()
    assert not tasks.difficulty_is_known()


@pytest.mark.parametrize("listens", [False, True], ids=["refuses", "never answers"])
def test_an_unreachable_source_gives_way_to_the_mirror(mirror, monkeypatch, listens):
    assert retries.CONNECT_TIMEOUT_S <= 5
    monkeypatch.setattr(retries, "CONNECT_TIMEOUT_S", 0.2)
    monkeypatch.setattr(retries, "READ_TIMEOUT_S", 0)  # invalid: only the last source gets that
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listens:
            dead.listen()
        assert (
            toy_files(f"http://127.0.0.1:{dead.getsockname()[1]}").read("deep/b.txt") == b"second"
        )


def test_when_all_fail_the_error_names_each_and_the_cure(toy, server, monkeypatch):
    monkeypatch.setenv("MANIPGYM_SOURCES", "official,mirror")
    server.faults.append(404)
    with pytest.raises(DataError, match=r"(?s)404.*pip download manipgym-toy.*MANIPGYM_DATA"):
        toy.read("a.txt")
    assert toy.read("a.txt") == FILES["a.txt"]


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("MANIPGYM_SOURCES", "none", "allows none of its sources"),
        ("MANIPGYM_SOURCES", "github", "'official', 'mirror'"),
        ("MANIPGYM_DATA", "no such folder", "not a folder"),
        ("MANIPGYM_CACHE", __file__, "writable folder"),
    ],
)
def test_settings_that_cannot_work(toy, server, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    with pytest.raises(DataError, match=message):
        toy.read("a.txt")
    assert not server.served


def test_a_checkout_is_used_where_its_files_are_right(toy, server, tmp_path, monkeypatch):
    folder = tmp_path / "checkout" / "libero" / "libero"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.txt").write_bytes(FILES["a.txt"])
    (folder / "deep/b.txt").write_text("edited")
    monkeypatch.setenv("MANIPGYM_DATA", str(tmp_path / "checkout"))
    assert (toy.read("a.txt"), server.served) == (FILES["a.txt"], [])
    assert toy.read("deep/b.txt") == b"second"
    assert (folder / "deep/b.txt").read_text() == "edited"


def test_a_damaged_file_is_fetched_again(toy, empty_cache):
    toy.fetch()
    (empty_cache / "toy/deep/b.txt").write_text("sec0nd")
    assert toy.missing() == ["deep/b.txt"]
    assert toy.read("deep/b.txt") == b"second"
    assert toy.missing() == []


def test_a_killed_download_is_repaired_and_leaves_no_litter(toy, server, empty_cache):
    server.faults.append("stall")
    with reading_process(server) as process:
        assert server.stalling.wait(60)
        process.kill()
    assert toy.read("a.txt") == FILES["a.txt"]
    assert not list(empty_cache.rglob("*.zip"))


def test_processes_that_start_together_download_once(toy, server):
    processes = [reading_process(server) for _ in range(4)]
    assert [process.communicate()[0].strip() for process in processes] == ["1000000"] * 4
    assert len(server.served) == 1


@pytest.mark.parametrize("damage", [lambda b: b[:100], lambda b: b[:300] + b"x" + b[301:], bytes])
def test_damaged_decoded_arrays_are_computed_again(empty_cache, damage):
    computed = []

    def load():
        return cache.mapped_arrays(
            "key", lambda: computed.append(1) or {"a": np.arange(99)}, store=True
        )

    load()
    (path,) = empty_cache.rglob("*.npy")
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_array_equal(load()["a"], np.arange(99))
    assert len(computed) == (1 if damage is bytes else 2)


def test_workers_that_start_together_decode_once():
    computed = []

    def compute():
        computed.append(time.sleep(0.1))
        return {"a": np.arange(99)}

    with ThreadPoolExecutor(4) as pool:
        loaded = pool.map(lambda _: cache.mapped_arrays("key", compute, store=True), range(4))
    assert [arrays["a"].sum() for arrays in loaded] == [4851] * 4
    assert len(computed) == 1


def test_huge_arrays_spare_the_disk_and_their_damage_is_noticed(empty_cache, monkeypatch):
    def load():
        return cache.mapped_arrays("key", lambda: {"a": np.ones(5_000_000)}, store=True)["a"]

    monkeypatch.setattr(
        cache, "SPARED_DISK_BYTES", psutil.disk_usage(str(empty_cache.parent)).total
    )
    assert load().all() and not list(empty_cache.rglob("*.npy"))
    monkeypatch.setattr(cache, "SPARED_DISK_BYTES", 0)
    assert load().all() and load().all()
    with (empty_cache / "decoded/key.npy").open("rb+") as file:
        file.seek(1 << 20)
        file.write(bytes(64))
    assert load().all()


def test_released_arrays_leave_memory_and_can_still_be_read(empty_cache):
    values = np.arange(4_000_000)
    arrays = cache.mapped_arrays("key", lambda: {"a": values}, store=True)

    def resident_bytes():
        return sum(m.rss for m in psutil.Process().memory_maps() if m.path.endswith("key.npy"))

    np.testing.assert_array_equal(arrays["a"], values)
    assert resident_bytes() >= values.nbytes
    cache.release_pages(arrays)
    assert resident_bytes() == 0
    np.testing.assert_array_equal(arrays["a"], values)
