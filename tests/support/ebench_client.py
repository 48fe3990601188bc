"""A client that makes the calls that EBench's own makes, and holds the answers to its checks."""

import base64
import io
import pickle
import uuid

import numpy as np
import requests
from PIL import Image


def decoded(value):
    if isinstance(value, list | tuple):
        return [decoded(each) for each in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "jpeg_bytes":
        return np.array(Image.open(io.BytesIO(value["data"])))
    if value.get("type") == "numpy_array":
        return np.frombuffer(base64.b64decode(value["data"]), value["dtype"]).reshape(
            value["shape"]
        )
    return {key: decoded(each) for key, each in value.items()}


class Client:
    def __init__(self, address, workers, reliable=True):
        self.address, self.workers, self.reliable = address, workers, reliable
        assert self.get("docs").status_code == 200

    def get(self, route):
        return requests.get(f"{self.address}/{route}", params={"run_id": "any"}, timeout=10)

    def post(self, route, **content):
        return requests.post(f"{self.address}/{route}", timeout=120, **content)

    def control(self, route, **data):
        return self.post(route, json={"data": data})

    def submit(self, paths, run_id):
        reply = self.control("start_new_job", config_path=paths, run_id=run_id)
        assert reply.json() == {"data": {"success": True}}

    def status(self):
        return self.get("status").json()["data"]

    def open_stream(self):
        offer = self.get("request_protocol").json()
        assert offer["protocol"] == "genmanip-replay-v1"
        generations = {w: offer["worker_generations"].get(w, 0) for w in self.workers}
        self.envelope = {"epoch": offer["epoch"], "stream_id": uuid.uuid4().hex, "sequence": 0}
        self.envelope |= {"worker_ids": self.workers, "worker_generations": generations}

    def reset(self):
        assert self.control("kill", worker_ids=self.workers).status_code == 200
        self.open_stream()
        return self.call("reset", {"worker_ids": self.workers})

    def send(self, **changes):
        """The latest envelope again, until it is no longer pending."""
        while True:
            reply = self.post("reliable_request", data=pickle.dumps(self.envelope | changes, 5))
            answer = pickle.loads(reply.content)
            assert answer["protocol"] == "genmanip-replay-v1"
            assert reply.status_code == (202 if answer["state"] == "pending" else 200)
            if answer["state"] != "pending":
                return answer

    def next_request(self, operation, content):
        self.envelope |= {"operation": operation, "payload": pickle.dumps(content, 5)}
        self.envelope["sequence"] += 1
        return self.send()

    def call(self, operation, content):
        if not self.reliable:
            reply = self.post(operation, data=pickle.dumps(content, 5))
            assert reply.status_code == 200, reply.text
            return decoded(pickle.loads(reply.content))
        answer = self.next_request(operation, content)
        assert (answer["state"], answer.get("status_code")) == ("completed", 200), answer
        assert all(answer[key] == self.envelope[key] for key in ("epoch", "stream_id", "sequence"))
        return decoded(pickle.loads(answer["body"]))
