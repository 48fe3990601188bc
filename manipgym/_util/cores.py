"""How many threads and processes to use."""

import os

MAX_WORKERS = 4096


def core_count() -> int:
    """Of those that this process may use, as a cluster's scheduler has granted them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
