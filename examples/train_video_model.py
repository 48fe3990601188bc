"""Record the Panda in one scene, and train `video_model.py` on that."""

import argparse
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from pixel_policy import ENV_ID, TASK_IDS
from torch import nn
from train_pixel_policy import HAS_BFLOAT16, TRAINING_STARTS, VIDEOS
from video_model import CHUNK, IMAGE_SIZE, Network, as_channels

import manipgym
from manipgym.wrappers import RecordEpisodes

BATCH = 32


def record(root: Path, episodes: int) -> None:
    """The expert, with random moves between, so that the picture alone does not give the future."""
    options = {
        "task_ids": TASK_IDS,
        "init_states": TRAINING_STARTS,
        "max_episode_steps": 12 * CHUNK,
    }
    generator, env = np.random.default_rng(0), gym.make(ENV_ID, image_size=IMAGE_SIZE, **options)
    with RecordEpisodes(env, root, lossless=True) as env:
        for seed in range(episodes):
            env.reset(seed=seed)
            expert, steps, has_ended = manipgym.expert(env), 0, False
            while not has_ended:
                if steps % CHUNK == 0:
                    move = generator.uniform(-1, 1, 7) * (1, 1, 0.6, 0.2, 0.2, 0.3, 1)
                    is_random = generator.random() < 0.4
                has_ended, steps = any(env.step(move if is_random else expert())[2:4]), steps + 1


def loss_of(predicted: torch.Tensor, true: torch.Tensor, last: torch.Tensor) -> torch.Tensor:
    """Most pixels stand still, so those that have changed count five times."""
    has_changed = (true - last).abs().amax(dim=1, keepdim=True) > 0.08
    return ((predicted - true).abs() * (1 + 4 * has_changed)).mean()


def train(root: Path, updates: int, sees_actions: bool) -> nn.Module:
    episodes = manipgym.read_episodes(root)
    *videos, actions = (
        torch.tensor(np.concatenate([episode[key] for episode in episodes]))
        for key in (*VIDEOS, "action")
    )
    steps = torch.cat([torch.arange(len(episode)) for episode in episodes])
    starts = torch.nonzero(steps[CHUNK:] == steps[:-CHUNK] + CHUNK)[:, 0]
    torch.manual_seed(0)
    network = Network(sees_actions).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, updates, pct_start=0.05)
    for update in range(1, updates + 1):
        rows = starts[torch.randint(len(starts), (BATCH,))]
        ahead = torch.randint(1, CHUNK + 1, (BATCH,))
        past_rows = torch.stack([rows - (steps[rows] > 0).long(), rows], dim=1)
        pasts = [as_channels(video[past_rows]) for video in videos]
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            futures = network(pasts, actions[rows[:, None] + torch.arange(CHUNK)], ahead)
        loss = sum(
            loss_of(future, as_channels(video[rows + ahead, None]), past[:, 3:])
            for future, video, past in zip(futures, videos, pasts, strict=True)
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if update % 500 == 0:
            print(f"{update} updates: loss {loss.item():.4f}", flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, help="it is made if it is not there")
    parser.add_argument("out", type=Path, help="the file for the weights, such as video.npz")
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--updates", type=int, default=9000)
    parser.add_argument("--without-actions", action="store_true")
    arguments = parser.parse_args()
    if not arguments.recording.exists():
        record(arguments.recording, arguments.episodes)
    weights = train(arguments.recording, arguments.updates, not arguments.without_actions)
    arrays = {name: value.half().numpy() for name, value in weights.state_dict().items()}
    np.savez_compressed(arguments.out, **arrays)


if __name__ == "__main__":
    main()
