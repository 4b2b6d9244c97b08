"""Signing in through an OpenID Connect provider: the code flow with PKCE, by Authlib."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth

from radsift.api.access.users import ROLES, ForbiddenError, User
from radsift.classifiers.errors import UnavailableError
from radsift.search.settings import Permission, Settings

CALLBACK = "/signin/callback"

_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class Attempt:
    """What ties the provider's answer to the browser that asked."""

    state: str
    nonce: str
    verifier: str


class Provider:
    """Its address comes from the settings alone. It is first asked when someone signs in."""

    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_issuer
        self._settings, secret = settings, settings.oidc_client_secret
        self._callback = f"{settings.public_url}{CALLBACK}"
        discovery = f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration"
        self._client: Any = OAuth().register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=secret.get_secret_value() if secret else None,
            server_metadata_url=discovery,
            client_kwargs={
                "scope": " ".join(dict.fromkeys(["openid", *settings.oidc_scopes])),
                "code_challenge_method": "S256",
                "timeout": _TIMEOUT_SECONDS,
            },
        )

    async def begin(self) -> tuple[str, Attempt]:
        """Where to send the browser."""
        with _refusing():
            made = await self._client.create_authorization_url(self._callback)
        return made["url"], Attempt(made["state"], made["nonce"], made["code_verifier"])

    async def finish(self, attempt: Attempt, code: str) -> User:
        audience = {"aud": {"essential": True, "value": self._settings.oidc_client_id}}
        with _refusing():
            token = await self._client.fetch_access_token(
                self._callback, code=code, code_verifier=attempt.verifier
            )
            claims = await self._client.parse_id_token(token, attempt.nonce, audience)
        if not claims:
            raise ForbiddenError("The provider sent no ID token.")
        return user_of(claims, self._settings)

    async def leaving_url(self) -> str | None:
        with _refusing():
            url: str | None = (await self._client.load_server_metadata()).get(
                "end_session_endpoint"
            )
        return url


def user_of(claims: Mapping[str, Any], settings: Settings) -> User:
    """An account at the provider is not enough: the person must be in a group that has a role."""
    listed: Any = claims.get(settings.oidc_claim)
    if listed is None:
        listed = claims
        for part in settings.oidc_claim.split("."):
            listed = listed.get(part) if isinstance(listed, Mapping) else None
    groups = listed if isinstance(listed, list) else [listed]

    def holds(permission: Permission) -> bool:
        default = () if settings.oidc_groups else (f"radsift-{permission}",)
        return any(group in groups for group in settings.oidc_groups.get(permission, default))

    name = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    if not (roles := [role for role in ROLES if holds(role)]):
        raise ForbiddenError(f"{name} is in no group that may use Radsift; ask its administrator.")
    return User(name=name, role=roles[-1], clinical=holds("clinical"), via=f"oidc {claims['sub']}")


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        raise ForbiddenError(f"The sign-in failed ({str(error).strip(' :.')}).") from error
    except (httpx2.HTTPError, ValueError) as error:
        raise UnavailableError("The sign-in provider does not answer as it should.") from error
