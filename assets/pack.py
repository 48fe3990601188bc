"""The extended asset pack of LIBERO-plus: a few members at a time, out of 448,799."""

import contextlib
import functools
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from manipgym._util.files import write_atomically
from manipgym.assets import cache
from manipgym.assets.blob import Blob, sha256
from manipgym.assets.origins import progress_bar
from manipgym.assets.remote_zip import FileRanges, HttpRanges, Member, Ranges, extract, read_index
from manipgym.assets.settings import DataError, allowed_sources, cache_folder, data_folders

NAME = "libero-plus-pack"
ARCHIVE_BYTES = 6_395_849_578
_ARCHIVE_PATH = (
    "datasets/Sylvest/LIBERO-plus/resolve/dd2bd61b7d9a6fef1abc52d606e983b41886a149/assets.zip"
)
# Only the pack has this folder, so it shows where the pack's root lies.
_LANDMARK = "scenes/lights/"
HOW_TO_GET = (
    "Allow 'official' in MANIPGYM_SOURCES on a machine that reaches huggingface.co, or list a "
    "folder with the pack's assets.zip, or its unpacked contents, in MANIPGYM_DATA."
)


class Pack(ABC):
    """Files by their path under the pack's `assets/` folder."""

    location: str

    @abstractmethod
    def has(self, relative: str) -> bool: ...

    @abstractmethod
    def _read(self, relative: str) -> bytes: ...

    @abstractmethod
    def prefetch(self, relatives: Iterable[str]) -> None:
        """Make sure that these files can later be read without the network."""

    def read(self, relative: str) -> bytes:
        self._require(relative)
        return self._read(relative)

    def blob(self, relative: str) -> Blob:
        read = functools.partial(self.read, relative)
        return Blob(sha256(read()), PurePosixPath(relative).suffix, read)

    def _require(self, relative: str) -> None:
        if not _stays_inside(relative) or not self.has(relative):
            raise DataError(f"The pack at {self.location} has no file {relative}. {HOW_TO_GET}")


class _FolderPack(Pack):
    def __init__(self, folder: Path) -> None:
        self._folder, self.location = folder, str(folder)

    def has(self, relative: str) -> bool:
        return (self._folder / relative).is_file()

    def _read(self, relative: str) -> bytes:
        return (self._folder / relative).read_bytes()

    def prefetch(self, relatives: Iterable[str]) -> None:
        for relative in relatives:
            self._require(relative)


class _ArchivePack(Pack):
    def __init__(self, location: str, ranges: Ranges, index: dict[str, Member]) -> None:
        self.location, self._ranges, self._index = location, ranges, index

    def has(self, relative: str) -> bool:
        return relative in self._index

    def _read(self, relative: str) -> bytes:
        return extract(self._ranges, relative, self._index[relative])

    def prefetch(self, relatives: Iterable[str]) -> None:
        for relative in relatives:
            self._require(relative)


class _RemotePack(_ArchivePack):
    """Members are fetched by range requests, once, into the cache."""

    def _read(self, relative: str) -> bytes:
        while (content := self._cached(relative)) is None:
            self._fetch(relative)
        return content

    def prefetch(self, relatives: Iterable[str]) -> None:
        wanted = sorted(set(relatives))
        super().prefetch(wanted)
        if missing := [relative for relative in wanted if self._cached(relative) is None]:
            with progress_bar(NAME, sum(self._index[r].stored_bytes for r in missing)) as bar:
                for relative in missing:
                    self._fetch(relative)
                    bar.update(self._index[relative].stored_bytes)

    def _cached(self, relative: str) -> bytes | None:
        path = cache_folder() / NAME / relative
        if path.is_file() and self._index[relative].matches(content := path.read_bytes()):
            return content
        return None

    def _fetch(self, relative: str) -> None:
        try:
            _require_official_source()
            with cache.exclusive_staging(NAME):
                if self._cached(relative) is None:
                    write_atomically(cache_folder() / NAME / relative, super()._read(relative))
        except DataError as error:
            raise DataError(
                f"Cannot fetch {relative} from the pack: {error}. Try again, or run "
                "`manipgym assets --pack` where the network works."
            ) from error


def open_pack(*, fetch: bool = True) -> Pack:
    """The pack from MANIPGYM_DATA, the cache or (if `fetch`) the hub; else a DataError."""
    for folder in data_folders():
        for root in (folder, folder / "assets", *folder.glob("inspire/*/*/*/*/*/*/*/*/*/assets")):
            if (root / _LANDMARK).is_dir():
                return _FolderPack(root)
        if (path := folder / "assets.zip").is_file():
            return _local_archive(path)

    url = f"{os.environ.get('HF_ENDPOINT', 'https://huggingface.co').rstrip('/')}/{_ARCHIVE_PATH}"
    remote = HttpRanges(url, ARCHIVE_BYTES)

    def fetch_index() -> dict[str, Member]:
        if not fetch:
            raise DataError("it has not been fetched")
        _require_official_source()
        with cache.exclusive_staging(NAME):
            return _index("hub", remote)

    return _RemotePack(url, remote, _stored_index("hub") or fetch_index())


def _local_archive(path: Path) -> Pack:
    ranges, stat = FileRanges(path), path.stat()
    key = sha256(f"{path.resolve()} {stat.st_size} {stat.st_mtime_ns}".encode())[:16]
    return _ArchivePack(str(path), ranges, _index(key, ranges))


def _require_official_source() -> None:
    if "official" not in allowed_sources():
        raise DataError("MANIPGYM_SOURCES does not allow 'official', its only source")


def _index_path(key: str) -> Path:
    return cache_folder() / f"{NAME}-index-1-{key}.json"


def _stored_index(key: str) -> dict[str, Member] | None:
    stored = cache.read_sealed(_index_path(key))
    return {name: Member(*row) for name, row in json.loads(stored).items()} if stored else None


def _index(key: str, ranges: Ranges) -> dict[str, Member]:
    index = _stored_index(key)
    if index is None:
        index = _pack_members(ranges)
        with contextlib.suppress(OSError):  # a read-only cache only costs time
            cache.write_sealed(_index_path(key), json.dumps(index).encode())
    return index


def _pack_members(ranges: Ranges) -> dict[str, Member]:
    """The archive's members by relative path, less the objects' authoring data."""
    members = read_index(ranges, f"the index of {NAME}")
    prefixes = (name.partition(_LANDMARK)[0] for name in members if _LANDMARK in name)
    prefix = min(prefixes, key=len, default=None)
    if prefix is None:
        raise DataError(f"The archive has no {_LANDMARK} folder, so it is not the pack")
    inside = ((name[len(prefix) :], m) for name, m in members.items() if name.startswith(prefix))
    return {
        relative: member
        for relative, member in inside
        if _stays_inside(relative)
        and (not relative.startswith("new_objects/") or "/usd/MJCF/" in relative)
    }


def _stays_inside(relative: str) -> bool:
    path = Path(relative)
    return not path.anchor and ".." not in path.parts
