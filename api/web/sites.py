"""How people reach this server, and keeping other web sites away from it."""

import re
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.types import Scope

# As they came, with names in lower case.
Headers = dict[bytes, bytes]

_LOCAL_HOST = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_FROM_A_PROXY = frozenset(
    [b"forwarded", b"via", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip"]
)


@dataclass(frozen=True)
class Site:
    needs_login: bool
    has_tls: bool
    public_url: str | None

    def check(self, scope: Scope, headers: Headers) -> None:
        host = headers.get(b"host", b"")
        # With logins the name does not matter: a browser sends a cookie to its own host alone.
        if not self.needs_login:
            # A site that points its own name at 127.0.0.1 still sends that name as the Host.
            if not _LOCAL_HOST.fullmatch(host):
                raise HTTPException(403, "Without logins, this server answers only as localhost.")
            if not _FROM_A_PROXY.isdisjoint(headers):
                raise HTTPException(403, "Behind a proxy this server needs logins; set public_url.")
        # Following a link is harmless, as no GET changes anything and the other site sees no reply.
        if scope["method"] == "GET" and headers.get(b"sec-fetch-dest") == b"document":
            return
        origin = headers.get(b"origin")
        own = self.public_url or f"{scope['scheme']}://{host.decode('latin-1')}"
        # Images and scripts come with no Origin, and another port counts as the same site.
        if headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site") or (
            origin is not None and origin.decode("latin-1") != own
        ):
            raise HTTPException(403, f"Only pages of {own} may ask this server.")

    def cookie(self, name: str) -> str:
        """The prefix has browsers refuse a cookie of this name from a sibling domain."""
        return f"__Host-{name}" if self.has_tls else name


def client_address(scope: Scope) -> str:
    return str((scope.get("client") or ("",))[0])
