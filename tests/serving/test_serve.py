"""`manipgym serve` in a process of its own, over HTTP on loopback."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import manipgym
from manipgym._util.video import frames_of
from manipgym.serving import replay_layer
from manipgym.serving.job_paths import plan_for
from manipgym.serving.simulator import Simulator
from manipgym.wrappers import EBenchInterface
from support.ebench_client import Client
from support.envs import make, run_python
from support.policies import records_in

SOAP = "ebench/mobile_manip/val_train/soap_to_dish"
TASK = "ebench/mobile_manip/soap_to_dish_val_train"
MOVE = {"control_type": "joint_position", "action": np.full(16, 0.01, np.float32), "is_rel": True}
JUMP = {
    "control_type": "joint_position",
    "action": [0] * 16,
    "base_motion": [4, 0, 0],
    "base_is_rel": False,
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    out = tmp_path_factory.mktemp("served")
    words = ["serve", "--port=0", "--trace", "--renderer=cpu", f"--out={out}"]
    with subprocess.Popen(
        [sys.executable, "-m", "manipgym", *words], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address = process.stdout.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            idle = Client(address, ["0"])
            assert idle.status()["status"] == "idle"
            assert "no job" in idle.post("reset", data=pickle.dumps({"worker_ids": ["0"]})).text
            yield address, out / "ebench"
        finally:
            process.send_signal(signal.SIGINT)


@pytest.fixture
def client(server, request):
    client = Client(server[0], ["0"])
    client.run_id = request.node.name.replace("[", "-").rstrip("]")
    client.folder = server[1] / client.run_id
    client.submit([SOAP], client.run_id)
    return client


def until_the_end(client):
    answer = client.call("step_chunk", [{"0": JUMP}] * 100)
    assert answer["stopped_early"]
    return answer["obs"]["0"]


@pytest.mark.parametrize("reliable", [True, False])
def test_observations_are_those_of_the_env(client, reliable):
    client.reliable = reliable
    env = EBenchInterface(make("EBench-SoapToDish-v0", split="val_train"), run_id=client.run_id)
    first = client.reset()["0"]
    np.testing.assert_equal(first["obs"], env.reset(seed=0, options={"episode": 0})[0])
    assert (first["metric"], first["episode_result"]) == ({f"*{TASK}": {"score": 0, "sr": 0}}, None)
    client.call("step", {"0": MOVE})
    answer = client.call("step_chunk", [{"0": MOVE}] * 2)
    assert (answer["executed_steps"], answer["stopped_early"]) == (2, False)
    np.testing.assert_equal(answer["obs"]["0"]["obs"], [env.step(MOVE)[0] for _ in range(3)][-1])


def test_a_whole_job_with_a_success_a_kill_and_a_resumption(client):
    env = make("EBench-SoapToDish-v0", split="val_train", obs_type="state", control_mode="joint")
    _, info = env.reset(seed=0, options={"episode": 0})
    expert, chunk = manipgym.expert(env), []
    while not info["is_success"]:
        *_, info = env.step(action := expert())
        chunk.append(
            {
                "0": {
                    "control_type": "joint_position",
                    "action": action[:16],
                    "base_motion": action[16:],
                }
            }
        )
    client.reset()
    answer = client.call("step_chunk", [*chunk, {"0": JUMP}])
    entry = answer["obs"]["0"]
    assert (answer["executed_steps"], answer["stopped_early"]) == (len(chunk), True)
    names = {"episode_id": f"ebench/{client.run_id}/{TASK}/000", "task_name": TASK, "seed": "000"}
    assert entry["episode_result"] == names | {"score": 1, "sr": 1}
    assert (entry["obs"]["reset"], entry["obs"]["episode_id"][-3:]) == (True, "001")
    assert entry["metric"] == {f"*(1/5){TASK}": {"score": 1, "sr": 1}}
    assert client.call("step", {"0": MOVE})["0"]["episode_result"] is None
    assert client.status().items() >= {"status": "running", "in_progress_episodes": 1}.items()

    client.submit([SOAP], client.run_id)
    assert client.status().items() >= {"status": "incomplete", "completed_episodes": 1}.items()
    assert client.reset()["0"]["obs"]["episode_id"][-3:] == "001"
    *_, last = [until_the_end(client) for _ in range(4)]
    assert (last["obs"], last["metric"]) == (None, {f"(5/5){TASK}": {"score": 0.2, "sr": 0.2}})
    assert client.call("step", {"0": MOVE})["0"]["obs"] is None
    assert client.status().items() >= {"status": "complete", "results": {TASK: 0.2}}.items()
    assert json.loads((client.folder / "result.json").read_text()) == last["metric"]
    assert manipgym.report(client.folder)["total"]["successes"] == 1


def test_the_trace_shows_what_the_client_is_not_told(client):
    client.reset()
    far = {"control_type": "ee_pose", "action": [([3, 0, 0], [1, 0, 0, 0], [0, 0])] * 2}
    client.call("step_chunk", [{"0": MOVE | {"base_motion": [0.1, 0, 0]}}, {"0": far}])
    assert until_the_end(client)["episode_result"]["score"] == 0
    lines = (client.folder / TASK / "000/trace.jsonl").read_text().splitlines()
    clipped, left, right, end = map(json.loads, lines)
    assert (clipped["event"], clipped["asked"], clipped["taken"]) == (
        "base_clipped",
        [0.1, 0, 0],
        [0.015, 0, 0],
    )
    assert [(each["step"], each["event"]) for each in (left, right)] == [(2, "ik_failed")] * 2
    assert end["reason"] == "base_xy_jump_too_large"
    assert len(list(frames_of(client.folder / TASK / "000/trace.mp4"))) >= 2


def test_workers_take_their_own_episodes_and_a_killed_one_gives_its_back(client):
    client.workers, other = ["0", "1"], Client(client.address, ["2"])
    assert [entry["obs"]["episode_id"][-1] for entry in client.reset().values()] == ["0", "1"]
    assert {w: e["obs"]["timestep"] for w, e in client.call("step", {"1": MOVE}).items()} == {
        "0": 0,
        "1": 1,
    }
    client.control("kill", worker_ids=["1"])
    assert client.next_request("step", {"0": MOVE})["state"] == "rejected"
    assert other.reset()["2"]["obs"]["episode_id"][-1] == "1"


def test_a_repeated_request_steps_once_and_a_wrong_one_not_at_all(client):
    client.reset()
    assert client.next_request("step", {"0": MOVE}) == client.send()
    for change in (
        *({"sequence": 1}, {"sequence": 4}, {"payload": pickle.dumps({"0": JUMP})}),
        *({"epoch": "old"}, {"worker_generations": {"0": 9}}, {"operation": "explode"}),
        *({"stream_id": "a" * 32, "sequence": 1}, {"worker_ids": ["0", "5"]}),
    ):
        assert client.send(**change)["state"] == "rejected", change
    assert client.post("step", data=pickle.dumps({"0": MOVE})).status_code == 409
    assert client.call("step", {"0": MOVE})["0"]["obs"]["timestep"] == 2
    failed = client.next_request("step", {"0": MOVE | {"action": [0]}})
    assert (failed["status_code"], "16 numbers" in failed["detail"]) == (400, True)
    assert client.next_request("step", {"0": MOVE})["state"] == "rejected"


def test_a_slow_request_is_pending_and_is_carried_out_once(monkeypatch):
    monkeypatch.setattr(replay_layer, "_PENDING_AFTER_S", 0.01)
    may_finish, calls = threading.Event(), []
    layer = replay_layer.ReplayLayer(
        lambda *call: calls.append(call) or (may_finish.wait() and b"done")
    )
    envelope = layer.discovery() | {"stream_id": "0" * 32, "sequence": 1, "worker_ids": ["0"]}
    envelope |= {"operation": "step", "payload": b""}

    def send(**changes):
        status, reply = layer.answer(pickle.dumps(envelope | changes))
        return status, pickle.loads(reply)["state"]

    try:
        assert [send(), send(), send(sequence=2)] == [(202, "pending")] * 2 + [(200, "rejected")]
    finally:
        may_finish.set()
    monkeypatch.undo()
    assert (send(), len(calls)) == ((200, "completed"), 1)


def test_bad_requests_get_a_reason_and_leave_the_episode_alone(client, tmp_path):
    class Malicious:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    client.reliable = False
    client.reset()
    for route, content, status, words in (
        ("step", {"data": pickle.dumps({"0": Malicious()})}, 400, "mkdir"),
        ("step", {"data": bytes(17 << 20)}, 413, "16 MB"),
        ("step", {"data": pickle.dumps({"7": MOVE})}, 400, "Reset it first"),
        ("step_chunk", {"data": pickle.dumps([{"0": MOVE}, {"0": {}}])}, 400, "control_type"),
        ("kill", {"data": b"[" * 100_000}, 400, "JSON"),
        ("kill", {"json": {}, "headers": {"Origin": "null"}}, 403, "Web pages"),
        (
            "start_new_job",
            {"json": {"data": {"config_path": [SOAP], "run_id": "a/../../b"}}},
            400,
            "run_id",
        ),
        (
            "start_new_job",
            {"json": {"data": {"config_path": [SOAP], "run_id": str(tmp_path)}}},
            400,
            "run_id",
        ),
        ("start_new_job", {"json": {"data": {"config_path": ["ebench/tea"]}}}, 400, "generalist"),
    ):
        reply = client.post(route, **content)
        assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text
    assert b"mkdir" in client.post("reliable_request", data=pickle.dumps(Malicious())).content
    assert not list(tmp_path.iterdir())
    assert client.call("step", {"0": MOVE})["0"]["obs"]["timestep"] == 1


@pytest.mark.parametrize(
    ("path", "episodes"),
    [
        ("ebench/generalist", 794),
        ("ebench/generalist/generalist.json", 794),
        ("ebench/table_top_manip/table_top_manip.json", 217),
        ("ebench/generalist/test", 1530),
        ("/EBench/Table-Top-Manip/val_train/", 35),
        ("ebench/mobile_manip/long_horizon/val_train", 45),
        ("ebench/mobile_manip/test_mini/microwave.yml", 15),
    ],
)
def test_job_paths(path, episodes):
    assert len(plan_for([path, path])) == episodes


def test_a_refused_job_leaves_the_running_one_as_it_was(client):
    client.reset()
    client.call("step", {"0": MOVE})
    (other := client.folder.with_name("of another kind")).mkdir()
    (other / "episodes.jsonl").touch()
    reply = client.control("start_new_job", config_path=[SOAP], run_id=other.name)
    assert (reply.status_code, client.status()["run_id"]) == (400, client.run_id)
    assert client.call("step", {"0": MOVE})["0"]["obs"]["timestep"] == 2


def test_a_job_can_come_back_from_another_thread_and_keeps_its_renderer(tmp_path):
    first = Simulator(tmp_path, "gl", traced=False)
    first.start_job(SOAP, "a")
    with ThreadPoolExecutor(1) as thread:
        thread.submit(first.start_job, SOAP, "b").result()
    second = Simulator(tmp_path, None, traced=False)
    for run_id in "ac":
        second.start_job(SOAP, run_id)
    stored = [json.loads((tmp_path / f"ebench/{name}/run.json").read_text()) for name in "ac"]
    assert [run["settings"]["renderer"] for run in stored] == ["gl", "cpu"]


def test_a_result_that_the_disk_refuses_is_played_again_and_the_run_stays_whole(tmp_path):
    code = f"""if True:
        import pathlib, pickle
        from support.crashes import limit_files_to
        from manipgym.serving.simulator import Simulator
        from manipgym.serving.worker import Worker
        Worker.entry = lambda _: {{}}  # no pictures
        simulator = Simulator(pathlib.Path({str(tmp_path)!r}), "cpu", traced=False)
        simulator.start_job({SOAP!r}, "run")
        def call(operation, request):
            simulator.operate(operation, pickle.dumps(request), None)
        for room_bytes in (-1, 600, -1):
            limit_files_to(room_bytes)
            call("reset", {{"worker_ids": ["0"]}})
            try:
                call("step_chunk", [{{"0": {JUMP}}}] * 100)
            except OSError as error:
                print(error)
    """
    assert "The finished episodes are kept" in run_python(code)
    assert [record["episode"] for record in records_in(tmp_path / "ebench/run")] == [0, 1]
    assert manipgym.report(tmp_path / "ebench/run")["finished"] == 2
