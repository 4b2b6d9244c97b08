"""The application, and running it."""

import ipaddress
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from radsift.api.access import tokens, users
from radsift.api.access.views import ArchiveView
from radsift.api.archive import Archive
from radsift.api.web import (
    collection_endpoints,
    collection_pages,
    endpoints,
    lesion_endpoints,
    lesion_pages,
    pages,
    signing_in,
    wording,
)
from radsift.api.web.guard import Guard
from radsift.api.web.logins import Logins
from radsift.api.web.probes import Timed, address_of, listen, probe_routes
from radsift.api.web.refusals import refusal
from radsift.api.web.sites import Site
from radsift.classifiers.errors import RadsiftError
from radsift.search.caches import follow_erasures
from radsift.search.generations import live
from radsift.search.store import Criteria


@dataclass(frozen=True)
class Listening:
    port: int
    host: str = "127.0.0.1"
    login: bool = False  # Even on loopback.
    tls_cert: Path | None = None
    tls_key: Path | None = None


def create_app(whole: Archive, *, login: bool = False, tls: bool = False) -> FastAPI:
    settings, public_url = whole.settings, whole.settings.public_url
    has_tls = public_url.startswith("https:") if public_url else tls
    site = Site(login or bool(public_url), has_tls, public_url)
    logins = Logins(whole.store, site, settings.requests_per_second)
    # FastAPI's own documentation pages load scripts from a CDN, so `pages` renders ours.
    app = FastAPI(title="Radsift", version=version("radsift"), docs_url=None, redoc_url=None)
    app.state.archive = archive = ArchiveView(whole)
    app.state.is_ready = lambda: _is_ready(whole, archive)
    clinical = [Depends(_require_clinical)]
    app.include_router(endpoints.router)
    app.include_router(collection_endpoints.router)
    app.include_router(lesion_endpoints.router, dependencies=clinical)
    app.include_router(wording.router)
    app.include_router(pages.router)
    app.include_router(lesion_pages.router, dependencies=clinical)
    app.include_router(collection_pages.router)
    if site.needs_login:
        app.state.desk = signing_in.Desk(logins, settings)
        app.include_router(signing_in.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).resolve().parent / "static"))
    for kind in (RadsiftError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _refusal)
    app.router.routes += probe_routes(app.state.is_ready, lambda: users.require("administrator"))
    app.add_middleware(Guard, site, logins, whole.folder / settings.audit_folder.expanduser())
    app.add_middleware(Timed)
    return app


def serve_archive(archive: Archive, listening: Listening, announce: Callable[[str], None]) -> None:
    settings, tls = archive.settings, bool(listening.tls_cert)
    if listening.tls_key and not tls:
        raise RadsiftError("--tls-key needs --tls-cert.")
    is_shared = not _is_loopback(listening.host)
    login = is_shared or listening.login or bool(settings.public_url)
    if login and not (
        settings.oidc_issuer or any(t.is_live for t in tokens.grants(archive.store, tokens.TOKENS))
    ):
        raise RadsiftError(
            f"Serving {settings.public_url or listening.host} needs authentication; "
            "run `radsift token add NAME`, or set oidc_issuer."
        )
    app = create_app(archive, login=login, tls=tls)
    config = uvicorn.Config(
        app,
        log_level="warning",
        timeout_graceful_shutdown=10,
        server_header=False,
        proxy_headers=login,
        ssl_certfile=listening.tls_cert,
        ssl_keyfile=listening.tls_key,
    )
    try:
        config.load()
    except OSError as error:
        raise RadsiftError(f"The certificate or its key cannot be used: {error}.") from None
    listener = listen(listening.host, listening.port)
    threading.Thread(target=app.state.is_ready, daemon=True).start()
    erasures = (archive.folder, archive.store)
    threading.Thread(target=follow_erasures, args=erasures, daemon=True).start()
    if is_shared and not (tls or (settings.public_url or "").startswith("https:")):
        announce("Without TLS, tokens and images cross the network in the clear; see --tls-cert.")
    announce(f"Radsift is at {address_of(listener, tls=tls)}/ (Ctrl-C stops it)")
    # uvicorn finishes its requests on SIGTERM and then raises it again, for this to handle.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _is_ready(whole: Archive, served: Archive) -> bool:
    """The store answers, and its vectors are loaded."""
    try:
        live(whole.store).match(Criteria(), 0, 0)
        served.engine.catch_up()
    except RadsiftError:
        return False
    return True


async def _require_clinical() -> None:
    """The view hides the records already. This closes what models learned from them, too."""
    users.require_clinical()


def _refusal(request: Request, error: Exception) -> Response:
    return refusal(request.scope, error)
