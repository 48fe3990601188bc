"""A file on Hugging Face, or ranges of it, through the session of `huggingface_hub`.

The library keeps connections for reuse, and apart between forked processes. It also finds the
token, keeps it from the hosts that the hub redirects to, and obeys HF_HUB_OFFLINE. Its own retries
are not used: before 1.2 they ignore how long the hub asks to wait, and cannot stream an answer.
"""

import os
from typing import Any

from manipgym.assets.remote_file import RemoteFile
from manipgym.assets.settings import DataError


class HubFile(RemoteFile):
    def __init__(self, path: str) -> None:
        # The library reads this variable only when it is imported.
        endpoint = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
        super().__init__(f"{endpoint.rstrip('/')}/{path}")

    def _check_status(self, response: Any) -> None:
        if response.status_code == 401:
            raise DataError("the hub refuses access (HTTP 401): renew or unset HF_TOKEN")
        super()._check_status(response)

    def _client(self) -> tuple[Any, dict[str, str]]:
        """Before 1.0, which LeRobot 0.4 requires, the session is one of requests."""
        from huggingface_hub import get_session  # slow to import, and a full cache needs none of it
        from huggingface_hub.utils import get_token_to_send

        token = get_token_to_send(None)
        return get_session(), {"Authorization": f"Bearer {token}"} if token else {}


class HubRanges(HubFile):
    def __init__(self, path: str, size_bytes: int = 0) -> None:
        """Without a size, it asks the hub for that at once."""
        super().__init__(path)
        self.size_bytes = size_bytes
        if not size_bytes:
            self.find_size()
