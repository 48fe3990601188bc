"""The commands, as a user types them."""

import importlib.metadata
import json
import os
import subprocess
import sys

import imageio.v3 as iio
import numpy as np
import pytest

import manipgym
from manipgym.commands import main, parsed
from support.envs import make, psnr_db, run_python

QUICK = "--renderer cpu --pack stand-in --image-size 64"


def test_list(run):
    assert "LiberoPlus-Long-Noise-v0" in run("list")
    rows = json.loads(run("list liberoplus-spatial --category Camera --task-ids 600-610 --json"))
    assert [row["task_id"] for row in rows] == [608, 609, 610]
    assert "azimuth_deg" in rows[0]["parameters"]
    assert len(run("list Libero-Goal-v0").splitlines()) == 11


def test_show(run):
    output = run(f"show LiberoPlus-Spatial-v0 2300 --out a/b.png {QUICK}")
    assert "light" in output
    assert "stand-ins" in output
    base, variant = np.hsplit(iio.imread("a/b.png")[-128:], 2)
    assert psnr_db(base, variant) < 30


def test_rollout_films_the_episode(run, tmp_path):
    output = run(f"rollout LiberoPlus-Spatial-v0 --task-id 984 --steps 12 {QUICK}")
    (video,) = tmp_path.iterdir()
    assert video.name in output
    frames = iio.imread(video, plugin="pyav")
    assert frames.shape == (13, 64, 128, 3)
    env = make("LiberoPlus-Spatial-v0", image_size=64, image_orientation="upright")
    first, _ = env.reset(seed=0, options={"task_id": 984, "init_state": 0})
    assert psnr_db(frames[0], np.hstack([first["image_agentview"], first["image_wrist"]])) > 27
    assert psnr_db(frames[0], frames[-1]) < 35


def test_the_commands_on_an_ebench_id(run):
    assert "EBench-PegInHole-v0" in run("list")
    rows = json.loads(run("list ebench-tabletopmanip --json"))
    assert [(row["task_id"], row["control_hz"]) for row in rows] == [(n, 60) for n in range(19, 26)]
    assert "2500 steps at 60 Hz" in run("show EBench-Generalist-v0 23 --image-size 48 --out a.png")
    assert iio.imread("a.png").shape[1] == 4 * 48
    options = "--split val_unseen --episode 2 --cameras top --image-size 32 --renderer cpu"
    report = dict(
        line.split(maxsplit=1)
        for line in run(f"rollout EBench-SoapToDish-v0 {options}").splitlines()
    )
    assert (report["episode"], report["end_reason"]) == ("2", "success")
    assert len(iio.imread(report["video"], plugin="pyav")) == int(report["steps"]) + 1


def test_a_failed_rollout_keeps_the_earlier_video(tmp_path):
    (video := tmp_path / "kept.mp4").write_text("earlier")
    with pytest.raises(ValueError, match="shape"):
        manipgym.rollout("Libero-Goal-v0", video, policy=lambda _: [0], image_size=16)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_assets_and_doctor(run):
    assert run("assets").count("verified") >= 3
    report = dict(line.split(maxsplit=1) for line in run("doctor").splitlines())
    assert report["libero-assets"] == "verified"
    assert report["mujoco"].startswith(importlib.metadata.version("mujoco"))
    assert "because" in report["renderer"]


def test_doctor_fetches_nothing_and_says_what_is_missing(tmp_path):
    code = "from manipgym.commands import main; main(['doctor'])"
    assert "246 of 246 files missing" in run_python(code, MANIPGYM_CACHE=tmp_path, MANIPGYM_DATA="")
    assert not list(tmp_path.rglob("*.zip"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rollout LiberoPlus-Spacial-v0", "LiberoPlus-Spatial-v0"),
        ("rollout Libero-Goal-v0 --task-id 10", "Choose from 0-9"),
        ("rollout Libero-Goal-v0 --out film.txt", "ends in .mp4"),
        ("show Libero-Goal-v0 10", "Choose from 0-9"),
        ("rollout Libero-Goal-v0 --split test", "split is for EBench's ids"),
        ("rollout EBench-Pen-v0 --init-state 3", "init_state is for LIBERO's ids"),
        ("list EBench-Pen-v0 --category light", "no category"),
        ("list --category light", "need an id"),
        ("assets --category light", "Add --pack"),
    ],
)
def test_errors_are_one_message(run, tmp_path, line, message):
    assert message in run(line, status=1)
    assert not list(tmp_path.iterdir())


AWKWARD = """import sys
def lost_its_server(*_):
    raise BrokenPipeError(32, "Broken pipe")
def quits(*_):
    sys.exit(0)
"""


@pytest.mark.parametrize(
    ("name", "message"), [("lost_its_server", "Broken pipe"), ("quits", "called sys.exit(0)")]
)
@pytest.mark.parametrize(
    "line",
    [
        "rollout Libero-Goal-v0 --policy",
        "record Libero-Goal-v0 --out demos --workers 1 --policy",
        "record Libero-Goal-v0 --out demos --workers 2 --policy",
        "diagnose Libero-Goal-v0 --task-ids 7 --out d --horizon 2 --workers 1 --model",
    ],
)
def test_users_code_that_stops_the_work_is_an_error(
    run, tmp_path, monkeypatch, line, name, message
):
    (tmp_path / "awkward.py").write_text(AWKWARD)
    monkeypatch.syspath_prepend(tmp_path)
    assert message in run(f"{line} awkward:{name} --image-size 16", status=1)


def test_a_reader_that_has_gone_is_no_error():
    read_end, write_end = os.pipe()
    os.close(read_end)
    command = [sys.executable, "-m", "manipgym", "list"]
    result = subprocess.run(command, stdout=write_end, stderr=subprocess.PIPE)
    os.close(write_end)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    "line",
    [
        "diagnose Libero-Goal-v0 --model broken --out d --against simulator --against broken",
        "report run --against one --against other",
        "list Libero-Goal-v0 --task-ids 1 --task-ids 2",
        "replay demos --episodes 1 --episodes 2",
        "record Libero-Goal-v0 --out demos --perturb camera --perturb light",
    ],
)
def test_a_second_value_never_drops_the_first_silently(line, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert "is given twice" in capsys.readouterr().err


def test_a_later_number_replaces_an_earlier_one_and_the_same_value_may_come_twice():
    arguments = parsed(
        [
            "record",
            "id",
            "--out",
            "d",
            "--seed",
            "1",
            "--seed",
            "2",
            "--perturb",
            "all",
            "--perturb",
            "all",
        ]
    )
    assert (arguments["seed"], arguments["perturb"]) == (2, "all")
