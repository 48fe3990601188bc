"""Reading parts of a large file, such as a zip archive's members, over HTTP or from disk."""

import io
import struct
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from manipgym.assets.blob import MAX_FILE_BYTES
from manipgym.assets.origins import THREADS, UNREADABLE_ARCHIVE, progress_bar
from manipgym.assets.settings import DataError

_LOCAL_HEADER = struct.Struct("<26xHH")
_HEADER_ALLOWANCE_BYTES = 1024
_RANGE_BYTES = 8 << 20
_READ_AHEAD_BYTES, _RECENT_READS = 32 << 10, 16
_GAP_BYTES = 256 << 10
"""Reading this much between two members takes less time than asking for the second."""


class Member(NamedTuple):
    header_offset: int
    stored_bytes: int
    size_bytes: int
    crc32: int
    deflated: bool

    @property
    def end(self) -> int:
        """The local header's length is only known from itself; an allowance saves a request."""
        return self.header_offset + _HEADER_ALLOWANCE_BYTES + self.stored_bytes

    def matches(self, content: bytes) -> bool:
        return len(content) == self.size_bytes and zlib.crc32(content) == self.crc32


class Ranges(Protocol):
    @property
    def size_bytes(self) -> int: ...

    def read(self, start: int, count: int) -> bytes: ...


class FileRanges:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.size_bytes = path.stat().st_size

    def read(self, start: int, count: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(count)


@dataclass(frozen=True)
class _ReadAhead:
    """`ranges`, of which `content` has been read from `start` on."""

    ranges: Ranges
    start: int
    content: bytes

    @property
    def size_bytes(self) -> int:
        return self.ranges.size_bytes

    def holds(self, start: int, count: int) -> bool:
        end = min(start + count, self.size_bytes)
        return self.start <= start and end <= self.start + len(self.content)

    def read(self, start: int, count: int) -> bytes:
        if not self.holds(start, count):
            return self.ranges.read(start, count)
        return self.content[start - self.start : start - self.start + count]


class RecentRanges:
    """For a reader that asks for many small pieces which lie close together, as HDF5 does."""

    def __init__(self, ranges: Ranges) -> None:
        self._ranges, self.size_bytes = ranges, ranges.size_bytes
        self._recent: deque[_ReadAhead] = deque(maxlen=_RECENT_READS)

    def read(self, start: int, count: int) -> bytes:
        part = next((part for part in list(self._recent) if part.holds(start, count)), None)
        if not part:
            content = self._ranges.read(start, count + _READ_AHEAD_BYTES)
            self._recent.append(part := _ReadAhead(self._ranges, start, content))
        return part.read(start, count)


def _side_by_side(ranges: Ranges, spans: Sequence[range]) -> Iterator[_ReadAhead]:
    """As they arrive. Unlike an executor's, this pool's threads do not hold up an error or ^C."""

    def read(span: range) -> _ReadAhead:
        return _ReadAhead(ranges, span.start, ranges.read(span.start, len(span)))

    if len(spans) < 2:
        yield from map(read, spans)
        return
    with ThreadPool(min(THREADS, len(spans))) as pool:
        yield from pool.imap_unordered(read, spans)


class RangeFile(io.RawIOBase):
    """Just enough of a file for `zipfile` and `h5py`."""

    def __init__(self, ranges: Ranges, on_read: Callable[[int], object] = lambda _: None) -> None:
        self._ranges, self._on_read, self._position = ranges, on_read, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._ranges.size_bytes)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        start, end = self._position, self._ranges.size_bytes
        self._position = end = end if size < 0 else min(start + size, end)
        spans = [range(at, min(at + _RANGE_BYTES, end)) for at in range(start, end, _RANGE_BYTES)]
        parts = {}
        for part in _side_by_side(self._ranges, spans):
            parts[part.start] = part.content
            self._on_read(len(part.content))
        return b"".join(parts[span.start] for span in spans)

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        content = self.read(len(target))
        target[: len(content)] = content
        return len(content)


def read_index(ranges: Ranges, label: str) -> dict[str, Member]:
    with progress_bar(label, None) as bar:
        try:
            infos = zipfile.ZipFile(RangeFile(ranges, bar.update)).infolist()
        except DataError:
            raise
        except UNREADABLE_ARCHIVE as error:
            raise DataError(f"Cannot read {label}: {error}") from error
    return {
        i.filename: Member(
            i.header_offset, i.compress_size, i.file_size, i.CRC, bool(i.compress_type)
        )
        for i in infos
        if not i.is_dir()
    }


def extract_all(
    ranges: Ranges, members: Mapping[str, Member], label: str
) -> Iterator[tuple[str, bytes]]:
    """Each member's name and content, in any order. Neighbours are read as one range."""
    spans: list[range] = []
    names_from: dict[int, list[str]] = {}
    for name, member in sorted(members.items(), key=lambda item: item[1]):
        _check_limits(ranges, name, member)
        start, end = member.header_offset, min(member.end, ranges.size_bytes)
        if spans and start - spans[-1].stop <= _GAP_BYTES and end - spans[-1].start <= _RANGE_BYTES:
            start = spans.pop().start
        spans.append(range(start, end))
        names_from.setdefault(start, []).append(name)
    with progress_bar(label, sum(map(len, spans))) as bar:
        for part in _side_by_side(ranges, spans):
            bar.update(len(part.content))
            for name in names_from[part.start]:
                yield name, extract(part, name, members[name])


def _check_limits(ranges: Ranges, name: str, member: Member) -> None:
    if max(member.size_bytes, member.stored_bytes) > MAX_FILE_BYTES:
        raise DataError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    if not 0 <= member.header_offset < ranges.size_bytes:
        raise DataError(f"{name} is damaged in the archive: it lies outside the file")


def extract(ranges: Ranges, name: str, member: Member) -> bytes:
    _check_limits(ranges, name, member)
    entry = ranges.read(member.header_offset, member.end - member.header_offset)
    try:
        start = _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(entry))
        content = entry[start : start + member.stored_bytes]
        if start > _HEADER_ALLOWANCE_BYTES:
            content = ranges.read(member.header_offset + start, member.stored_bytes)
        if member.deflated:
            content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(content, member.size_bytes + 1)
    except (struct.error, zlib.error) as error:
        raise DataError(f"{name} is damaged in the archive: {error}") from error
    if not member.matches(content):
        raise DataError(f"{name} does not match the archive's checksum")
    return content
