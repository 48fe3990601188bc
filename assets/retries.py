"""Asking a server again when it is busy, for as long as it says."""

import re
import sys
import threading
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

import requests
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from manipgym.assets.settings import DataError

T = TypeVar("T")

CONNECT_TIMEOUT_S = 4
READ_TIMEOUT_S = 60
LONGEST_WAIT_S = 900
PAUSES_S: tuple[float, ...] = (0.5, 1, 2, 4, 8, 8, 8)
"""Before each further try, on top of what the server asks for."""

_announcing = threading.Lock()


class BusyError(DataError):
    """The source is there but did not deliver, so nothing may be taken in place of its data."""

    def __init__(self, message: str, wait_s: float = 0) -> None:
        super().__init__(message)
        self.wait_s = wait_s


def check_status(status: int, headers: Mapping[str, str]) -> None:
    if status in (408, 429) or status >= 500:
        wait_s = _asked_wait_s(headers)
        advice = f", and asks for a wait of {wait_s:.0f} s" if wait_s else ""
        raise BusyError(f"the server is busy (HTTP {status}){advice}", wait_s)
    if status >= 400:
        raise DataError(f"the server answers HTTP {status}")


def _asked_wait_s(headers: Mapping[str, str]) -> float:
    """Hugging Face gives the requests that remain and the time until more: `"name";r=0;t=55`."""
    if spent := re.search(r"\br=0\s*;\s*t=(\d+)", headers.get("RateLimit", "")):
        return float(spent[1])
    try:
        return Retry().parse_retry_after(headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def has_hung_up(error: Exception) -> bool:
    """Whether a server took a request of `requests` and closed. A firewall resets instead."""
    return type(error) is requests.ConnectionError and "RemoteDisconnected" in str(error)


def retried(attempt: Callable[[], T], longest_wait_s: float = LONGEST_WAIT_S) -> T:
    """What `attempt` gives, or its BusyError once the tries are used up or a wait is too long."""
    for pause_s in PAUSES_S:
        try:
            return attempt()
        except BusyError as error:
            if error.wait_s + pause_s > longest_wait_s:
                raise
            is_announced = error.wait_s > 0 and _announcing.acquire(blocking=False)
            try:
                if is_announced:  # by one thread for all that wait
                    tqdm.write(f"Waiting, since {error}.", sys.stderr)
                time.sleep(error.wait_s + pause_s)
            finally:
                if is_announced:
                    _announcing.release()
    return attempt()
