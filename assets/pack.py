"""The extended asset pack of LIBERO-plus: a few members at a time, out of 448,799."""

import contextlib
import functools
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import numpy as np

from manipgym._util.files import write_atomically
from manipgym.assets import cache
from manipgym.assets.blob import Blob, sha256
from manipgym.assets.hub import HubRanges
from manipgym.assets.remote_zip import FileRanges, Member, Ranges, extract, extract_all, read_index
from manipgym.assets.retries import BusyError
from manipgym.assets.settings import DataError, cache_folder, data_folders, require_official_source

NAME = "libero-plus-pack"
ARCHIVE_BYTES = 6_395_849_578
_ARCHIVE_PATH = (
    "datasets/Sylvest/LIBERO-plus/resolve/dd2bd61b7d9a6fef1abc52d606e983b41886a149/assets.zip"
)
# Only the pack has this folder, so it shows where the pack's root lies.
_LANDMARK = "scenes/lights/"
_DIGEST_KEPT_FROM_BYTES = 1 << 20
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
    def _stamp(self, relative: str) -> tuple[int, object]:
        """The file's size, and something that changes when its content does."""

    def prefetch(self, relatives: Iterable[str]) -> None:
        """Make sure that these files can later be read without the network."""
        for relative in relatives:
            self._require(relative)

    def read(self, relative: str) -> bytes:
        self._require(relative)
        return self._read(relative)

    def blob(self, relative: str) -> Blob:
        """A large file is read only once for its digest, since its decoded form is kept too."""
        self._require(relative)
        read, stamp = functools.partial(self._read, relative), self._stamp(relative)
        if stamp[0] < _DIGEST_KEPT_FROM_BYTES:
            digest = sha256(read())
        else:
            key = "digest1-" + sha256(repr((self.location, relative, stamp)).encode())[:32]
            kept = cache.mapped_arrays(key, lambda: {"hex": np.array(sha256(read()))}, store=True)
            digest = str(kept["hex"])
        return Blob(digest, PurePosixPath(relative).suffix, read, lasting=True)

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

    def _stamp(self, relative: str) -> tuple[int, object]:
        stat = (self._folder / relative).stat()
        return stat.st_size, (stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns)


class _ArchivePack(Pack):
    def __init__(self, location: str, ranges: Ranges, index: dict[str, Member]) -> None:
        self.location, self._ranges, self._index = location, ranges, index

    def has(self, relative: str) -> bool:
        return relative in self._index

    def _read(self, relative: str) -> bytes:
        return extract(self._ranges, relative, self._index[relative])

    def _stamp(self, relative: str) -> tuple[int, object]:
        return self._index[relative].size_bytes, self._index[relative]


class _RemotePack(_ArchivePack):
    """Members are fetched by range requests, once, into the cache."""

    def _read(self, relative: str) -> bytes:
        while (content := _cached(relative, self._index[relative])) is None:
            self._fetch([relative])
        return content

    def prefetch(self, relatives: Iterable[str]) -> None:
        """Every reset asks, so only sizes are compared here. Checksums are when a file is read."""
        wanted = sorted(set(relatives))
        super().prefetch(wanted)
        if missing := [relative for relative in wanted if not self._has_its_size(relative)]:
            self._fetch(missing)

    def _has_its_size(self, relative: str) -> bool:
        path = _member_path(relative)
        return path.is_file() and path.stat().st_size == self._index[relative].size_bytes

    def _fetch(self, relatives: list[str]) -> None:
        try:
            require_official_source()
            with cache.exclusive_staging(NAME):  # whoever held it may have fetched them
                members = {r: m for r in relatives if _cached(r, m := self._index[r]) is None}
                if not members:
                    return
                for relative, content in extract_all(self._ranges, members, NAME):
                    write_atomically(_member_path(relative), content)
        except DataError as error:
            what = relatives[0] if len(relatives) == 1 else f"{len(relatives):,} files"
            raise DataError(
                f"Cannot fetch {what} from the pack: {error}. Try again, which keeps what has "
                "come, or run `manipgym assets --pack` where the network works."
            ) from error


def _member_path(relative: str) -> Path:
    return cache_folder() / NAME / relative


def _cached(relative: str, member: Member) -> bytes | None:
    path = _member_path(relative)
    return content if path.is_file() and member.matches(content := path.read_bytes()) else None


def drop_damaged_members() -> None:
    """From the cache, so that they are fetched again."""
    for relative, member in (_stored_index("hub") or {}).items():
        if _member_path(relative).is_file() and _cached(relative, member) is None:
            _member_path(relative).unlink(missing_ok=True)


def open_pack(*, fetch: bool = True) -> Pack:
    """The pack from MANIPGYM_DATA, the cache or (if `fetch`) the hub; else a DataError.

    That is a BusyError if the pack may well be there.
    """
    for folder in data_folders():
        for root in (folder, folder / "assets", *folder.glob("inspire/*/*/*/*/*/*/*/*/*/assets")):
            if (root / _LANDMARK).is_dir():
                return _FolderPack(root)
        if (path := folder / "assets.zip").is_file():
            return _local_archive(path)

    remote = HubRanges(_ARCHIVE_PATH, ARCHIVE_BYTES)

    def fetch_index() -> dict[str, Member]:
        if not fetch:
            raise DataError("it has not been fetched")
        require_official_source()
        try:
            with cache.exclusive_staging(NAME):
                return _index("hub", remote)
        except BusyError as error:
            raise BusyError(
                f"Cannot fetch LIBERO-plus's asset pack just now: {error}. Try again later, or set "
                "HF_TOKEN, with which Hugging Face allows more requests."
            ) from error

    return _RemotePack(remote.url, remote, _stored_index("hub") or fetch_index())


def _local_archive(path: Path) -> Pack:
    ranges, stat = FileRanges(path), path.stat()
    key = sha256(f"{path.resolve()} {stat.st_size} {stat.st_mtime_ns}".encode())[:16]
    return _ArchivePack(str(path), ranges, _index(key, ranges))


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
