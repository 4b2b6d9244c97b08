"""Clients of a server that runs in the test's own process."""

from datetime import timedelta

from starlette.testclient import TestClient

from radsift.api.access.tokens import add_token
from radsift.api.web.server import create_app


def token_for(archive, role, *, clinical=False, name=None, days=1):
    return add_token(archive.store, name or role, role, timedelta(days), clinical=clinical)[0]


def client_of(app, token=None, base_url="http://localhost"):
    headers = {"authorization": f"Bearer {token}"} if token else {}
    return TestClient(app, base_url, headers=headers, follow_redirects=False)


def client_for(archive, role, **options):
    return client_of(create_app(archive, login=True), token_for(archive, role, **options))
