"""Train `video_model.py` on a 64 px recording of the Panda, such as `train_pixel_policy.py`'s."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn
from video_model import CHUNK, Network, as_channels

import manipgym

VIDEOS = ("observation.images.image", "observation.images.image2")
BATCH = 32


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
        with torch.autocast("cpu", torch.bfloat16):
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
    parser.add_argument("recording", type=Path)
    parser.add_argument("out", type=Path, help="the file for the weights, such as video.npz")
    parser.add_argument("--updates", type=int, default=6000)
    parser.add_argument("--without-actions", action="store_true")
    arguments = parser.parse_args()
    weights = train(arguments.recording, arguments.updates, not arguments.without_actions)
    arrays = {name: value.half().numpy() for name, value in weights.state_dict().items()}
    np.savez_compressed(arguments.out, **arrays)


if __name__ == "__main__":
    main()
