"""Signing in and out, against a real provider on loopback."""

import socket
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from radsift.api import open_archive
from radsift.api.access.provider import user_of
from radsift.api.web.server import create_app
from radsift.search.settings import Settings
from tests.clients import client_of, token_for
from tests.provider import providing

# The provider's, which runs in this process.
pytestmark = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")

PUBLIC = "https://radsift.example"
PEOPLE = {
    "1": {"email": "sam@x.example", "groups": ["radsift-reader", "radsift-clinical"]},
    "2": {"groups": ["radsift-clinical"]},
}


@pytest.fixture(scope="module")
def issuer():
    with providing(PEOPLE) as address:
        yield address


@pytest.fixture
def site(issuer, tmp_path):
    settings = {"public_url": PUBLIC, "oidc_issuer": issuer, "oidc_client_secret": "secret"}
    with open_archive(tmp_path, **settings) as opened:
        yield opened


@pytest.fixture
def person(site):
    return client_of(create_app(site), base_url=PUBLIC)


def callback(person, form, back="/", change=lambda url: url):
    """Where the provider sends the browser after this answer to its form."""
    url = person.get("/signin/provider", params={"back": back}).headers["location"]
    assert "code_challenge_method=S256" in url
    return httpx.post(change(url), data=form).headers["location"]


def test_a_person_signs_in_returns_to_their_search_and_signs_out(person, site, issuer):
    [back] = parse_qs(urlsplit(person.get("/?q=a+b.c").headers["location"]).query)["back"]
    reply = person.get(callback(person, {"sub": "1"}, back))
    assert reply.headers["location"] == "/?q=a+b.c"
    cookie = reply.headers.get_list("set-cookie")[0]
    assert cookie.startswith("__Host-")
    assert {"HttpOnly", "Secure", "SameSite=lax"} < set(cookie.split("; "))
    me = {"name": "sam@x.example", "role": "reader", "clinical": True, "via": "oidc 1"}
    stolen = {"cookie": cookie.partition(";")[0]}
    assert client_of(create_app(site)).get("/api/me", headers=stolen).json() == me
    assert person.get("/api/me").headers["cache-control"] == "no-store"
    assert person.post("/signout", headers={"origin": PUBLIC}).status_code == 303
    assert person.get("/api/me", headers=stolen).status_code == 401
    assert person.get("/signin/provider/leave").headers["location"].startswith(issuer)


@pytest.mark.parametrize(
    ("form", "change", "why"),
    [
        ({"sub": "2"}, str, "in no group"),
        ({"action": "deny"}, str, "did not sign you in"),
        ({"sub": "1"}, lambda url: url.replace("nonce=", "nonce=x"), "nonce"),
        ({"sub": "1"}, lambda url: url.replace("state=", "state=x"), "began elsewhere"),
    ],
)
def test_a_sign_in_that_is_not_in_order_lets_nobody_in(person, form, change, why):
    reply = person.get(callback(person, form, change=change))
    assert (reply.status_code, why in reply.text) == (403, True)
    assert person.get("/api/me").status_code == 401


def test_a_provider_that_is_down_leaves_tokens_working(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with open_archive(tmp_path, public_url=PUBLIC, oidc_issuer=down) as site:
            person = client_of(create_app(site), base_url=PUBLIC)
            assert person.get("/signin/provider").status_code == 503
            person.post("/signin", data={"token": token_for(site, "reader")})
            assert person.get("/api/me").status_code == 200


@pytest.mark.parametrize(
    "back", ["//x.example", "/\\x.example", "/\t/x.example", "https://x.example"]
)
def test_signing_in_never_leads_to_another_site(person, site, back):
    reply = person.post("/signin", data={"token": token_for(site, "reader"), "back": back})
    assert reply.headers["location"] == "/"


def test_a_sites_own_groups_replace_the_default_ones():
    settings = Settings(oidc_claim="realm.roles", oidc_groups='{"annotator": "a, b"}')
    user = user_of({"sub": "1", "realm": {"roles": ["b", "radsift-clinical"]}}, settings)
    assert (user.role, user.clinical) == ("annotator", False)
