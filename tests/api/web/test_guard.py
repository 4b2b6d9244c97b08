"""Other sites, proxies, limits, and whatever else may be sent."""

import socket

import pytest

from radsift.api import open_archive
from radsift.api.web import limits
from radsift.api.web.server import create_app
from tests.clients import client_for, client_of, token_for

FROM_ELSEWHERE = {"sec-fetch-site": "cross-site"}


@pytest.fixture(scope="module")
def client(library):
    return client_of(create_app(library))


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("GET", {"host": "[::1]:80"}, 200),
        ("GET", FROM_ELSEWHERE | {"sec-fetch-dest": "document"}, 200),
        ("GET", FROM_ELSEWHERE | {"sec-fetch-dest": "image"}, 403),
        ("GET", FROM_ELSEWHERE | {"sec-fetch-dest": "iframe"}, 403),
        ("GET", {"sec-fetch-site": "same-site", "sec-fetch-dest": "script"}, 403),
        ("GET", {"host": "localhost.site.example", "sec-fetch-dest": "document"}, 403),
        ("GET", {"host": "site.example@localhost"}, 403),
        ("GET", {"x-forwarded-for": "192.0.2.1"}, 403),
        ("POST", FROM_ELSEWHERE | {"sec-fetch-dest": "document"}, 403),
        ("POST", {"origin": "http://localhost:3000"}, 403),
        ("POST", {"origin": "null"}, 403),
    ],
)
def test_another_site_may_link_here_and_no_more(client, method, headers, status):
    reply = client.request(method, "/collections", headers=headers)
    assert reply.status_code == status
    assert "default-src 'self'" in reply.headers["content-security-policy"]


def test_behind_a_proxy_only_the_public_origin_may_post(tmp_path):
    with open_archive(tmp_path, public_url="HTTPS://Radsift.example:443/") as archive:
        client = client_of(create_app(archive), token_for(archive, "annotator"))
        for origin, status in (("https://radsift.example", 200), ("http://localhost", 403)):
            headers = {"origin": origin, "x-forwarded-for": "192.0.2.1"}
            reply = client.post("/api/collections", json={"name": "x"}, headers=headers)
            assert (reply.status_code, "strict-transport-security" in reply.headers) == (
                status,
                True,
            )


def test_a_path_or_url_in_a_request_is_only_ever_a_name(client, library):
    outline = [[0, 0], [9, 0], [9, 9]]
    with socket.create_server(("127.0.0.1", 0)) as bait:
        bait.setblocking(False)
        file = library.folder.parent / "0.jpg"
        for name in (str(file), file.as_uri(), f"http://127.0.0.1:{bait.getsockname()[1]}/"):
            replies = [
                *(client.get(path, params={"like": name}) for path in ("/", "/api/search")),
                *(client.get(p, params={"record": name}) for p in ("/draw", "/collections/save")),
                client.post("/api/lesions", json={"record": name, "outline": outline}),
                client.post("/api/collections", json={"name": "x", "records": [name]}),
                client.get("/static/%2e%2e/server.py"),
            ]
            assert {reply.status_code for reply in replies} == {404}
            assert client.post("/api/search", content=name).status_code == 400
        with pytest.raises(BlockingIOError):
            bait.accept()


@pytest.mark.parametrize(("path", "mib"), [("/api/search", 50), ("/collections/save", 1)])
def test_a_body_that_declares_too_much_is_refused_unread(address, path, mib):
    with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])), 20) as line:
        length = (mib << 20) + 1
        line.sendall(
            f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n\r\n".encode()
        )
        assert line.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize("absurd", [{"spacing_mm": [1e300, 1e300]}, {"rescale_intercept": 1e30}])
def test_a_drawing_with_absurd_numbers_is_refused(client, absurd):
    drawing = {"record": "a", "outline": [[0, 0], [9, 0], [9, 9]]}
    assert client.post("/api/lesions/search", json=drawing | absurd).status_code == 422


def test_a_body_of_undeclared_length_is_cut_off(client):
    assert client.post("/api/collections", content=iter([bytes(1 << 20), b" "])).status_code == 413


def test_uploads_share_a_budget_that_is_given_back(client, library, monkeypatch):
    monkeypatch.setattr(limits, "MAX_HELD_BYTES", 3 << 20)
    image = (library.folder.parent / "0.jpg").read_bytes()
    replies = [client.post("/api/search", content=image + bytes(mib << 20)) for mib in (2, 3, 2)]
    assert [reply.status_code for reply in replies] == [200, 503, 200]


def test_an_address_holds_a_whole_collection_and_not_much_more(client, library):
    ticked = {"record": [library.record("a").id] * 500}
    assert client.get("/collections/save", params=ticked).status_code == 200
    assert client.get("/api/search", params={"q": "x" * 33_000}).status_code == 414


def test_one_users_flood_is_refused_without_holding_up_another(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "monotonic", lambda: now)
    with open_archive(tmp_path, requests_per_second=2) as archive:
        now, flooding = 0, client_for(archive, "reader")
        assert [flooding.get("/api/me").status_code for _ in range(12)] == [200] * 10 + [429] * 2
        assert client_of(flooding.app, token_for(archive, "reader")).get("/api/me").is_success
        now = 1
        assert [flooding.get("/api/me").status_code for _ in range(3)] == [200, 200, 429]


@pytest.mark.parametrize(
    "body",
    [
        '{"name": "\\ud800"}',
        '{"name": "x", "records": ["\\ud800"]}',
        '{"\\ud800": 1}',
        '{"name": NaN}',
        pytest.param("[" * 100_000, id="deep"),
        b"\xff",
    ],
)
def test_odd_json_is_refused(client, body):
    for method, path in [
        ("POST", "collections"),
        ("PATCH", "records/a/correction"),
        ("POST", "lesions"),
    ]:
        headers = {"content-type": "application/json"}
        reply = client.request(method, f"/api/{path}", content=body, headers=headers)
        assert reply.status_code in (400, 404, 422)
