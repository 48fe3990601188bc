"""A file known by its content, wherever it is kept."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field

MAX_FILE_BYTES = 512 << 20


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Blob:
    digest: str
    suffix: str
    read: Callable[[], bytes] = field(compare=False, repr=False)
    common: bool = field(default=False, compare=False)
    """Used by many tasks, so that its decoded form is kept, on disk and by each process."""
    lasting: bool = field(default=False, compare=False)
    """Used by few tasks but by every run of them, so that its decoded form is kept on disk."""

    @classmethod
    def of(cls, content: bytes, suffix: str) -> "Blob":
        return cls(sha256(content), suffix, lambda: content)

    @property
    def file_name(self) -> str:
        return self.digest + self.suffix
