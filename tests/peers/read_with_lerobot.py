"""Run by LeRobot's own Python: saves all that its loader gives for each dataset named."""

import sys
from pathlib import Path

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

try:
    from lerobot.utils.feature_utils import dataset_to_policy_features
except ImportError:  # LeRobot 0.4
    from lerobot.datasets.utils import dataset_to_policy_features

for root in map(Path, sys.argv[2:]):
    dataset = LeRobotDataset("local/recording", root, video_backend=sys.argv[1])
    # Last to first, so that each frame has to be sought.
    items = [dataset[index] for index in reversed(range(len(dataset)))][::-1]
    arrays = {key: np.array([np.asarray(item[key]) for item in items]) for key in items[0]}
    arrays["policy_features"] = list(dataset_to_policy_features(dataset.features))
    for key, figures in dataset.meta.stats.items():
        arrays |= {f"stats/{key}/{name}": values for name, values in figures.items()}
    np.savez(root / "loaded.npz", **arrays)
