"""Health, readiness and metrics: on the web server, and on a worker's own port."""

import errno
import socket
import threading
import time
from collections.abc import Callable

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, Histogram, generate_latest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from radsift.classifiers.errors import RadsiftError

_REQUEST_SECONDS = Histogram("radsift_http_seconds", "Time to answer", ["route", "status"])


def probe_routes(
    is_ready: Callable[[], bool], check_metrics: Callable[[], None] = lambda: None
) -> list[Route]:
    """Healthy means alive, so that an outage elsewhere restarts nothing. Ready means of use."""

    def readiness(_: object) -> Response:
        return PlainTextResponse("ready") if is_ready() else PlainTextResponse("not ready", 503)

    def metrics(_: object) -> Response:
        check_metrics()
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return [
        Route("/healthz", lambda _: PlainTextResponse("ok")),
        Route("/readyz", readiness),
        Route("/metrics", metrics),
    ]


def serve_probes(host: str, port: int, is_ready: Callable[[], bool]) -> str:
    """In the background. Returns the address."""
    listener = listen(host, port)
    config = uvicorn.Config(
        Starlette(routes=probe_routes(is_ready)), log_config=None, access_log=False
    )
    threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
    return address_of(listener)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise RadsiftError(
            f"Port {port} of {host} cannot be used ({error.strerror}); try {option}."
        ) from error
    # asyncio sets this only on sockets that it made. Without it, each reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket, *, tls: bool = False) -> str:
    host, port, *_ = listener.getsockname()
    return f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def route_pattern(scope: Scope) -> str:
    """Rather than the path, so that no id or search word reaches the metrics or the audit log."""
    return getattr(scope.get("route"), "path", "other")


class Timed:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def timed_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                _REQUEST_SECONDS.labels(route_pattern(scope), message["status"]).observe(
                    time.perf_counter() - start
                )
            await send(message)

        await self._app(scope, receive, timed_send)
