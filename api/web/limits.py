"""Bounds on the size and the rate of requests. docs/access.md states them."""

import asyncio
from dataclasses import dataclass
from time import monotonic

from starlette.exceptions import HTTPException
from starlette.types import Message, Receive, Scope

from radsift.api.web.sites import Headers

MAX_ADDRESS_BYTES = 32 << 10
MAX_BODY_BYTES = 1 << 20
MAX_UPLOAD_BYTES = 50 << 20
MAX_HELD_BYTES = 400 << 20
MAX_SILENCE_SECONDS = 60
BURST_SECONDS = 5

_TAKE_UPLOADS = ("/", "/api/search", "/draw", "/api/frames", "/api/lesions", "/api/lesions/search")
_ALWAYS_TAKEN_BYTES = 64 << 10
_MOST_CLIENTS = 10_000
_SOON = {"retry-after": "1"}


def check_address(scope: Scope) -> None:
    if len(scope["path"]) + len(scope["query_string"]) > MAX_ADDRESS_BYTES:
        raise HTTPException(414, f"The address is longer than {MAX_ADDRESS_BYTES >> 10} KiB.")


class Rate:
    """A token bucket for each client, kept as the time at which it will be full again."""

    def __init__(self, per_second: int) -> None:
        self._per_second = per_second
        self._full_at: dict[str, float] = {}

    def count(self, client: str) -> None:
        now = monotonic()
        full_at = max(self._full_at.pop(client, now), now)
        is_empty = full_at - now >= BURST_SECONDS
        self._full_at[client] = full_at if is_empty else full_at + 1 / self._per_second
        if len(self._full_at) > _MOST_CLIENTS:
            del self._full_at[next(iter(self._full_at))]
        if is_empty:
            raise HTTPException(429, f"The limit is {self._per_second:,} requests a second.", _SOON)


@dataclass
class Bodies:
    """Counts the bytes of all the requests that are being read or answered."""

    held_bytes: int = 0

    def limit(self, scope: Scope, headers: Headers, receive: Receive) -> "Body | None":
        declared = headers.get(b"content-length", b"")
        if not declared and b"transfer-encoding" not in headers:
            return None
        most = MAX_UPLOAD_BYTES if scope["path"] in _TAKE_UPLOADS else MAX_BODY_BYTES
        if declared.isdigit() and int(declared) > most:
            raise _too_large(most)
        return Body(self, receive, most)


@dataclass
class Body:
    """Stands in for `receive`, since a chunked body declares no length."""

    _all: Bodies
    _receive: Receive
    _most_bytes: int
    _bytes: int = 0
    _is_whole: bool = False

    async def __call__(self) -> Message:
        try:
            async with asyncio.timeout(None if self._is_whole else MAX_SILENCE_SECONDS):
                message = await self._receive()
        except TimeoutError:
            raise HTTPException(408, "The request's body stopped coming.") from None
        self._is_whole, size = not message.get("more_body"), len(message.get("body", b""))
        self._bytes += size
        self._all.held_bytes += size
        if self._bytes > self._most_bytes:
            raise _too_large(self._most_bytes)
        if self._bytes > _ALWAYS_TAKEN_BYTES and self._all.held_bytes > MAX_HELD_BYTES:
            raise HTTPException(503, "Too many uploads are under way; try again.", _SOON)
        return message

    def release(self) -> None:
        self._all.held_bytes -= self._bytes


def _too_large(most_bytes: int) -> HTTPException:
    return HTTPException(413, f"The request is larger than {most_bytes >> 20} MiB.")
