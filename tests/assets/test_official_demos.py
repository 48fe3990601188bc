"""The official demonstrations by name, from a hub on loopback."""

import pytest

import manipgym
from manipgym.datasets import official
from support.demos import FAILED, GOOD, STOVE, write_demos

NAME = "turn_on_the_stove_demo.hdf5"


@pytest.fixture
def hub(server, full_cache, tmp_path, monkeypatch):
    """Only the demonstrations go to a new cache."""
    monkeypatch.setattr(official, "cache_folder", lambda: tmp_path / "cache")
    for name, value in {"HF_ENDPOINT": server.url, "HF_TOKEN": "made-up", "no_proxy": "*"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("MANIPGYM_SOURCES", "official")
    server.files[NAME] = write_demos(tmp_path / NAME, [GOOD, FAILED], picture_size=128).read_bytes()
    return server


def imported(name, out):
    return manipgym.import_demos(name, out, obs_type="state", episodes=1)


def test_only_what_is_no_picture_is_fetched_and_only_once(hub, tmp_path):
    hub.faults = [None, 503, "cut"]
    assert imported(STOVE, tmp_path / "out").episodes == 1
    assert sum(size for _, size in hub.served) < 0.04 * len(hub.files[NAME])
    assert len(hub.served) < 15
    hub.served.clear()
    assert imported("Libero-Goal-v0/7", tmp_path / "out").already_there == 1
    assert imported(tmp_path / NAME, tmp_path / "out").already_there == 1
    assert not hub.served


def test_a_suite_is_its_tasks():
    suites = ("libero_spatial", "LIBERO-Object", "libero_goal", "libero_10", "libero_90", "other")
    assert [len(official.official_files(suite)) for suite in suites] == [10, 10, 10, 10, 90, 0]
    with pytest.raises(ValueError, match="Unknown task of libero_goal 'turn_on_the_oven'"):
        official.official_files("libero_goal/turn_on_the_oven")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda hub: hub.files.clear(), "404"),
        (lambda hub: hub.files.update({NAME: hub.files[NAME][:-999]}), "cut short"),
        (lambda hub: hub.faults.append("whole"), "ignores ranges"),
        (lambda hub: hub.faults.extend([None] * 3 + [404]), "404"),
    ],
)
def test_a_failure_names_the_file_and_keeps_nothing(hub, spoil, message, tmp_path):
    spoil(hub)
    with pytest.raises((manipgym.DataError, ValueError), match=f"{NAME}.*{message}"):
        imported(STOVE, tmp_path / "out")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / NAME]


def test_the_hub_is_not_asked_unless_it_is_allowed(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("MANIPGYM_SOURCES", "mirror")
    with pytest.raises(manipgym.DataError, match="MANIPGYM_SOURCES"):
        imported(STOVE, tmp_path / "out")
    assert not hub.requests
