"""viser's server, closed to pages of other origins and to every other host."""

import contextlib
import functools
import io
import ipaddress
import os
import socket
from collections.abc import Callable
from http import HTTPStatus
from typing import Any
from unittest import mock

import viser
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

_FIRST_PORT, _PORTS_TRIED = 8080, 100
# viser's page unpacks itself from inline scripts, and its pictures are blobs.
_CONTENT_POLICY = (
    "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
)
Responder = Callable[[ServerConnection, Request], Response | None]


class Server(viser.ViserServer):
    """It prints its address. Without a port, it takes the first free one from 8080."""

    def __init__(self, host: str | None = None, port: int | None = None) -> None:
        host = (host or os.environ.get("MANIPGYM_VIEW_HOST") or "127.0.0.1").strip().strip("[]")
        listener = _listen(host, os.environ.get("MANIPGYM_VIEW_PORT") if port is None else port)
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback

        def guarded(handler: Any, *_: Any, process_request: Responder, **options: Any) -> Any:
            respond = functools.partial(_respond, process_request, host if is_local else None)
            return serve(handler, sock=listener, process_request=respond, **options)

        # viser has no option for checking a request, and prints a banner of its own.
        with (
            mock.patch("websockets.asyncio.server.serve", guarded),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            super().__init__(host, port, label="manipgym", verbose=False)
        if self.get_port() != port:
            self.stop()
            raise ValueError("This viser cannot be closed to other sites. Install viser 1.1.")
        self.gui.configure_theme(show_logo=False, show_share_button=False)
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        warning = "" if is_local else ". Anyone who can reach that port can use it"
        print(f"The viewer is at {self.url}{warning}", flush=True)

    def request_share_url(self, verbose: bool = True) -> None:
        """No page can have a public tunnel opened."""


def _listen(host: str, wanted: int | str | None) -> socket.socket:
    text = "" if wanted is None else str(wanted).strip()
    if text and not (text.isdecimal() and int(text) < 2**16):
        raise ValueError(f"The viewer's port is {wanted!r}. Give a number from 0 to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [int(text)] if text else range(_FIRST_PORT, _FIRST_PORT + _PORTS_TRIED):
        try:
            return socket.create_server((host, port), family=family)
        except OSError as error:
            failure = error
    raise OSError(
        f"The viewer cannot listen on {host}, port {text or _FIRST_PORT}: {failure.strerror}. "
        "Name an address of this machine, and a free port or 0."
    )


def _respond(
    own: Responder, local_name: str | None, connection: ServerConnection, request: Request
) -> Response | None:
    host = ",".join(request.headers.get_all("Host")).lower()
    is_foreign = any(
        origin.lower().partition("://")[2] != host for origin in request.headers.get_all("Origin")
    )
    # Another site could point a name of its own at loopback, and so be of the same origin.
    name = host.partition("]")[0][1:] if host.startswith("[") else host.partition(":")[0]
    is_misnamed = local_name and name not in (local_name.lower(), "localhost", "127.0.0.1", "::1")
    if is_foreign or is_misnamed:
        return connection.respond(HTTPStatus.FORBIDDEN, "Open the address that was printed.\n")
    if "?" in request.path:  # a link's query could have the page run what another server sends
        response = connection.respond(HTTPStatus.SEE_OTHER, "")
        response.headers["Location"] = "./"
        return response
    if page := own(connection, request):
        page.headers["Content-Security-Policy"] = _CONTENT_POLICY
    return page
