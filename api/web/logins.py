"""Tells whose a request is, by its token or its cookie."""

import time

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.types import Scope

from radsift.api.access.tokens import SESSIONS, TOKENS, Grant, find_grant, key_of
from radsift.api.access.users import NOBODY, OWNER, User
from radsift.api.web.limits import Rate
from radsift.api.web.sites import Headers, Site, client_address
from radsift.search.store import Store

SESSION_COOKIE = "radsift-session"
# The longest that a revoked token goes on working.
TRUSTED_SECONDS = 5
USERS_RATE, OWNERS_RATE, STRANGERS_RATE = 1_000, 5_000, 50

_OPEN_PATHS = ("/healthz", "/readyz", "/signin", "/signout")
_OPEN_FOLDERS = ("/signin/", "/static/")
_MOST_REMEMBERED = 10_000
_CHALLENGE = {"www-authenticate": "Bearer"}


class Logins:
    """Runs in the event loop alone, and so needs no lock."""

    def __init__(self, store: Store, site: Site, requests_per_second: int | None) -> None:
        self.store, self.site = store, site
        self._users = Rate(requests_per_second or (USERS_RATE if site.needs_login else OWNERS_RATE))
        self._strangers = Rate(STRANGERS_RATE)
        self._checked: dict[tuple[str, str], tuple[float, Grant]] = {}

    async def admit(self, scope: Scope, headers: Headers) -> User:
        path, user = scope["path"], None if self.site.needs_login else OWNER
        scheme, _, token = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
        if scheme.lower() == "bearer":
            if not (user := await self._user(TOKENS, token.strip(), scope)):
                raise HTTPException(401, "The token is unknown, expired or revoked.", _CHALLENGE)
        elif not user and (secret := self.session_secret(headers)):
            user = await self._user(SESSIONS, secret, scope)
        if user:
            self._users.count(user.via)
            return user
        self._strangers.count(client_address(scope))
        if path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS):
            return NOBODY
        raise HTTPException(401, "Sign in, or send `Authorization: Bearer TOKEN`.", _CHALLENGE)

    def session_secret(self, headers: Headers) -> str | None:
        cookies = cookie_parser(headers.get(b"cookie", b"").decode("latin-1"))
        return cookies.get(self.site.cookie(SESSION_COOKIE))

    async def end_session(self, secret: str) -> None:
        await run_in_threadpool(self.store.remove_notes, SESSIONS, [key_of(secret)])
        self._checked.pop((SESSIONS, key_of(secret)), None)

    async def _user(self, shelf: str, secret: str, scope: Scope) -> User | None:
        where, now = (shelf, key_of(secret)), time.monotonic()
        if known := self._checked.get(where):
            if now - known[0] < TRUSTED_SECONDS:
                return known[1].user
        else:
            # Wrong secrets must not flood the store.
            self._strangers.count(client_address(scope))
        grant = await run_in_threadpool(find_grant, self.store, *where)
        self._checked.pop(where, None)
        if not grant:
            return None
        if len(self._checked) >= _MOST_REMEMBERED:
            del self._checked[next(iter(self._checked))]
        self._checked[where] = now, grant
        return grant.user
