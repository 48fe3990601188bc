"""Published results, for context in reports. All are in per cent."""

LIBERO_PLUS_SOURCE = "the LIBERO-plus leaderboard (Fei et al. 2025, arXiv:2510.13626)"
LIBERO_PLUS = {
    "OpenVLA": (0.8, 3.5, 23.0, 8.1, 34.8, 15.2, 28.5, 15.6),
    "OpenVLA-OFT": (56.4, 31.9, 79.5, 88.7, 93.3, 75.8, 74.2, 69.6),
    "OpenVLA-OFT_w": (10.4, 38.7, 70.5, 76.8, 93.6, 49.9, 69.9, 55.8),
    "OpenVLA-OFT_m": (55.6, 21.7, 81.0, 92.7, 91.0, 78.6, 68.7, 67.9),
    "OpenVLA-OFT+": (92.8, 30.3, 85.8, 94.9, 93.9, 89.3, 77.6, 79.6),
    "NORA": (2.2, 37.0, 65.1, 45.7, 58.6, 12.8, 62.1, 39.0),
    "WorldVLA": (0.1, 27.9, 41.6, 43.7, 17.1, 10.9, 38.0, 25.0),
    "UniVLA": (1.8, 46.2, 69.6, 69.0, 81.0, 21.2, 31.9, 43.9),
    "pi0": (13.8, 6.0, 58.8, 85.0, 81.4, 79.0, 68.9, 53.6),
    "pi0-Fast": (65.1, 21.6, 61.0, 73.2, 73.2, 74.4, 68.8, 61.6),
    "RIPT-VLA": (55.2, 31.2, 77.6, 88.4, 91.6, 73.5, 74.2, 68.4),
}
"""Success in the seven dimensions, and over all episodes."""

EBENCH_SOURCE = "the EBench paper (InternRobotics), on the real benchmark in Isaac Sim"
EBENCH_SPLITS = ("val_train", "val_unseen", "test_mini")
EBENCH = {
    "pi0": ((30.5, 42.9), (25.4, 39.3), (24.4, 38.4)),
    "pi0.5": ((32.1, 48.1), (26.5, 42.9), (29.5, 45.6)),
    "X-VLA": ((28.3, 42.1), (22.7, 35.9), (24.7, 37.5)),
    "InternVLA-A1": ((33.1, 44.2), (20.8, 33.8), (27.6, 40.2)),
}
"""Success and score on each split."""
