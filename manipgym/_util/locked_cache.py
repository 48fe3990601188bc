"""A cache for what envs share, such as scenes, which a vector env's threads all ask for at once."""

import functools
import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

Maker = TypeVar("Maker", bound=Callable[..., Any])


class _Slot:
    def __init__(self) -> None:
        self.value: Any = None
        self.locks_by_process: dict[int, threading.Lock] = {}  # a fork may inherit a held one


def locked_cache(most_kept: int) -> Callable[[Maker], Maker]:
    """As `lru_cache`, but a thread waits for what another is making, and makes no second one."""

    def decorate(make: Maker) -> Maker:
        slot_for = functools.lru_cache(most_kept)(lambda *key: _Slot())

        @functools.wraps(make)
        def shared(*key: Hashable) -> Any:
            slot = slot_for(*key)
            if slot.value is None:
                with slot.locks_by_process.setdefault(os.getpid(), threading.Lock()):
                    if slot.value is None:
                        slot.value = make(*key)
            return slot.value

        return cast(Maker, shared)

    return decorate
