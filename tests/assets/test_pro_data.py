"""LIBERO-PRO's real files, in their official layout and formats, from loopback."""

import dataclasses
import functools
import pickle
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import manipgym
from manipgym import DataError
from manipgym.assets.pro_files import PRO_ASSETS
from manipgym.assets.settings import cache_folder
from manipgym.registry.libero.pro_data import DATASET, PRO_TASKS
from manipgym.registry.libero.pro_kinds import PRO_KINDS
from support.envs import run_python
from support.server import zipped

STOVE = "libero_goal_task", "turn_on_the_stove"


@pytest.fixture(scope="module")
def dataset():
    data, files = PRO_TASKS.load(), {}
    for suite, name in [(s, each) for s in data.names for each in data.names[s]]:
        pickled = pickle.dumps(data.start_states(suite, name), protocol=4)
        files[f"bddl_files/{suite}/{name}.bddl"] = data.problem_text(suite, name).encode()
        files[f"init_files/{suite}/{name}.pruned_init"] = zipped({"archive/data.pkl": pickled})
    return files


@pytest.fixture(scope="module")
def bowl():
    return {name: PRO_ASSETS.blob(name).read() for name in PRO_ASSETS.parts[3].digests}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@pytest.fixture
def site(empty_cache, tmp_path, monkeypatch):
    """Serves `tmp_path`, also as the hub."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            host.asked.append(self.path)

    host = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path))
    host.socket.listen(64)
    host.asked, host.url = [], f"http://127.0.0.1:{host.server_port}/"
    threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", host.url)
    yield host
    host.shutdown()
    host.server_close()


def test_tasks_come_from_the_hub_once(dataset, site, tmp_path):
    write(tmp_path / DATASET, dataset)
    assert PRO_TASKS.load().start_states(*STOVE).shape == (50, 79)
    assert "Turnoff" in PRO_TASKS.load().problem_text(*STOVE)
    assert len(site.asked) == len(set(site.asked)) == 320
    assert PRO_TASKS.is_cached()


def test_a_hub_without_them_is_asked_once(dataset, site):
    with pytest.raises(DataError, match=r"(?s)libero-pro-tasks.*zhouxueyang.*404"):
        PRO_TASKS.load()
    assert len(site.asked) == 1


@pytest.mark.parametrize("path", ["bddl_files/{}/{}.bddl", "init_files/{}/{}.pruned_init"])
def test_another_suites_file_is_refused(dataset, path):
    other = dataset[path.format("libero_goal_lan", STOVE[1])]
    with pytest.raises(DataError, match="do not match our digest"):
        PRO_TASKS.build((dataset | {path.format(*STOVE): other}).__getitem__)


def test_a_checkout_serves_without_a_network(dataset, bowl, empty_cache, tmp_path, monkeypatch):
    write(tmp_path / "libero/libero", dataset | {f"assets/{n}": c for n, c in bowl.items()})
    monkeypatch.setenv("MANIPGYM_DATA", str(tmp_path))
    monkeypatch.setenv("MANIPGYM_SOURCES", "none")
    assert len(PRO_TASKS.load().names) == 16
    assert not PRO_ASSETS.parts[3].missing()
    with pytest.raises(DataError, match="Cannot get libero-pro-assets-5"):
        PRO_ASSETS.prefetch(["black_bowl", "yellow_plate"])


def test_only_files_that_libero_lacks_are_fetched(bowl, site, tmp_path):
    write(tmp_path, bowl)
    official = dataclasses.replace(PRO_ASSETS.parts[3].origins[0], url=site.url)
    part = dataclasses.replace(PRO_ASSETS.parts[3], origins=(official,))
    assert part.read(PRO_KINDS["black_bowl"].model_file).startswith(b"<mujoco")
    assert not part.missing()
    assert {path.rpartition(".")[2] for path in site.asked} == {"xml", "png"}


@pytest.mark.sweep
def test_other_ids_need_none_of_it(full_cache, tmp_path):
    for path in cache_folder().iterdir():
        if not path.name.startswith(("libero-pro", "staging")):
            (tmp_path / path.name).symlink_to(path)
    code = """if True:
        import gymnasium, manipgym
        manipgym.fetch_assets(), manipgym.tasks("LiberoPro-Goal-Object-v0")
        gymnasium.make("Libero-Goal-v0", obs_type="state").reset(seed=0)
    """
    run_python(code, MANIPGYM_CACHE=tmp_path, MANIPGYM_SOURCES="none")
    assert not list(tmp_path.glob("**/libero-pro*"))


@pytest.mark.sweep
def test_the_mirror_has_every_kinds_files():
    manipgym.fetch_assets(
        task
        for i in ("Spatial", "Object", "Goal", "Long")
        for task in manipgym.tasks(f"LiberoPro-{i}-Object")
    )
    assert len(PRO_KINDS) == 18
    assert [part.missing() for part in PRO_ASSETS.parts.values()] == [[]] * 5
