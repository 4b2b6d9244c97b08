"""What every request passes before its route, and every reply after it."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from radsift.api.access.audit import Access, log_access
from radsift.api.access.users import VISIT, Visit
from radsift.api.web.limits import Bodies, check_address
from radsift.api.web.logins import Logins
from radsift.api.web.probes import route_pattern
from radsift.api.web.refusals import refusal
from radsift.api.web.sites import Site, client_address
from radsift.classifiers.errors import RadsiftError, UnavailableError

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; "
        b"form-action 'self'; frame-ancestors 'none'",
    ),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]
_TLS_ONLY = (b"strict-transport-security", b"max-age=31536000")
_CACHING, _NOT_KEPT = b"cache-control", b"no-store"


class _UnloggedError(Exception):
    """Stops a route whose reply has been replaced."""


class Guard:
    def __init__(self, app: ASGIApp, site: Site, logins: Logins, audit_folder: Path) -> None:
        self._app, self._site, self._logins, self._audit_folder = app, site, logins, audit_folder
        self._bodies = Bodies()
        self._headers = [*_HEADERS, _TLS_ONLY] if site.has_tls else _HEADERS

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            # No route speaks WebSocket, and one that did would have no user here.
            if scope["type"] == "lifespan":
                await self._app(scope, receive, send)
            return
        headers = dict(scope["headers"])
        try:
            check_address(scope)
            self._site.check(scope, headers)
            visit = Visit(await self._logins.admit(scope, headers))
            body = self._bodies.limit(scope, headers, receive)
        except (HTTPException, RadsiftError) as error:
            await self._refuse(scope, receive, send, error)
            return
        status = 500

        async def send_when_logged(message: Message) -> None:
            nonlocal status
            if starts := message["type"] == "http.response.start":
                status = message["status"]
            try:
                is_clinical = self._log(scope, visit, status)
            except UnavailableError as error:
                if starts:
                    await self._refuse(scope, receive, send, error)
                raise _UnloggedError from error
            if starts:
                message["headers"] = self._completed(message["headers"], is_clinical=is_clinical)
            await send(message)

        previous = VISIT.set(visit)
        try:
            await self._app(scope, body or receive, send_when_logged)
        except _UnloggedError:
            pass
        finally:
            VISIT.reset(previous)
            if body:
                body.release()
            # A route that crashed may have changed something first.
            with suppress(UnavailableError):
                self._log(scope, visit, status)

    def _log(self, scope: Scope, visit: Visit, status: int) -> bool:
        """Whether there were clinical records to log since the last time."""
        if not (visit.read or visit.changed or visit.withheld):
            return False
        access = Access(
            time=datetime.now(UTC),
            user=visit.user.name,
            via=visit.user.via,
            address=client_address(scope),
            action=f"{scope['method']} {route_pattern(scope)}",
            status=status,
            read=sorted(visit.read - visit.changed),
            changed=sorted(visit.changed),
            withheld=sorted(visit.withheld),
        )
        # A reply to a user from whom records are withheld must not differ on their account.
        is_shown = not visit.withheld
        visit.read, visit.changed, visit.withheld = set(), set(), set()
        try:
            log_access(self._audit_folder, access)
        except UnavailableError:
            if is_shown:
                raise
        return is_shown

    def _completed(
        self, given: list[tuple[bytes, bytes]], *, is_clinical: bool
    ) -> list[tuple[bytes, bytes]]:
        """A clinical reply stays out of the browser's cache, where it would be read unlogged."""
        if is_clinical:
            given = [(name, value) for name, value in given if name != _CACHING]
        if (is_clinical or self._site.needs_login) and all(name != _CACHING for name, _ in given):
            return [*given, *self._headers, (_CACHING, _NOT_KEPT)]
        return [*given, *self._headers]

    async def _refuse(self, scope: Scope, receive: Receive, send: Send, error: Exception) -> None:
        response = refusal(scope, error)
        response.raw_headers = self._completed(response.raw_headers, is_clinical=False)
        await response(scope, receive, send)
