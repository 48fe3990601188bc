"""What a user's policy is given beside its observation."""

import numpy as np
import pytest

from manipgym.commands import main
from manipgym.policies.client import Request
from manipgym.policies.host import PolicyHost
from manipgym.policies.loading import configured, load_policy
from support.policies import SMALL_FLAGS, records_in

POLICY = """
class Drifting:
    def __init__(self, log, speed=0.0):
        self.log, self.speed = log, speed

    def __call__(self, observation, instruction):
        with open(self.log, "a") as file:
            print(instruction, self.speed + 1, file=file)
        return [self.speed] * 7
"""


class Keeping:
    def __init__(self, value=None, tag="", top_k=0):
        self.given = (value, tag, top_k)

    def __call__(self, observation):
        return [0] * 7


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["value=0.5", "top-k = 3"], (0.5, "", 3)),
        (["value=False", "tag=007"], (False, "007", 0)),
        (["value=TRUE", "tag=1e3"], (True, "1e3", 0)),
        (["value=[1, 2]", "tag=a=b"], ([1, 2], "a=b", 0)),
        (["value=runs/12"], ("runs/12", "", 0)),
        (["value=__import__('os')"], ("__import__('os')", "", 0)),
        ({"value": "1"}, ("1", "", 0)),
    ],
)
def test_values_as_people_type_them(words, expected):
    assert load_policy(configured(Keeping, words)).given == expected


@pytest.mark.parametrize(
    ("policy", "words", "message"),
    [
        (Keeping, ["value"], "Write key=value"),
        (Keeping, ["value=1,tag=b"], "spaces between"),
        (Keeping, ["value=1", "value=2"], "given twice"),
        (Keeping, ["speed=1"], "'speed'.*It takes .*top_k"),
        (Keeping(), ["value=1"], "made already"),
        ("expert", ["value=1"], "your own class"),
    ],
)
def test_bad_arguments(policy, words, message):
    with pytest.raises(ValueError, match=message):
        load_policy(configured(policy, words))


def test_a_function_gets_its_arguments_and_each_slots_instruction():
    def policy(observation, instruction, gain=1):
        return [gain * len(instruction)] * 7

    requests = [Request(slot, 0, np.zeros(3), {"instruction": "a" * slot}) for slot in (2, 5)]
    chunks = PolicyHost(configured(policy, ["gain=10"]), 7, None).answer(requests)
    assert [chunk[0, 0] for chunk in chunks] == [20, 50]


def test_a_run_resumes_only_with_the_same_arguments(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "drifting_policy.py").write_text(POLICY)
    words = ["evaluate", "Libero-Goal-v0", "--task-ids=7", "--out=run", *SMALL_FLAGS, "--workers=1"]
    words += ["--policy=drifting_policy:Drifting", "--policy-args", "log=seen.txt"]
    assert main([*words, "speed=0.5"]) == 0
    assert (tmp_path / "seen.txt").read_text() == "turn on the stove 1.5\n" * 6
    assert main([*words, "speed=0.25"]) == 1
    assert "speed=0.5" in capsys.readouterr().err
    assert len(records_in(tmp_path / "run")) == 1
