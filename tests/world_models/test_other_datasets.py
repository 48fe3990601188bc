"""Datasets that others have written: LeRobot's layouts, and worldproof's folders."""

import io
import itertools
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

import manipgym
from manipgym._util.video import VideoWriter
from manipgym.diagnostics.rollouts import Cut
from manipgym.diagnostics.sources import rollouts_of
from support.world_models import InLatents

pytestmark = pytest.mark.filterwarnings("ignore:.*(are few|cannot be simulated)")
LENGTHS, FPS, CAMERAS = (14, 45, 20), 15, ("observation.images.front", "wrist_image")


def picture(episode, step, camera):
    """Its colour says which it is."""
    return np.full((16, 24, 3), (40 * episode, 5 * step, 100 * CAMERAS.index(camera)), np.uint8)


def cell(*which):
    Image.fromarray(picture(*which)).save(file := io.BytesIO(), "png")
    return {"bytes": file.getvalue(), "path": None}


def write_dataset(root, version, kind, action):
    """Version 3 has all its episodes in one file, and version 2 has two to a chunk."""
    is_v3, episodes = version == "v3.0", []
    own = "chunk-{episode_chunk:03d}/%sepisode_{episode_index:06d}"
    shared = "%schunk-{chunk_index:03d}/file-{file_index:03d}"
    info = {"codebase_version": version, "fps": FPS, "chunks_size": 2}
    info["data_path"] = f"data/{(shared if is_v3 else own) % ''}.parquet"
    info["video_path"] = f"videos/{(shared if is_v3 else own) % '{video_key}/'}.mp4"
    info["features"] = {key: {"dtype": kind} for key in CAMERAS}
    info["features"] |= {key: {"dtype": "float32"} for key in (action, "state")}

    def path(pattern, episode, **more):
        where = {"episode_index": episode, "episode_chunk": episode // 2}
        found = root / info[pattern].format(chunk_index=0, file_index=0, **where, **more)
        found.parent.mkdir(parents=True, exist_ok=True)
        return found

    steps = [(episode, step) for episode, length in enumerate(LENGTHS) for step in range(length)]
    for _, group in itertools.groupby(steps, lambda pair: 0 if is_v3 else pair[0]):
        own = list(group)
        rows = [{"episode_index": e, action: [e, t], "state": [-t]} for e, t in own]
        for camera in CAMERAS:
            if kind == "image":
                rows = [row | {camera: cell(*row[action], camera)} for row in rows]
                continue
            with VideoWriter(
                path("video_path", own[0][0], video_key=camera), FPS, lossless=True
            ) as video:
                for pair in own:
                    video.add(picture(*pair, camera))
        pq.write_table(pa.Table.from_pylist(rows), path("data_path", own[0][0]), row_group_size=37)
    for number, length in enumerate(LENGTHS):
        episodes.append({"episode_index": number, "length": length, "tasks": [f"task {number}"]})
        for prefix in ("data", *(f"videos/{camera}" for camera in CAMERAS)) * is_v3:
            episodes[-1] |= {f"{prefix}/chunk_index": 0, f"{prefix}/file_index": 0}
            episodes[-1][f"{prefix}/from_timestamp"] = sum(LENGTHS[:number]) / FPS
    (root / "meta/episodes/chunk-000").mkdir(parents=True)
    (root / "meta/info.json").write_text(json.dumps(info))
    if is_v3:
        pq.write_table(pa.Table.from_pylist(episodes), root / "meta/episodes/chunk-000/a.parquet")
    else:
        (root / "meta/episodes.jsonl").write_text("\r\n\r\n".join(map(json.dumps, episodes)))
    return root


@pytest.mark.parametrize(("kind", "action"), [("video", "action"), ("image", "actions")])
@pytest.mark.parametrize("version", ["v2.0", "v2.1", "v3.0"])
def test_frames_actions_and_states_line_up(tmp_path, version, kind, action):
    cut = Cut(4, 2, 3, "Front", seed=0, joint_cameras=["front", "wrist_image"])
    source = rollouts_of(write_dataset(tmp_path, version, kind, action), cut, {})
    for rollout in map(source, range(9)):
        episode, first = rollout.facts["info"]["episode_index"], rollout.facts["first_step"]
        window, context = rollout.window, rollout.window.context
        past, ahead = range(first - 4, first + 1, 2), range(first + 2, first + 9, 2)
        for frames, steps, camera in (
            (window.frames, ahead, CAMERAS[0]),
            (context.frames, past, CAMERAS[0]),
            (context.images["wrist_image"], past, CAMERAS[1]),
        ):
            np.testing.assert_equal(frames, [picture(episode, step, camera) for step in steps])
        assert window.actions.reshape(8, 2).tolist() == [[episode, first + n] for n in range(8)]
        assert [*context.agent_pos, *window.agent_pos[:, 0]] == [-first, *(-t for t in ahead)]
        assert context.instruction == f"task {episode}"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"codebase_version": "v1.6"}, "v1.6. Convert it"),
        ({"features": {"action": {"dtype": "float32"}}}, "no video or image column"),
        ({"features": {"top": {"dtype": "video"}}}, "no `action` or `actions`"),
        ({"data_path": "../{episode_index}"}, "leads out of the dataset"),
        ({"data_path": "{episode_index.__class__}"}, "lacks {episode_index.__class__}"),
        ({"video_path": "meta/info.json"}, "git lfs pull"),
        ({"fps": None}, "Cannot read .*info.json"),
    ],
)
def test_what_is_wrong_with_a_dataset_is_named(tmp_path, change, message):
    info = write_dataset(tmp_path, "v2.1", "video", "action") / "meta/info.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        manipgym.diagnose(tmp_path, "broken", tmp_path / "out", horizon=4)


def test_other_things_are_pointed_onwards(run, tmp_path):
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite/a_demo.hdf5").touch()
    for source in ("suite", "suite/a_demo.hdf5"):
        assert f"manipgym import {source}" in run(f"diagnose {source} --model broken --out o", 1)
    write_dataset(tmp_path / "all/one", "v2.1", "image", "action")
    assert "one is one" in run("diagnose all --model broken --out o", 1)
    assert "Name a model" in run("diagnose all/one --out o", 1)


@pytest.mark.parametrize("is_latent", [False, True])
def test_exported_predictions_score_as_they_did(tmp_path, is_latent):
    data = write_dataset(tmp_path / "data", "v3.0", "video", "action")
    model = manipgym.diagnostics.Broken(samples=1 if is_latent else 2)
    model = InLatents(model.predict) if is_latent else model
    options = {
        "rollouts": 3,
        "horizon": 3,
        "stride": 2,
        "image_size": 32,
        "export_worldproof": True,
    }
    first = manipgym.diagnose(data, model, tmp_path / "first", **options)
    again = manipgym.diagnose(folder := tmp_path / "first/worldproof", "stored", tmp_path / "again")
    assert [each["summary"] for each in again["rollouts"]] == [
        each["summary"] for each in first["rollouts"]
    ]
    assert [each["name"] for each in again["models"]] == [each["name"] for each in first["models"]]
    shutil.rmtree(folder / "rollout_00001/predictions")
    with pytest.raises(ValueError, match="rollout_00001 needs a ground_truth and predictions"):
        manipgym.diagnose(folder, "stored", tmp_path / "again")
