"""A file on Hugging Face, or ranges of it, through the session of `huggingface_hub`.

The library keeps connections for reuse, and apart between forked processes. It also finds the
token, keeps it from the hosts that the hub redirects to, and obeys HF_HUB_OFFLINE. Its own retries
are not used: before 1.2 they ignore how long the hub asks to wait, and cannot stream an answer.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests

from manipgym.assets import retries
from manipgym.assets.retries import BusyError
from manipgym.assets.settings import DataError

_CHUNK_BYTES, _MAX_WHOLE_BYTES = 1 << 18, 4 << 20
# By name, since the library has been built on requests, httpx and httpx2 in turn.
_ERRORS_ONCE_CONNECTED = ("ReadTimeout", "ReadError", "RemoteProtocolError")


class HubFile:
    def __init__(self, path: str) -> None:
        # The library reads this variable only when it is imported.
        endpoint = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
        self.url = f"{endpoint.rstrip('/')}/{path}"
        self.size_bytes, self._has_answered = 0, False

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
            if response.status_code == 401:
                raise DataError("the hub refuses access (HTTP 401): renew or unset HF_TOKEN")
            retries.check_status(response.status_code, response.headers)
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

    @contextmanager
    def _answer(self, headers: dict[str, str]) -> Iterator[tuple[Any, Any]]:
        """The response, and what gives its body. That is streamed, as it might be 6 GB."""
        from huggingface_hub import get_session  # slow to import, and a full cache needs none of it
        from huggingface_hub.utils import get_token_to_send

        headers = headers | {"Accept-Encoding": "identity"}
        if token := get_token_to_send(None):
            headers["Authorization"] = f"Bearer {token}"
        timeout_s = (retries.CONNECT_TIMEOUT_S, retries.READ_TIMEOUT_S)
        session: Any = get_session()
        try:
            if isinstance(session, requests.Session):  # before 1.0, which LeRobot 0.4 requires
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


class HubRanges(HubFile):
    def __init__(self, path: str, size_bytes: int = 0) -> None:
        """Without a size, it asks the hub for that at once."""
        super().__init__(path)
        self.size_bytes = size_bytes
        if not size_bytes:
            retries.retried(lambda: self._read_once(0, 0))

    def read(self, start: int, count: int) -> bytes:
        """Each range is asked of the hub, since the link that it gives serves no other."""
        last = min(start + count, self.size_bytes) - 1
        return retries.retried(lambda: self._read_once(start, last))

    def _read_once(self, start: int, last: int) -> bytes:
        count = last + 1 - start
        content = self._get({"Range": f"bytes={start}-{last}"}, count)
        if len(content) != count:
            raise BusyError(f"{self.url} sent {len(content)} bytes for {count}")
        return content
