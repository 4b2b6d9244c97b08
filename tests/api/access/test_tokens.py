import json
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from radsift.api import RadsiftError, open_archive
from radsift.api.access import tokens
from radsift.api.access.users import OWNER
from radsift.api.cli import app
from radsift.api.web import logins
from radsift.api.web.server import Listening, create_app, serve_archive
from tests.clients import client_of, token_for


def token(archive, *arguments):
    options = ["--json", "--data", str(archive.folder)]
    done = CliRunner().invoke(app, ["token", *arguments, *options], catch_exceptions=False)
    return json.loads(done.stdout)


def test_a_token_works_on_any_server_until_it_is_revoked(deployed, monkeypatch):
    monkeypatch.setattr(logins, "TRUSTED_SECONDS", 0)
    made = token(deployed, "add", "Alex", "--role", "annotator", "--clinical")
    secret, server = made.pop("token"), create_app(deployed, login=True)
    assert token(deployed, "list") == [made]
    program, person = client_of(server, secret), client_of(server)
    person.post("/signin", data={"token": f" {secret}\n"})
    me = {"name": "Alex", "role": "annotator", "clinical": True, "via": f"token {made['id']}"}
    assert program.get("/api/me").json() == person.get("/api/me").json() == me
    kept = str([deployed.store.notes(shelf) for shelf in ("tokens", "sessions")])
    assert [found for found in (secret, *person.cookies.values()) if found[8:] in kept] == []
    assert token(deployed, "revoke", made["id"]) == {"tokens": 1, "sign_ins": 1}
    assert program.get("/api/me").status_code == person.get("/api/me").status_code == 401


def test_a_users_oldest_sign_ins_give_way_to_new_ones(archive, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_SESSIONS", 2)
    made = [tokens.add_session(archive.store, OWNER, timedelta(1)) for _ in range(3)]
    kept = tokens.grants(archive.store, tokens.SESSIONS)
    assert [grant.key for grant in kept] == list(map(tokens.key_of, made[1:]))


def test_a_known_token_costs_no_trip_to_the_store(archive, monkeypatch):
    monkeypatch.setattr(logins, "TRUSTED_SECONDS", 1_000)
    client = client_of(create_app(archive, login=True), token_for(archive, "reader"))
    client.get("/api/me")
    archive.store.close()
    assert client.get("/api/me").json()["name"] == "reader"


@pytest.mark.parametrize("login", [False, True])
def test_an_expired_or_unknown_token_is_refused_even_on_loopback(archive, login):
    for secret in (token_for(archive, "reader", days=-1), "radsift_guess"):
        reply = client_of(create_app(archive, login=login), secret).get("/api/search")
        assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize(
    ("listening", "settings"),
    [
        (Listening(0, "0.0.0.0"), {}),
        (Listening(0, ""), {}),
        (Listening(0, "::"), {}),
        (Listening(0, login=True), {}),
        (Listening(0), {"public_url": "https://radsift.example"}),
    ],
)
def test_a_shared_server_does_not_start_without_a_way_to_log_in(tmp_path, listening, settings):
    with open_archive(tmp_path, **settings) as archive:
        token_for(archive, "reader", days=-1)
        with pytest.raises(RadsiftError, match="needs authentication"):
            serve_archive(archive, listening, pytest.fail)
