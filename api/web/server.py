"""The application, and running it on loopback."""

import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from radsift.api.archive import Archive
from radsift.api.web import (
    collection_endpoints,
    collection_pages,
    endpoints,
    lesion_endpoints,
    lesion_pages,
    pages,
    wording,
)
from radsift.api.web.guard import Guard
from radsift.api.web.probes import Timed, listen, probe_routes
from radsift.api.web.rendering import render
from radsift.classifiers.errors import RadsiftError, UnavailableError
from radsift.search.collections import UnknownCollectionError
from radsift.search.engine import UnknownRecordError
from radsift.search.generations import live
from radsift.search.query import explain
from radsift.search.store import Criteria

LOOPBACK = "127.0.0.1"

_FETCHED_PAGES = ("/", "/draw")  # A script posts to these, and shows a refusal itself.


def create_app(archive: Archive) -> FastAPI:
    # FastAPI's own documentation pages load scripts from a CDN, so `pages` renders ours.
    app = FastAPI(title="Radsift", version=version("radsift"), docs_url=None, redoc_url=None)
    app.state.archive = archive
    app.include_router(endpoints.router)
    app.include_router(collection_endpoints.router)
    app.include_router(lesion_endpoints.router)
    app.include_router(wording.router)
    app.include_router(pages.router)
    app.include_router(lesion_pages.router)
    app.include_router(collection_pages.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).resolve().parent / "static"))
    for kind in (RadsiftError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refusal)
    app.router.routes += probe_routes(lambda: _is_ready(archive))
    app.add_middleware(Timed)
    app.add_middleware(Guard)
    return app


def serve_archive(archive: Archive, port: int, announce: Callable[[str], None]) -> None:
    listener = listen(LOOPBACK, port)
    config = uvicorn.Config(create_app(archive), log_level="warning", timeout_graceful_shutdown=10)
    threading.Thread(target=_is_ready, args=(archive,), daemon=True).start()
    announce(f"Radsift is at http://{LOOPBACK}:{listener.getsockname()[1]}/ (Ctrl-C stops it)")
    # uvicorn finishes its requests on SIGTERM and then raises it again, for this to handle.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _is_ready(archive: Archive) -> bool:
    """The store answers, and its vectors are loaded."""
    try:
        archive.engine.catch_up()
        live(archive.store).match(Criteria(), 0, 0)
    except RadsiftError:
        return False
    return True


def _refusal(request: Request, error: Exception) -> Response:
    status, message, path = 400, str(error), request.url.path
    if isinstance(error, RequestValidationError):
        status, message = 422, f"Bad request: {explain(error)}."
    elif isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, UnknownRecordError | UnknownCollectionError):
        status = 404
    elif isinstance(error, UnavailableError):
        status = 503
    if path.startswith("/api/") or (request.method == "POST" and path in _FETCHED_PAGES):
        return JSONResponse({"detail": message}, status, getattr(error, "headers", None))
    return render("error.html", status, message=message)
