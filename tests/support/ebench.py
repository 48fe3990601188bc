"""Starting EBench episodes, and letting the experts play them."""

import manipgym
from manipgym.registry.ebench.ids import EBENCH_TASK_NAMES, id_of
from support.envs import make

GENERALIST = "EBench-Generalist-v0"


def begin(name, split="val_train", episode=0, version=0, **keywords):
    env = make(
        id_of("generalist", version),
        split=split,
        **({} if "image_size" in keywords else {"obs_type": "state"}) | keywords,
    )
    env.reset(seed=0, options={"task_id": EBENCH_TASK_NAMES.index(name), "episode": episode})
    return env


def play_expert(env, on_step=lambda action, info: None):
    """The last info. An expert that has stopped is given time for its goals to be held."""
    expert, idle_steps = manipgym.expert(env), 0
    while True:
        action = expert()
        assert action in env.action_space
        *_, terminated, truncated, info = env.step(action)
        on_step(action, info)
        idle_steps += expert.is_done
        if terminated or truncated or idle_steps > 200:
            return info
