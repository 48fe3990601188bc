"""The environment variables that say where data is kept and may be fetched from."""

import os
import re
from pathlib import Path

import platformdirs

_SOURCES = ("official", "mirror")
# Where checkouts and installed copies of LIBERO and LIBERO-plus keep their data.
_CHECKOUT_SUBFOLDERS = ("", "libero", "libero/libero", "liberoplus", "liberoplus/liberoplus")


class DataError(RuntimeError):
    """Data that a task needs cannot be found, fetched or trusted."""


def cache_folder() -> Path:
    chosen = os.environ.get("MANIPGYM_CACHE", "").strip()
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("manipgym")


def data_folders() -> list[Path]:
    """The folders of MANIPGYM_DATA, and the places inside them where data may lie."""
    entries = (entry.strip() for entry in os.environ.get("MANIPGYM_DATA", "").split(os.pathsep))
    folders = [Path(entry).expanduser() for entry in entries if entry]
    for folder in folders:
        if not folder.is_dir():
            raise DataError(
                f"MANIPGYM_DATA names {folder}, which is not a folder. "
                f"List existing folders, separated by {os.pathsep!r}."
            )
    inner = (folder / subfolder for folder in folders for subfolder in _CHECKOUT_SUBFOLDERS)
    return [folder for folder in inner if folder.is_dir()]


def allowed_sources() -> tuple[str, ...]:
    """The sources of MANIPGYM_SOURCES, in the order in which they are tried."""
    text = os.environ.get("MANIPGYM_SOURCES", "")
    names = tuple(dict.fromkeys(re.findall(r"[^\s,;:]+", text.lower()))) or _SOURCES
    if names == ("none",):
        return ()
    if not set(names) <= set(_SOURCES):
        raise DataError(
            f"MANIPGYM_SOURCES is {text!r}. Use 'official', 'mirror', both separated by a comma, "
            "or 'none' to stay offline."
        )
    return names


def require_official_source() -> None:
    if "official" not in allowed_sources():
        raise DataError("MANIPGYM_SOURCES does not allow 'official', its only source")
