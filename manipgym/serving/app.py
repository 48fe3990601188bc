"""The HTTP routes, and the server that runs them."""

import contextlib
import json
import os
import socket
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from manipgym._util import choices
from manipgym.envs.render.choice import RENDERERS
from manipgym.registry.ebench.versions import VERSIONS
from manipgym.serving.replay_layer import OPERATIONS, worker_names
from manipgym.serving.simulator import Simulator

MAX_BODY_BYTES = 16 << 20
_PICKLE = "application/octet-stream"


def serve(
    jobs: str | Iterable[str] = (),
    *,
    out: str | os.PathLike[str] = "saved/eval_results",
    run_id: str | None = None,
    host: str = "127.0.0.1",
    port: int = 8087,
    trace: bool = False,
    renderer: str | None = None,
    version: int = 0,
) -> None:
    """Serve the EBench proxy to EBench's own clients, until interrupted.

    Args:
        jobs: What to start with, such as "ebench/generalist/val_unseen". Clients may submit more.
        out: The folder for the results.
        run_id: The name of the results of `jobs`. The same one resumes. By default the time.
        host: The address to listen on. There is no authentication.
        port: 0 takes any free one.
        trace: Log and film what EBench's own server hides, such as clipped steps and failed IK.
        renderer: "cpu" (default), "gl" or "auto". A resumed job keeps its own.
        version: Of the proxy, for every job: 1 has the solid robot and the unseen shapes.
    """
    version = choices.between(0, len(VERSIONS) - 1, "version", version)
    renderer = renderer and choices.choose("renderer", renderer, RENDERERS)
    address, paths = (host, choices.between(0, 65535, "port", port)), choices.names(jobs)
    if run_id is not None and not paths:
        raise ValueError("run_id needs a job, such as ebench/generalist/val_unseen.")
    simulator = Simulator(Path(out).expanduser(), renderer, traced=trace, version=version)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server(address, family=family) as listener, contextlib.closing(simulator):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if paths:
            simulator.start_job(paths, run_id)
        what = f"version {version} of the EBench proxy" if version else "the EBench proxy"
        print(f"Serving {what} at http://{host}:{listener.getsockname()[1]}", flush=True)
        uvicorn.Server(uvicorn.Config(app_of(simulator), log_level="warning")).run([listener])


def app_of(simulator: Simulator) -> Starlette:
    def control(act: Callable[[dict[str, Any]], None]) -> Callable[[bytes], Response]:
        def answer(body: bytes) -> Response:
            act(_data_in(body))
            return JSONResponse({"data": {"success": True}})

        return answer

    def plain(operation: str) -> Callable[[bytes], Response]:
        return lambda body: Response(simulator.operate(operation, body, None), media_type=_PICKLE)

    def reliable(body: bytes) -> Response:
        status, envelope = simulator.replay_layer.answer(body)
        return Response(envelope, status, media_type=_PICKLE)

    gets: dict[str, Callable[[bytes], Response]] = {
        "docs": lambda _: PlainTextResponse(
            "manipgym's proxy of EBench. Its scores are not EBench's."
        ),
        "status": lambda _: JSONResponse({"data": simulator.status()}),
        "request_protocol": lambda _: JSONResponse(simulator.replay_layer.discovery()),
    }
    posts = {
        "start_new_job": control(
            lambda d: simulator.start_job(d.get("config_path"), d.get("run_id"))
        ),
        "create_workers": control(lambda data: simulator.create(worker_names(data))),
        "kill": control(lambda data: simulator.kill(worker_names(data))),
        "reliable_request": reliable,
        **{operation: plain(operation) for operation in OPERATIONS},
    }
    routes = [
        Route(f"/{name}", _endpoint(answer), methods=[method])
        for method, answers in (("GET", gets), ("POST", posts))
        for name, answer in answers.items()
    ]
    return Starlette(
        routes=routes,
        exception_handlers=dict.fromkeys((HTTPException, OSError, ValueError, 500), _refusal),
    )


def _endpoint(answer: Callable[[bytes], Response]) -> Callable[[Request], Any]:
    async def endpoint(request: Request) -> Response:
        if "origin" in request.headers:  # a page in the user's browser can reach loopback too
            raise HTTPException(403, "Web pages may not call this server.")
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, f"A body may have {MAX_BODY_BYTES >> 20} MB. Send less.")
        return await run_in_threadpool(answer, bytes(body))

    return endpoint


def _data_in(body: bytes) -> dict[str, Any]:
    with contextlib.suppress(KeyError, RecursionError, TypeError, ValueError):
        if isinstance(data := json.loads(body)["data"], dict):
            return data
    raise ValueError('The body must be JSON of the form {"data": {...}}.')


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code)
    return JSONResponse(
        {"detail": str(error)[:2000]}, 400 if isinstance(error, ValueError) else 500
    )
