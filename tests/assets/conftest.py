import socket
from types import SimpleNamespace

import pytest

from manipgym.assets import retries
from manipgym.assets.settings import cache_folder
from support.server import Server


@pytest.fixture
def server():
    server = Server()
    yield server
    server.close()


@pytest.fixture(autouse=True)
def waits_s(monkeypatch):
    """The waits between tries, which are noted and not spent."""
    waits_s = []
    monkeypatch.setattr(retries, "time", SimpleNamespace(sleep=waits_s.append))
    return waits_s


@pytest.fixture
def full_cache():
    import manipgym

    manipgym.fetch_assets()
    return cache_folder()


@pytest.fixture
def empty_cache(full_cache, tmp_path, monkeypatch):
    """A new cache, in a process that can reach nothing but loopback."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **keywords):
        if host != "127.0.0.1":
            raise socket.gaierror(f"the tests do not reach {host}")
        return resolve(host, *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("MANIPGYM_CACHE", str(tmp_path / "new cache é"))
    monkeypatch.setenv("MANIPGYM_SOURCES", "official")
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.delenv("MANIPGYM_DATA", raising=False)
    return cache_folder()
