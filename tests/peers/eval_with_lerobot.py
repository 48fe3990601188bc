"""Run lerobot-eval or lerobot-train itself, and save what its policy is given."""

import importlib
import sys

import numpy as np
from lerobot.policies.act.modeling_act import ACTPolicy

command, out, *arguments = sys.argv[1:]
seen, select_action = [], ACTPolicy.select_action
script = importlib.import_module(f"lerobot.scripts.lerobot_{command}")
loop = importlib.import_module("lerobot.scripts.lerobot_eval")
add_task = loop.add_envs_task


def noting(env, observation):
    seen.append({key: np.array(value) for key, value in add_task(env, observation).items()})
    return observation


def acting(policy, batch):
    seen[-1]["policy_task"] = np.array(batch["task"])
    return select_action(policy, batch)


loop.add_envs_task, ACTPolicy.select_action = noting, acting
sys.argv[1:] = arguments
script.main()
np.savez(out, **seen[0])
