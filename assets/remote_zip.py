"""Reading single members of a large zip archive, over HTTP or from disk."""

import contextlib
import io
import struct
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

import requests
from requests.adapters import HTTPAdapter, Retry

from manipgym.assets.blob import MAX_FILE_BYTES
from manipgym.assets.origins import (
    CONNECT_TIMEOUT_S,
    READ_TIMEOUT_S,
    UNREADABLE_ARCHIVE,
    progress_bar,
)
from manipgym.assets.settings import DataError

_LOCAL_HEADER = struct.Struct("<26xHH")
_HEADER_ALLOWANCE_BYTES = 1024
_RANGE_BYTES = 8 << 20
_BODY_RETRIES = 2
_RETRY = Retry(4, connect=0, read=1, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))


class Member(NamedTuple):
    header_offset: int
    stored_bytes: int
    size_bytes: int
    crc32: int
    deflated: bool

    def matches(self, content: bytes) -> bool:
        return len(content) == self.size_bytes and zlib.crc32(content) == self.crc32


class Ranges(Protocol):
    size_bytes: int

    def read(self, start: int, count: int) -> bytes: ...


class FileRanges:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.size_bytes = path.stat().st_size

    def read(self, start: int, count: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(count)


class HttpRanges:
    def __init__(self, url: str, size_bytes: int) -> None:
        self._url = self._redirected_url = url
        self.size_bytes = size_bytes

    def read(self, start: int, count: int) -> bytes:
        last = min(start + count, self.size_bytes) - 1
        try:
            for _ in range(_BODY_RETRIES):  # `Retry` gives up once the headers have come
                with contextlib.suppress(requests.exceptions.ChunkedEncodingError):
                    return self._read_once(start, last)
            return self._read_once(start, last)
        except requests.RequestException as error:
            raise DataError(f"{self._url}: {error}") from error

    def _read_once(self, start: int, last: int) -> bytes:
        # A session per request, since forked workers must not share a connection.
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
            response = self._request(session, self._redirected_url, start, last)
            if not response.ok and self._redirected_url != self._url:  # signed links expire
                response = self._request(session, self._url, start, last)
            response.raise_for_status()
            if response.headers.get("Content-Range") != f"bytes {start}-{last}/{self.size_bytes}":
                raise DataError(f"{self._url} ignores ranges or is not the expected archive")
            self._redirected_url = response.url  # the hub limits requests; its store does not
            return response.content

    @staticmethod
    def _request(session: requests.Session, url: str, start: int, last: int) -> requests.Response:
        headers = {"Range": f"bytes={start}-{last}", "Accept-Encoding": "identity"}
        timeout_s = (CONNECT_TIMEOUT_S, READ_TIMEOUT_S)
        return session.get(url, headers=headers, stream=True, timeout=timeout_s)


class _RangeFile(io.RawIOBase):
    """Just enough of a file for `zipfile` to read an archive's index."""

    def __init__(self, ranges: Ranges, on_read: Callable[[int], object]) -> None:
        self._ranges, self._on_read, self._position = ranges, on_read, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._ranges.size_bytes)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        start, end = self._position, self._ranges.size_bytes
        self._position = end = end if size < 0 else min(start + size, end)
        parts = []
        for offset in range(start, end, _RANGE_BYTES):
            parts.append(self._ranges.read(offset, min(_RANGE_BYTES, end - offset)))
            self._on_read(len(parts[-1]))
        return b"".join(parts)


def read_index(ranges: Ranges, label: str) -> dict[str, Member]:
    with progress_bar(label, None) as bar:
        try:
            infos = zipfile.ZipFile(_RangeFile(ranges, bar.update)).infolist()
        except UNREADABLE_ARCHIVE as error:
            raise DataError(f"Cannot read {label}: {error}") from error
    return {
        i.filename: Member(
            i.header_offset, i.compress_size, i.file_size, i.CRC, bool(i.compress_type)
        )
        for i in infos
        if not i.is_dir()
    }


def extract(ranges: Ranges, name: str, member: Member) -> bytes:
    if max(member.size_bytes, member.stored_bytes) > MAX_FILE_BYTES:
        raise DataError(f"{name} is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    if not 0 <= member.header_offset < ranges.size_bytes:
        raise DataError(f"{name} is damaged in the archive: it lies outside the file")
    # The local header's length is only known from itself; an allowance saves a request.
    entry = ranges.read(member.header_offset, _HEADER_ALLOWANCE_BYTES + member.stored_bytes)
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
