"""Runs beside LIBERO's training code: saves what its dataset class gives for a file."""

import sys

import numpy as np
from libero.lifelong.datasets import SequenceVLDataset, get_dataset

modalities = {
    "rgb": ["agentview_rgb", "eye_in_hand_rgb"],
    "depth": [],
    "low_dim": ["gripper_states", "joint_states"],
}
sequences, shapes = get_dataset(sys.argv[1], modalities, seq_len=10)
dataset = SequenceVLDataset(sequences, np.zeros(768))
items = [dataset[index] for index in range(len(dataset))]
arrays = {key: [item["obs"][key][0] for item in items] for key in shapes["all_obs_keys"]}
np.savez(sys.argv[2], actions=[item["actions"][0] for item in items], **arrays)
