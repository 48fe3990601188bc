"""Record the expert on six tasks of one scene, and train `pixel_policy.py` on the pictures.

With --redrawn it also learns from the same episodes under other cameras, lights and backgrounds.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from pixel_policy import CHUNK, CROP_SIZE, ENV_ID, IMAGE_SIZE, TASK_IDS, Network, words_of
from torch import nn

import manipgym

TRAINING_STARTS = range(20, 50)
"""Evaluations count up from start state 0."""
VIDEOS = ("observation.images.image", "observation.images.image2")
LOOKS = "camera,light,background"
BATCH = 128
HAS_BFLOAT16 = torch.backends.cpu.get_cpu_capability() == "AVX512"
"""On other CPUs it is many times slower than float32."""


class Demonstrations:
    """Every frame in memory, with its instruction and the actions that followed."""

    def __init__(self, roots: list[Path]) -> None:
        episodes = [episode for root in roots for episode in manipgym.read_episodes(root)]
        self.frames = [
            torch.tensor(np.concatenate([episode[key] for episode in episodes])) for key in VIDEOS
        ]
        chunks, instructions = [], []
        for episode in episodes:
            steps = np.arange(len(episode))[:, None] + np.arange(CHUNK)
            chunks.append(episode["action"][steps.clip(max=len(episode) - 1)])
            instructions += [episode.summary["final_info"]["instruction"]] * len(episode)
        self.chunks = torch.tensor(np.concatenate(chunks))
        self.instructions, self.tasks = np.unique(instructions, return_inverse=True)

    def crops(self, rows: torch.Tensor) -> list[torch.Tensor]:
        """At random places, so that the network cannot learn single pixels by heart."""
        crops = []
        for frames in self.frames:
            windows = frames.unfold(1, CROP_SIZE, 1).unfold(2, CROP_SIZE, 1)
            top, left = torch.randint(windows.shape[1], (2, len(rows)))
            crops.append(windows[rows, top, left].float())
        return crops


def train(data: Demonstrations, updates: int) -> Network:
    torch.manual_seed(0)
    network = Network(sorted({word for text in data.instructions for word in words_of(text)}))
    network.to(memory_format=torch.channels_last)
    bags = torch.stack([network.bag_of(text) for text in data.instructions])[data.tasks]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, updates, pct_start=0.05)
    for update in range(1, updates + 1):
        rows = torch.randint(len(bags), (BATCH,))
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            chunks = network(data.crops(rows), bags[rows])
        loss = nn.functional.smooth_l1_loss(chunks.float(), data.chunks[rows], beta=0.1)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if update % 500 == 0:
            print(f"{update} updates: loss {loss.item():.4f}", flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=360)
    parser.add_argument("--updates", type=int, default=12_000)
    parser.add_argument("--redrawn", action="store_true")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("pixel_policy"))
    arguments = parser.parse_args()
    plain, redrawn = arguments.out / "plain", arguments.out / "redrawn"

    if not plain.exists():
        # The noise leads the expert off its path, so that the data shows the way back too.
        manipgym.record(
            ENV_ID,
            plain,
            episodes=arguments.episodes,
            task_ids=TASK_IDS,
            init_states=TRAINING_STARTS,
            image_size=IMAGE_SIZE,
            action_noise=0.12,
            successes_only=True,
            lossless=True,
            workers=arguments.workers,
        )
    if arguments.redrawn and not redrawn.exists():
        manipgym.replay(plain, redrawn, perturb=LOOKS, lossless=True, workers=arguments.workers)
    roots = [plain, redrawn] if arguments.redrawn else [plain]
    train(Demonstrations(roots), arguments.updates).save(roots[-1].with_suffix(".npz"))


if __name__ == "__main__":
    main()
