"""A real OpenID Connect provider on loopback: oidc-provider-mock."""

import warnings
from contextlib import contextmanager
from operator import attrgetter

import pytest
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request

with warnings.catch_warnings(record=True):
    from oidc_provider_mock import User, _app, run_server_in_thread


@contextmanager
def providing(claims_by_subject):
    """Its address."""
    people = [User(sub=subject, claims=claims) for subject, claims in claims_by_subject.items()]
    with (
        pytest.MonkeyPatch.context() as patch,
        run_server_in_thread(require_nonce=True, user_claims=people) as server,
    ):
        issuer = f"http://localhost:{server.server_port}"
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        # Its last release for Python 3.11 was written for older names in Authlib's server side.
        for name in ("data", "redirect_uri"):
            moved = property(attrgetter(f"payload.{name}"))
            patch.setattr(FlaskOAuth2Request, name, moved, raising=False)
        for name, method in {
            "get_client_claims": lambda _, client: {"iss": issuer, "aud": [client.get_client_id()]},
            "resolve_client_private_key": lambda *_: _app.storage.jwk.as_dict(is_private=True),
        }.items():
            patch.setattr(_app.OpenIDCode, name, method)
        yield issuer
