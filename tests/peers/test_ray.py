"""A real Ray cluster of two nodes on loopback, one of which dies in mid-run."""

import socket
import tempfile
from pathlib import Path

import psutil
import pytest

import manipgym
from manipgym.assets.settings import cache_folder
from support.policies import SMALL, Looking, records_in

pytestmark = pytest.mark.peers


@pytest.fixture
def cluster(monkeypatch):
    with tempfile.TemporaryDirectory() as home:  # short, since Ray keeps sockets in it
        # Without this file, a head node asks the clouds' metadata services where it runs.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        monkeypatch.setenv("MANIPGYM_CACHE", str(cache_folder()))
        monkeypatch.setenv("HOME", home)
        monkeypatch.setenv("RAY_TMPDIR", home)
        from ray.cluster_utils import Cluster
        from ray.util import get_node_ip_address

        assert get_node_ip_address() == "127.0.0.1"
        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
        made = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
        try:
            yield made, made.add_node(**node)
        finally:
            made.shutdown()


@pytest.mark.parametrize("form", ["127.0.0.1:{}", " ray://127.0.0.1:{} "])
def test_an_address_where_nothing_listens_is_refused(tmp_path, form):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = form.format(deaf.getsockname()[1])
        with pytest.raises(ValueError, match="No Ray cluster answers"):
            manipgym.evaluate("Libero-Object-v0", "random", tmp_path, ray=address)


def test_ray_gives_the_same_records_although_a_node_dies(cluster, tmp_path, monkeypatch):
    cluster, second = cluster
    slots, is_killed = set(), []

    class Striking(Looking):
        def act_batch(self, batch):
            slots.update(batch["slot"].tolist())
            if len(slots) == 2 and batch["step"].max() == 2 and not is_killed:
                raylet = psutil.Process(second.all_processes["raylet"][0].process.pid)
                for process in [*raylet.children(recursive=True), raylet]:
                    process.kill()
                is_killed.append(True)
            return super().act_batch(batch)

    keywords = SMALL | {"name": "looking", "episodes": 2}
    manipgym.evaluate("Libero-Object-v0", Looking, tmp_path / "here", **keywords)
    monkeypatch.setenv("POLICY_DELAY_S", "0.1")
    manipgym.evaluate(
        "Libero-Object-v0", Striking, tmp_path / "ray", ray=cluster.address, **keywords
    )
    assert "The env worker was lost" in (tmp_path / "ray" / "errors.log").read_text()
    assert records_in(tmp_path / "ray") == records_in(tmp_path / "here")
    assert len(records_in(tmp_path / "ray")) == 20
