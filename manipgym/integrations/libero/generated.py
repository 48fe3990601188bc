"""The suites that LIBERO-PRO registers without files, which its users generate or copy."""

from pathlib import Path

import numpy as np

from manipgym.assets.settings import DataError, data_folders
from manipgym.assets.start_states import decode_start_states
from manipgym.integrations.libero.files import benchmark_root
from manipgym.registry.libero.ids import SUITES

BASES = {f"{base}_{suffix}": base for _, base, _ in SUITES for suffix in ("temp", "env")}
"""By such a suite's name, the one whose tasks' names it has."""


def problem_file(suite: str, name: str) -> Path:
    return _find(f"bddl_files/{suite}/{name}.bddl")


def start_states(suite: str, name: str) -> np.ndarray:
    path = _find(f"init_files/{suite}/{name}.pruned_init", ".npz", ".npy")
    try:
        return decode_start_states(path.read_bytes())
    except DataError as error:
        raise ValueError(f"{path} is {error}. Generate or copy it anew.") from error


def _find(relative: str, *other_suffixes: str) -> Path:
    folders = [*data_folders(), benchmark_root("libero-pro")]
    paths = (folder / (relative + suffix) for folder in folders for suffix in ("", *other_suffixes))
    if path := next(filter(Path.is_file, paths), None):
        return path
    raise ValueError(
        f"There is no {relative}, since LIBERO-PRO has its users generate or copy that suite. Set "
        "MANIPGYM_DATA to the checkout that holds it. An offset can be named directly, as in "
        "libero_object_temp_x0.1."
    )
