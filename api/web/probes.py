"""Health, readiness and metrics: on the web server, and on a worker's own port."""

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


def probe_routes(is_ready: Callable[[], bool]) -> list[Route]:
    """Healthy means alive, so that an outage elsewhere restarts nothing. Ready means of use."""

    def readiness(_: object) -> Response:
        return PlainTextResponse("ready") if is_ready() else PlainTextResponse("not ready", 503)

    return [
        Route("/healthz", lambda _: PlainTextResponse("ok")),
        Route("/readyz", readiness),
        Route("/metrics", lambda _: Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)),
    ]


def serve_probes(host: str, port: int, is_ready: Callable[[], bool]) -> str:
    """In the background. Returns the address."""
    listener = listen(host, port)
    config = uvicorn.Config(
        Starlette(routes=probe_routes(is_ready)), log_config=None, access_log=False
    )
    threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
    return f"http://{host}:{listener.getsockname()[1]}"


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise RadsiftError(f"Port {port} cannot be used ({error.strerror}); try --port.") from error
    # asyncio sets this only on sockets that it made. Without it, each reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Timed:
    """Labels by the route's pattern, so that no id or search word reaches the metrics."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def timed_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                _REQUEST_SECONDS.labels(route, message["status"]).observe(
                    time.perf_counter() - start
                )
            await send(message)

        await self._app(scope, receive, timed_send)
