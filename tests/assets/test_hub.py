"""Reading an archive's members from a hub that binds its links, limits requests and fails."""

import email.utils
import multiprocessing
import socket
import time
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manipgym import DataError
from manipgym.assets import remote_zip, retries
from manipgym.assets.hub import HubRanges
from manipgym.assets.retries import BusyError
from support.envs import run_python
from support.server import zipped

CONTENT = bytes(range(256)) * 4


@pytest.fixture
def ranges(server, empty_cache, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"{server.url}/")
    server.files["a.zip"] = CONTENT
    return HubRanges("a.zip", len(CONTENT))


def test_members_come_side_by_side_and_neighbours_together(ranges, server, capsys):
    generator, files = np.random.default_rng(0), {}
    for group in range(40):
        files |= {f"{group}/{number}": generator.bytes(500) for number in range(5)}
        files[f"unused {group}"] = bytes(300_000)
    server.files["a.zip"] = zipped(files)
    ranges.size_bytes, server.latency_s = len(server.files["a.zip"]), 0.02
    wanted = {name: m for name, m in remote_zip.read_index(ranges, "it").items() if "/" in name}
    server.served.clear()
    fetched = dict(remote_zip.extract_all(ranges, wanted, "the members"))
    assert fetched == {name: files[name] for name in wanted}
    assert len(server.served) == 40
    assert sum(size for _, size in server.served) < 200_000
    assert server.counts[403] == 0
    assert server.counts["connections"] <= 20
    assert server.counts["at once"] > 1
    assert "Fetching the members: 100%" in capsys.readouterr().err


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 3000), st.sampled_from([0, 2000]), st.booleans())))
def test_any_choice_of_members_is_what_zipfile_reads(tmp_path_factory, members):
    """With ranges and gaps of the members' own sizes, and headers longer than is allowed for."""
    path = tmp_path_factory.getbasetemp() / "chosen.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for number, (size, padding, _) in enumerate(members):
            archive.writestr(f"{number}{'-' * padding}", np.random.default_rng(number).bytes(size))
    with pytest.MonkeyPatch.context() as patch, zipfile.ZipFile(path) as archive:
        patch.setattr(remote_zip, "_RANGE_BYTES", 4000)
        patch.setattr(remote_zip, "_GAP_BYTES", 500)
        ranges = remote_zip.FileRanges(path)
        index = remote_zip.read_index(ranges, "it")
        chosen = {name: index[name] for name, m in zip(index, members, strict=True) if m[2]}
        read = dict(remote_zip.extract_all(ranges, chosen, "it"))
        assert read == {name: archive.read(name) for name in chosen}


@pytest.mark.parametrize(
    ("fault", "wait_s"),
    [
        ((429, {"RateLimit": '"resolvers";r=0;t=280'}), 280),
        ((429, {"Retry-After": 120}), 120),
        ((503, {"Retry-After": "soon", "RateLimit": '"resolvers";r=10;t=280'}), 0),
        ("hang up", 0),
    ],
)
def test_it_waits_as_long_as_the_hub_asks(ranges, server, waits_s, capsys, fault, wait_s):
    server.hub_faults += [fault] * 2
    assert ranges.read(5, 10) == CONTENT[5:15]
    assert waits_s == [wait_s + 0.5, wait_s + 1]
    assert (f"a wait of {wait_s} s" in capsys.readouterr().err) == bool(wait_s)


def test_a_wait_may_be_given_as_a_date(ranges, server, waits_s):
    date = email.utils.formatdate(time.time() + 600, usegmt=True)
    server.hub_faults.append((503, {"Retry-After": date}))
    ranges.read(0, 1)
    assert 500 < waits_s[0] < 601


def test_a_real_limit_is_outlasted(ranges, server, monkeypatch):
    monkeypatch.setattr(retries, "time", SimpleNamespace(sleep=time.sleep))
    server.limit, server.window_s = 2, 0.4
    assert b"".join(ranges.read(start, 1) for start in range(4)) == CONTENT[:4]


def test_a_wait_of_hours_is_an_error_at_once(ranges, server, waits_s):
    server.hub_faults.append((429, {"Retry-After": 7200}))
    with pytest.raises(BusyError, match="7200 s"):
        ranges.read(0, 1)
    assert not waits_s


@pytest.mark.parametrize("fault", [500, "cut", "long", "stall"])
def test_a_broken_answer_is_asked_for_again(ranges, server, monkeypatch, fault):
    monkeypatch.setattr(retries, "READ_TIMEOUT_S", 0.3)
    server.faults.append(fault)
    assert ranges.read(1000, 100) == CONTENT[1000:]


@pytest.mark.parametrize(("listens", "kind"), [(False, DataError), (True, BusyError)])
def test_a_hub_is_busy_if_it_takes_the_call(empty_cache, monkeypatch, listens, kind):
    monkeypatch.setattr(retries, "READ_TIMEOUT_S", 0.02)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(DataError) as raised:
            HubRanges("a.zip", 1).read(0, 1)
    assert raised.type is kind


def test_the_token_goes_to_the_hub_alone(ranges, server):
    ranges.read(0, 1)
    sent = [(host, token) for host, _, token in server.requests]
    assert sent == [("hub", "Bearer made-up"), ("store", None)]
    server.hub_faults.append(401)
    with pytest.raises(DataError, match="HF_TOKEN"):
        ranges.read(0, 1)


def test_offline_mode_sends_nothing(ranges, server):
    code = """if True:
        import pytest
        from manipgym.assets.hub import DataError, HubRanges
        print(pytest.raises(DataError, HubRanges("a.zip", 1024).read, 0, 1).exconly())
    """
    message = run_python(code, HF_HUB_OFFLINE=1)
    assert "DataError" in message and "HF_HUB_OFFLINE" in message
    assert not server.counts["connections"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_has_connections_of_its_own(ranges, server):
    ranges.read(0, 1)
    worker = multiprocessing.get_context("fork").Process(target=ranges.read, args=(1, 1))
    worker.start()
    worker.join()
    assert (worker.exitcode, ranges.read(2, 1)) == (0, CONTENT[2:3])
    before, forked, after = (set(server.requests[first : first + 2]) for first in (0, 2, 4))
    assert before == after and not before & forked
