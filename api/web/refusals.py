"""An error as a reply: JSON for programs and scripts, and a page for people."""

from urllib.parse import quote, urlencode

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import Scope

from radsift.api.access.users import ForbiddenError
from radsift.api.web.rendering import render
from radsift.classifiers.errors import UnavailableError
from radsift.search.collections import UnknownCollectionError
from radsift.search.engine import UnknownRecordError
from radsift.search.query import explain

_FOR_PROGRAMS = ("/api/", "/metrics", "/openapi.json")
_FETCHED_PAGES = ("/", "/draw")  # A script posts to these, and shows a refusal itself.


def refusal(scope: Scope, error: Exception) -> Response:
    status, message = status_and_message(error)
    path, method, headers = scope["path"], scope["method"], getattr(error, "headers", None)
    if path.startswith(_FOR_PROGRAMS) or (method == "POST" and path in _FETCHED_PAGES):
        return JSONResponse({"detail": message}, status, headers)
    if status == 401 and b"authorization" not in dict(scope["headers"]):
        query = scope["query_string"].decode("latin-1")
        back = quote(path) + (f"?{query}" if query else "") if method == "GET" else "/"
        return RedirectResponse(f"/signin?{urlencode({'back': back})}", 303)
    page = render("error.html", status, message=message)
    page.headers.update(headers or {})
    return page


def status_and_message(error: Exception) -> tuple[int, str]:
    status, message = 400, str(error)
    if isinstance(error, RequestValidationError):
        status, message = 422, f"Bad request: {explain(error)}."
    elif isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, UnknownRecordError | UnknownCollectionError):
        status = 404
    elif isinstance(error, ForbiddenError):
        status = 403
    elif isinstance(error, UnavailableError):
        status = 503
    # JSON can name half a character, which UTF-8 cannot carry back.
    return status, message.encode(errors="replace").decode()
