"""Record the expert, clone it from state with a small network, and test on unseen start states."""

import argparse
import csv
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import manipgym
from manipgym.wrappers import ActionChunk, SoftReset

PREDICTED, EXECUTED = 8, 4
"""The network predicts a chunk of actions, of which the first few are run."""


def load(root: Path) -> tuple[torch.Tensor, torch.Tensor]:
    states, chunks = [], []
    for episode in manipgym.read_episodes(root):
        steps = np.arange(len(episode))[:, None] + np.arange(PREDICTED)
        states.append(episode["observation.environment_state"])
        chunks.append(episode["action"][steps.clip(max=len(episode) - 1)])
    return torch.tensor(np.concatenate(states)), torch.tensor(np.concatenate(chunks))


class Policy(nn.Module):
    def __init__(self, states: torch.Tensor, action_size: int) -> None:
        super().__init__()
        # The floor keeps numbers that hardly vary, such as a resting plate's, from being blown up.
        self.mean, self.scale = states.mean(0), states.std(0).clamp(min=0.05)
        self.layers = nn.Sequential(
            *(nn.Linear(states.shape[1], 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU()),
            *(nn.Linear(256, PREDICTED * action_size), nn.Unflatten(-1, (PREDICTED, action_size))),
        )

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.layers((states - self.mean) / self.scale)


@torch.no_grad()
def success_rate(policy: Policy, env: gym.Env, init_states: range) -> float:
    successes = 0
    for row in init_states:
        state, info = env.reset(seed=10_000 + row, options={"init_state": row})
        has_ended = False
        while not has_ended:
            chunk = policy(torch.tensor(state))[:EXECUTED].numpy()
            state, _, terminated, truncated, info = env.step(chunk)
            has_ended = terminated or truncated
        successes += info["is_success"]
    return successes / len(init_states)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--id", default="Libero-Goal-v0")
    parser.add_argument("--task-id", type=int, default=8)
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--updates", type=int, default=600)
    parser.add_argument("--tests", type=int, default=20, help="start states kept out of training")
    parser.add_argument("--out", type=Path, default=Path("behaviour_cloning"))
    arguments, began = parser.parse_args(), time.monotonic()
    task = {"task_ids": [arguments.task_id], "obs_type": "state"}

    # The noise leads the expert off its path, so that the data shows the way back too.
    manipgym.record(
        arguments.id,
        arguments.out / "dataset",
        episodes=arguments.episodes,
        init_states=range(arguments.tests, 50),
        action_noise=0.1,
        successes_only=True,
        workers=2,
        **task,
    )
    states, chunks = load(arguments.out / "dataset")
    env = ActionChunk(SoftReset(gym.make(arguments.id, **task)), EXECUTED)
    torch.manual_seed(0)
    policy = Policy(states, chunks.shape[-1])
    optimiser = torch.optim.AdamW(policy.parameters(), 1e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, arguments.updates)
    with (arguments.out / "progress.csv").open("w", newline="") as file:
        log = csv.writer(file)
        log.writerow(["updates", "seconds", "success_rate"])
        for update in range(arguments.updates + 1):
            if update % max(arguments.updates // 6, 1) == 0:
                rate = success_rate(policy, env, range(arguments.tests))
                log.writerow([update, round(time.monotonic() - began), rate])
                print(f"{update} updates: {rate:.0%} success on unseen start states", flush=True)
            rows = torch.randint(len(states), (256,))
            loss = nn.functional.smooth_l1_loss(policy(states[rows]), chunks[rows], beta=0.2)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()


if __name__ == "__main__":
    main()
