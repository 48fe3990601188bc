"""What is stored says which version it is of, and versions are never pooled or mixed."""

import json

import numpy as np
import pytest

import manipgym
from manipgym.commands import main
from manipgym.serving.simulator import Simulator
from manipgym.wrappers import RecordEpisodes
from support.ebench import begin
from support.envs import make

IDS = ["EBench-SoapToDish-v0", "EBench-SoapToDish-v1"]


def record(root, env_id, **options):
    with RecordEpisodes(make(env_id, cameras="top", image_size=16), root, **options) as env:
        env.reset(seed=0)
        env.step(np.zeros(17))
    return manipgym.read_episodes(root)[-1]


def test_a_snapshot_is_restored_only_in_its_own_version():
    envs = [begin("soap_to_dish", version=version).unwrapped for version in (0, 1)]
    snapshots = [env.snapshot() for env in envs]
    assert [snapshot.info.get("version") for snapshot in snapshots] == [None, 1]
    for version, snapshot in enumerate(snapshots):
        envs[version].restore(snapshot)
        with pytest.raises(ValueError, match=f"ends in -v{version}"):
            envs[1 - version].reset(options={"snapshot": snapshot})


def test_recordings_of_version_1_have_lerobots_names_unless_asked(tmp_path):
    for name, env_id, keys, wanted in (
        ("old", IDS[0], None, "video.top_camera_view"),
        ("new", IDS[1], None, "observation.images.top"),
        ("asked", IDS[1], "ebench", "video.top_camera_view"),
    ):
        assert record(tmp_path / name, env_id, camera_keys=keys).layout.video_keys == [wanted]
    manipgym.replay(tmp_path / "asked", out=tmp_path / "again")
    (again,) = manipgym.read_episodes(tmp_path / "again")
    assert (again.layout.video_keys, again.layout.version) == (["video.top_camera_view"], 1)


def test_recordings_of_two_versions_never_share_a_folder(tmp_path):
    roots = [record(tmp_path / i, i, camera_keys="lerobot").root for i in IDS]
    for env_id in (IDS[1], "EBench-PegInHole-v1"):  # the second has another frame rate
        with pytest.raises(ValueError, match="never pooled"):
            record(roots[0], env_id)
    with pytest.raises(ValueError, match="never pooled"):
        manipgym.merge(roots, tmp_path / "both")
    assert not (tmp_path / "both").exists()


@pytest.mark.sweep
def test_runs_of_two_versions_are_never_pooled(tmp_path):
    options = {"split": "val_train", "episodes": 1, "max_steps": 2, "videos": 0}
    old, new = (manipgym.evaluate(i, "random", tmp_path / i, **options) for i in IDS)
    assert (list(old["benchmarks"]), old["settings"].get("version")) == (["ebench"], None)
    assert (list(new["benchmarks"]), new["settings"]["version"]) == (["ebench_v1"], 1)
    for mix in (
        lambda: manipgym.evaluate(IDS, "random", tmp_path / "both", **options),
        lambda: manipgym.evaluate(IDS[1], "random", tmp_path / IDS[0], **options),
        lambda: manipgym.report([tmp_path / i for i in IDS]),
        lambda: manipgym.report(tmp_path / IDS[0], against=tmp_path / IDS[1]),
    ):
        with pytest.raises(ValueError, match="version"):
            mix()


def test_the_server_plays_the_version_that_it_was_asked_for(tmp_path, capsys):
    path = "mobile_manip/val_train/soap_to_dish"
    for version in (0, 1):
        simulator = Simulator(tmp_path, None, traced=False, version=version)
        if version:
            with pytest.raises(ValueError, match="version"):
                simulator.start_job(path, "run0")
        simulator.start_job(path, f"run{version}")
        simulator.close()
        run = json.loads((tmp_path / f"ebench/run{version}/run.json").read_text())
        assert {job[0] for job in run["planned"]} == {f"EBench-MobileManip-v{version}"}
    assert main(["serve", "--version", "2"])
    assert "version" in capsys.readouterr().err
