"""A policy server's faults. The wire format is checked against openpi's own code in tests/peers."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import msgpack
import pytest

import manipgym
from manipgym.policies.openpi import OpenpiPolicy
from support.openpi_server import openpi_server
from support.policies import SMALL, records_in

STILL = {"actions": [[0.0] * 7] * 10}


def server(infer):
    return openpi_server(infer, msgpack.packb, msgpack.unpackb)


@pytest.mark.slow
def test_a_server_that_goes_away_loses_no_episode(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENPI_API_KEY", "secret")
    keys = []

    def infer(request, headers):
        keys.append(headers["Authorization"])
        return STILL if len(keys) <= 4 else None

    keywords = SMALL | {"task_ids": "0-5", "name": "toy"}
    with server(infer) as address, pytest.raises(manipgym.EvaluationError, match="has gone away"):
        manipgym.evaluate("Libero-Object-v0", address, tmp_path, **keywords)
    assert [record["steps"] for record in records_in(tmp_path) if not record["error"]] == [6, 6]
    assert set(keys) == {"Api-Key secret"}
    with server(lambda *_: STILL) as address:
        summary = manipgym.evaluate("Libero-Object-v0", address, tmp_path, **keywords)
    assert (summary["finished"], summary["errors"]) == (6, [])


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("Traceback: KeyError 'wrist'", "reported:\nTraceback: KeyError 'wrist'"),
        ({"action": 1}, "has no 'actions'"),
        (
            {"actions": {b"__ndarray__": 1, b"data": b"A" * 8, b"dtype": "|O", b"shape": [1]}},
            "OBJECT",
        ),
    ],
)
def test_a_bad_reply(reply, message):
    with server(lambda *_: reply) as address, pytest.raises(ValueError, match=message):
        OpenpiPolicy(address).act_batch({"instruction": ["go"]})


def test_no_server_and_no_password_in_the_message():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"at ws://{place} cannot be reached"):
            OpenpiPolicy(f"ws://me:secret@{place}")


@pytest.mark.parametrize("variable", ["http_proxy", "HTTPS_PROXY"])
def test_only_a_server_elsewhere_is_reached_through_a_proxy(variable, monkeypatch):
    for name in [name for name in os.environ if "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    with socket.create_server(("127.0.0.1", 0)) as proxy, server(lambda *_: STILL) as address:
        monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for host in ("127.0.0.1", "LocalHost"):
            policy = OpenpiPolicy(address.replace("127.0.0.1", host))
            assert policy.act_batch({"instruction": ["go"]}) == [STILL["actions"]]
            policy._hang_up()
        # The proxy gets this name as text, and hangs up. Nothing looks it up.
        asked = ThreadPoolExecutor(1).submit(lambda: proxy.accept()[0].recv(99))
        with pytest.raises(ConnectionError):
            OpenpiPolicy("ws://elsewhere.invalid:8000")
        assert asked.result().startswith(b"CONNECT elsewhere.invalid:8000")
