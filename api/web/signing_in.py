"""The pages for signing in, with a token or through the provider, and for signing out."""

import re
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool

from radsift.api.access.tokens import TOKENS, add_session, find_grant, key_of
from radsift.api.access.users import User
from radsift.api.web.logins import SESSION_COOKIE, Logins
from radsift.api.web.refusals import status_and_message
from radsift.api.web.rendering import render
from radsift.classifiers.errors import RadsiftError
from radsift.search.settings import Settings

if TYPE_CHECKING:
    from radsift.api.access.provider import Provider

_ATTEMPT_COOKIE, _ATTEMPT_SECONDS = "radsift-attempt", 600
_ATTEMPT = re.compile(r"([^.]+)\.([^.]+)\.([^.]+)\.(.*)")
# Browsers read //host and /\host as another site. The length lets it fit in a cookie.
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]{0,1000}")

router = APIRouter(include_in_schema=False)

Text = Annotated[str, Form()]


class Desk:
    """What these pages work with. No other route has the whole store."""

    def __init__(self, logins: Logins, settings: Settings) -> None:
        self.logins, self._settings = logins, settings

    @cached_property
    def provider(self) -> "Provider":
        if not self._settings.oidc_issuer:
            raise HTTPException(404, "No sign-in provider is set.")
        from radsift.api.access.provider import Provider

        return Provider(self._settings)

    def page(self, back: str, error: Exception | None = None, *, left: bool = False) -> Response:
        status, problem = status_and_message(error) if error else (200, None)
        has_provider = bool(self._settings.oidc_issuer)
        context = {"back": _own(back), "problem": problem, "left": left}
        return render("signin.html", status, has_provider=has_provider, **context)

    def welcome(self, user: User, back: str, token: str | None = None) -> Response:
        """The cookie has no date, so closing the browser ends it too."""
        lifetime = timedelta(hours=self._settings.session_hours)
        secret = add_session(self.logins.store, user, lifetime, token)
        return self.with_cookie(RedirectResponse(_own(back), 303), SESSION_COOKIE, secret)

    def with_cookie(
        self, response: Response, name: str, value: str, seconds: int | None = None
    ) -> Response:
        site = self.logins.site
        response.set_cookie(
            site.cookie(name), value, seconds, secure=site.has_tls, httponly=True, samesite="lax"
        )
        return response


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


TheDesk = Annotated[Desk, Depends(_desk)]


@router.get("/signin")
def signin_page(desk: TheDesk, *, back: str = "/", left: bool = False) -> Response:
    return desk.page(back, left=left)


@router.post("/signin")
def sign_in_with_token(desk: TheDesk, token: Text = "", back: Text = "/") -> Response:
    if not (grant := find_grant(desk.logins.store, TOKENS, key_of(token.strip()))):
        return desk.page(back, HTTPException(403, "The token is unknown, expired or revoked."))
    return desk.welcome(grant.user, back, grant.key)


@router.get("/signin/provider")
async def go_to_provider(desk: TheDesk, back: str = "/") -> Response:
    try:
        url, attempt = await desk.provider.begin()
    except RadsiftError as error:
        return desk.page(back, error)
    kept = f"{attempt.state}.{attempt.nonce}.{attempt.verifier}.{quote(_own(back), safe='')}"
    return desk.with_cookie(RedirectResponse(url, 303), _ATTEMPT_COOKIE, kept, _ATTEMPT_SECONDS)


@router.get("/signin/callback")
async def return_from_provider(
    desk: TheDesk, request: Request, state: str = "", code: str = ""
) -> Response:
    from radsift.api.access.provider import Attempt

    kept = _ATTEMPT.fullmatch(request.cookies.get(desk.logins.site.cookie(_ATTEMPT_COOKIE), ""))
    if not code:
        return desk.page("/", HTTPException(403, "The provider did not sign you in."))
    if not kept or kept[1] != state:
        return desk.page("/", HTTPException(403, "The sign-in expired, or began elsewhere."))
    back = unquote(kept[4])
    try:
        user = await desk.provider.finish(Attempt(kept[1], kept[2], kept[3]), code)
        response = await run_in_threadpool(desk.welcome, user, back)
    except RadsiftError as error:
        response = desk.page(back, error)
    return desk.with_cookie(response, _ATTEMPT_COOKIE, "", 0)


@router.post("/signout")
async def sign_out(desk: TheDesk, request: Request) -> Response:
    if secret := desk.logins.session_secret(dict(request.scope["headers"])):
        await desk.logins.end_session(secret)
    return desk.with_cookie(RedirectResponse("/signin?left=true", 303), SESSION_COOKIE, "", 0)


@router.get("/signin/provider/leave")
async def leave_provider(desk: TheDesk) -> Response:
    if not (url := await desk.provider.leaving_url()):
        raise HTTPException(404, "The provider has no page for signing out; close the browser.")
    return RedirectResponse(url, 303)


def _own(url: str) -> str:
    return url if _OWN_PAGE.fullmatch(url) else "/"
