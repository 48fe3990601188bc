"""A file on a server, or ranges of it."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests

from manipgym.assets import retries
from manipgym.assets.retries import BusyError
from manipgym.assets.settings import DataError

_CHUNK_BYTES, _MAX_WHOLE_BYTES = 1 << 18, 4 << 20
# By name, since huggingface_hub has been built on requests, httpx and httpx2 in turn.
_ERRORS_ONCE_CONNECTED = ("ReadTimeout", "ReadError", "RemoteProtocolError")


class RemoteFile:
    def __init__(self, url: str, longest_wait_s: float = retries.LONGEST_WAIT_S) -> None:
        self.url, self._longest_wait_s = url, longest_wait_s
        self.size_bytes, self._has_answered = 0, False

    def find_size(self) -> None:
        retries.retried(lambda: self._read_once(0, 0), self._longest_wait_s)

    def read(self, start: int, count: int) -> bytes:
        """Each range is asked of the same address, since a link from there may serve only one."""
        last = min(start + count, self.size_bytes) - 1
        return retries.retried(lambda: self._read_once(start, last), self._longest_wait_s)

    def _read_once(self, start: int, last: int) -> bytes:
        count = last + 1 - start
        content = self._get({"Range": f"bytes={start}-{last}"}, count)
        if len(content) != count:
            raise BusyError(f"{self.url} sent {len(content)} bytes for {count}")
        return content

    def read_whole(self) -> bytes:
        """One try, for a small file."""
        if len(content := self._get({}, _MAX_WHOLE_BYTES)) > _MAX_WHOLE_BYTES:
            raise DataError(f"{self.url} is over the limit of {_MAX_WHOLE_BYTES >> 20} MiB")
        return content

    def _get(self, headers: dict[str, str], most_bytes: int) -> bytes:
        """It stops once it has more than `most_bytes`."""
        content = bytearray()
        with self._answer(headers) as (response, chunks):
            self._has_answered = True
            self._check_status(response)
            if span := headers.get("Range"):
                self._take_size(span, response.headers.get("Content-Range", ""))
            for chunk in chunks(_CHUNK_BYTES):
                content += chunk
                if len(content) > most_bytes:
                    break
        return bytes(content)

    def _take_size(self, asked: str, given: str) -> None:
        size = re.fullmatch(asked.replace("=", " ") + r"/(\d{1,18})", given)
        if not size or self.size_bytes not in (0, int(size[1])):
            raise DataError(f"{self.url} ignores ranges or is not the expected archive")
        self.size_bytes = int(size[1])

    def _check_status(self, response: Any) -> None:
        retries.check_status(response.status_code, response.headers)

    def _client(self) -> tuple[Any, dict[str, str]]:
        """A session of requests or httpx, and the headers that it has to send."""
        return self._session, {}

    @functools.cached_property
    def _session(self) -> requests.Session:
        return requests.Session()

    @contextmanager
    def _answer(self, headers: dict[str, str]) -> Iterator[tuple[Any, Any]]:
        """The response, and what gives its body. That is streamed, as it might be 6 GB."""
        session, own = self._client()
        headers = headers | own | {"Accept-Encoding": "identity"}
        timeout_s = (retries.CONNECT_TIMEOUT_S, retries.READ_TIMEOUT_S)
        try:
            if isinstance(session, requests.Session):
                with session.get(self.url, headers=headers, timeout=timeout_s, stream=True) as got:
                    yield got, got.iter_content
            else:
                with session.stream("GET", self.url, headers=headers, timeout=timeout_s) as got:
                    yield got, got.iter_bytes
        except DataError:
            raise
        except Exception as error:
            connected = type(error).__name__ in _ERRORS_ONCE_CONNECTED or retries.has_hung_up(error)
            is_there = connected or self._has_answered
            raise (BusyError if is_there else DataError)(f"{self.url}: {error}") from error
